"""Systems × pairs × training sizes, in steps that keep every core busy and repeat no work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from conversion.analysis import Recording
from conversion.errors import ConversionError
from conversion.executors import executor, share_count
from conversion.features import Parameterisation
from conversion.pair_jobs import PairJob, align_pair, analyse_voices, split_systems
from conversion.pair_scores import Outcome, score_pair
from conversion.parallel import Progress
from conversion.processes import Processes
from conversion.settings import SystemSettings
from conversion.training import parameterisation

UNCONVERTED = "none"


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
    jobs, pool = [job for _, job in whole], executor(Processes)
    analyse_voices(jobs, cache, progress)
    pool.map(align_pair, jobs, label="Aligning", progress=progress)
    shares = share_count(pool, len(jobs))
    split = [(place, part) for place, job in whole for part in split_systems(job, shares)]
    results = pool.map(
        score_pair, [job for _, job in split], label="Training and measuring", progress=progress
    )
    return {
        Cell(*place, name): outcome
        for (place, _), outcomes in zip(split, results, strict=True)
        for name, outcome in outcomes.items()
    }
