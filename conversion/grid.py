"""Systems × pairs × training sizes, in steps that keep every core busy and repeat no work."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import NamedTuple

from conversion.analysis import Recording, f0_range_of, features_of
from conversion.arrays import serial_blas
from conversion.cache import Cache
from conversion.errors import ConversionError
from conversion.features import Parameterisation
from conversion.pair_scores import Outcome, PairJob, align_pair, score_pair
from conversion.parallel import Progress, parallel_map, worker_count
from conversion.processes import process_map
from conversion.settings import SystemSettings
from conversion.speaker import F0Range
from conversion.training import parameterisation

UNCONVERTED = "none"

# A pair's systems share work within one job, so jobs are split only until the load is even.
_JOBS_PER_WORKER = 3


class Cell(NamedTuple):
    size: int
    source: str
    target: str
    system: str


@dataclass(frozen=True)
class Grid:
    train: Mapping[str, Sequence[Recording]]
    """Each speaker's recordings of the same sentences. A size takes the first so many."""
    test: Mapping[str, Sequence[Recording]]
    pairs: Sequence[tuple[str, str]]
    sizes: Sequence[int]
    systems: Mapping[str, SystemSettings]

    @cached_property
    def lowest_rate(self) -> int:
        return min(recording.rate for own in self.train.values() for recording in own)

    @cached_property
    def by_form(self) -> dict[Parameterisation, dict[str, SystemSettings | None]]:
        """The unconverted source is analysed as the first system is."""
        groups: dict[Parameterisation, dict[str, SystemSettings | None]] = {}
        for name, settings in self.systems.items():
            own: dict[str, SystemSettings | None] = {} if groups else {UNCONVERTED: None}
            groups.setdefault(parameterisation(settings, self.lowest_rate), own)[name] = settings
        return groups


def score_grid(
    grid: Grid, *, cache: Path, audio: bool = False, progress: Progress | None = None
) -> dict[Cell, Outcome | ConversionError]:
    """Each step ends before the next begins, so no two jobs analyse or align the same thing."""
    cache = cache.absolute()
    _analyse(grid, Cache(cache), progress)
    whole = [
        (
            (size, source, target),
            PairJob(
                list(zip(grid.train[source], grid.train[target], strict=True))[:size],
                list(zip(grid.test[source], grid.test[target], strict=True)),
                form,
                systems,
                cache,
                audio,
            ),
        )
        for size in sorted(grid.sizes, reverse=True)  # the longest jobs first
        for source, target in grid.pairs
        for form, systems in grid.by_form.items()
    ]
    process_map(align_pair, [job for _, job in whole], label="Aligning", progress=progress)
    shares = ceil(_JOBS_PER_WORKER * worker_count() / len(whole)) if worker_count() > 1 else 1
    split = [(place, part) for place, job in whole for part in _split(job, shares)]
    results = process_map(
        score_pair, [job for _, job in split], label="Training and measuring", progress=progress
    )
    return {
        Cell(*place, name): outcome
        for (place, _), outcomes in zip(split, results, strict=True)
        for name, outcome in outcomes.items()
    }


def _analyse(grid: Grid, cache: Cache, progress: Progress | None) -> None:
    """In threads, file by file, within the F0 range that each training size gives a speaker."""
    needed: dict[tuple[str, Parameterisation, F0Range], Recording] = {}
    voices = [(speaker, size) for speaker in grid.train for size in grid.sizes]
    for done, (speaker, size) in enumerate(voices):
        if progress:
            progress("Finding F0 ranges", done, len(voices))
        train = grid.train[speaker][:size]
        f0_range = f0_range_of(train, cache)
        for form in grid.by_form:
            needed |= {(r.digest, form, f0_range): r for r in (*train, *grid.test[speaker])}

    def analyse(key: tuple[str, Parameterisation, F0Range]) -> None:
        features_of(needed[key], *key[1:], cache)

    with serial_blas():
        parallel_map(analyse, needed, label="Analysing", progress=progress)


def _split(job: PairJob, shares: int) -> list[PairJob]:
    """Systems of one spectral mapper stay together, or each job would fit it."""
    families: dict[str, list[str]] = defaultdict(list)
    for name, settings in job.systems.items():
        mapper = settings and (settings.method, settings.scheme, settings.options("method"))
        families[repr(mapper)].append(name)
    groups = list(families.values())
    return [
        job._replace(systems={n: job.systems[n] for group in groups[start::shares] for n in group})
        for start in range(min(shares, len(groups)))
    ]
