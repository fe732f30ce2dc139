"""Many systems on pairs of speakers, as a study needs them. No finished work is repeated."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from conversion.analysis import Pair, Recording, check_files, features_of
from conversion.bench import Bench, Converted
from conversion.cache import Cache, cached_wav, key_of
from conversion.errors import ConversionError
from conversion.executors import InTurn, Threads, executor, inner_progress, share_count, slices
from conversion.features import Parameterisation, working_rate
from conversion.pair_jobs import (
    PairJob,
    align_pair,
    analyse_voices,
    f0_ranges,
    split_systems,
    trainer_of,
)
from conversion.parallel import Progress
from conversion.settings import SystemSettings
from conversion.speaker import F0Range
from conversion.training import check_alignable, parameterisation
from conversion.vocoder import synthesise

Files = Sequence[tuple[Path, Path]]
"""The source's and the target's file of each sentence."""


def convert_pair(
    train: Files,
    test: Files,
    systems: Mapping[str, SystemSettings],
    *,
    rate: int,
    cache: Path,
    progress: Progress | None = None,
) -> dict[str, list[Converted]]:
    """Train each system on the files of `train`, and convert those of `test`.

    `rate` is the lowest among the corpus's files. Results are in the order of `test`.
    """
    return convert_pairs([(train, test)], systems, rate=rate, cache=cache, progress=progress)[0]


def convert_pairs(
    pairs: Sequence[tuple[Files, Files]],
    systems: Mapping[str, SystemSettings],
    *,
    rate: int,
    cache: Path,
    progress: Progress | None = None,
) -> list[dict[str, list[Converted]]]:
    """`convert_pair` of each (train, test). Each stage ends before the next, so none repeats."""
    paths = (path for train, test in pairs for files in (*train, *test) for path in files)
    recordings = check_files(paths, progress)
    check_alignable(recordings.values())
    by_form: dict[Parameterisation, dict[str, SystemSettings]] = {}
    for name, settings in systems.items():
        by_form.setdefault(parameterisation(settings, rate), {})[name] = settings

    def checked(files: Files) -> list[Pair]:
        return [(recordings[source], recordings[target]) for source, target in files]

    whole = [
        (index, PairJob(checked(train), checked(test), form, own, cache, audio=True))
        for index, (train, test) in enumerate(pairs)
        for form, own in by_form.items()
    ]
    jobs = [job for _, job in whole]
    analyse_voices(jobs, cache, progress)
    pool = executor(InTurn)
    inner, shares = inner_progress(pool, progress), share_count(pool, len(jobs))
    pool.map(partial(align_pair, progress=inner), jobs, label="Aligning", progress=progress)
    families = [part for job in jobs for part in split_systems(job, shares)]
    pool.map(partial(_train, progress=inner), families, label="Training", progress=progress)
    runs = [(i, job._replace(test=run)) for i, job in whole for run in slices(job.test, shares)]
    outputs = pool.map(
        partial(_convert, progress=inner),
        [job for _, job in runs],
        label="Converting",
        progress=progress,
    )
    results: list[dict[str, list[Converted]]] = [{name: [] for name in systems} for _ in pairs]
    for (index, _), output in zip(runs, outputs, strict=True):
        for name, converted in output.items():
            results[index][name] += converted
    return results


def _train(job: PairJob, progress: Progress | None) -> None:
    trainer = trainer_of(job, progress)
    for settings in filter(None, job.systems.values()):
        trainer.system(settings)


def _convert(job: PairJob, progress: Progress | None) -> dict[str, list[Converted]]:
    bench = Bench(trainer_of(job), job.test, job.cache, None)
    return {name: bench.convert(name, own, progress) for name, own in job.systems.items() if own}


def vocode(
    paths: Sequence[Path],
    train_paths: Sequence[Path],
    *,
    rate: int,
    cache: Path,
    progress: Progress | None = None,
) -> list[Path]:
    """Copies of one speaker's `paths` that are analysed and synthesised, but not converted."""
    if not train_paths:
        raise ConversionError("A vocoded copy needs at least one training sentence, for its F0.")
    recordings = check_files([*paths, *train_paths], progress)
    form = Parameterisation(working_rate(rate))
    [f0_range] = f0_ranges([[recordings[path] for path in train_paths]], cache, progress)
    copy, jobs = partial(_copy, form, f0_range, cache), [recordings[path] for path in paths]
    return executor(Threads).map(copy, jobs, label="Vocoding", progress=progress)


def _copy(form: Parameterisation, f0_range: F0Range, cache: Path, recording: Recording) -> Path:
    return cached_wav(
        cache,
        key_of(recording, form, f0_range),
        lambda: synthesise(features_of(recording, form, f0_range, Cache(cache)), form),
    )
