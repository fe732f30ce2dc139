"""The stages that a study and a comparison share. Jobs hand on their work through the cache."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from conversion.analysis import Pair, Recording, f0_range_of, features_of
from conversion.bench import Bench
from conversion.cache import Cache
from conversion.errors import ConversionError
from conversion.executors import InTurn, Threads, executor
from conversion.features import Parameterisation
from conversion.parallel import Progress
from conversion.settings import Scheme, SystemSettings
from conversion.speaker import F0Range
from conversion.training import Trainer


class PairJob(NamedTuple):
    """Some systems on one pair of speakers. `None` stands for the unconverted source."""

    train: Sequence[Pair]
    test: Sequence[Pair]
    form: Parameterisation
    systems: Mapping[str, SystemSettings | None]
    cache: Path
    audio: bool


def f0_ranges(
    voices: Sequence[Sequence[Recording]], cache: Path, progress: Progress | None
) -> list[F0Range]:
    find = partial(f0_range_of, cache=Cache(cache))
    return executor(InTurn).map(find, voices, label="Finding F0 ranges", progress=progress)


def analyse_voices(jobs: Sequence[PairJob], cache: Path, progress: Progress | None) -> None:
    """Each file once, within the F0 range that its speaker's training sentences give."""
    sides = [
        (job, side, tuple(pair[side] for pair in job.train))
        for job in jobs
        for side in (0, 1)
        if job.train  # or else the trainer refuses
    ]
    voices = list(dict.fromkeys(train for *_, train in sides))
    ranges = dict(zip(voices, f0_ranges(voices, cache, progress), strict=True))
    needed = {
        (pair[side].digest, job.form, ranges[train]): pair[side]
        for job, side, train in sides
        for pair in (*job.train, *job.test)
    }
    files = [(recording, *key[1:]) for key, recording in needed.items()]
    executor(Threads).map(partial(_analyse, cache), files, label="Analysing", progress=progress)


def _analyse(cache: Path, file: tuple[Recording, Parameterisation, F0Range]) -> None:
    features_of(*file, Cache(cache))


def align_pair(job: PairJob, progress: Progress | None = None) -> None:
    """Keep in the cache the alignments that the job's systems share, and warn of mismatches."""
    trainer = trainer_of(job, progress)
    trainer.warn_of_mismatches()
    Bench(trainer, job.test, job.cache, progress).warn_of_mismatches()
    for scheme in dict.fromkeys(s.scheme for s in job.systems.values() if s):
        if scheme != Scheme():
            with suppress(ConversionError):  # training tells which systems this fails
                trainer.data(scheme)


def trainer_of(job: PairJob, progress: Progress | None = None) -> Trainer:
    return Trainer(job.train, job.form, Cache(job.cache), progress)


def split_systems(job: PairJob, shares: int) -> list[PairJob]:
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
