"""Many systems on one pair of speakers, as a study needs them. No finished work is repeated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from conversion.analysis import Pair, Recording, check_files, f0_range_of, features_of
from conversion.arrays import Indices, serial_blas
from conversion.cache import Cache, cached_wav, key_of
from conversion.errors import ConversionError
from conversion.features import Features, Parameterisation, working_rate
from conversion.measures.distortion import mel_cepstral_distortion, scored_pairs
from conversion.parallel import Progress, parallel_map
from conversion.settings import SystemSettings
from conversion.system import System
from conversion.training import Trainer, check_alignable, parameterisation
from conversion.vocoder import synthesise


class Converted(NamedTuple):
    path: Path
    """A WAV file in the cache."""
    mcd: float
    """In dB, on the features before the postfilter."""


@dataclass(frozen=True)
class ScoredFrames:
    """The one alignment of a test sentence on which every system is scored."""

    pairs: Indices


@dataclass(frozen=True)
class Distortion:
    mcd: float


def convert_pair(
    train: Sequence[tuple[Path, Path]],
    test: Sequence[tuple[Path, Path]],
    systems: Mapping[str, SystemSettings],
    *,
    rate: int,
    cache: Path,
    progress: Progress | None = None,
) -> dict[str, list[Converted]]:
    """Train each system on the (source, target) files of `train`, and convert those of `test`.

    `rate` is the lowest among the corpus's files. Results are in the order of `test`.
    """
    recordings = check_files((path for pair in (*train, *test) for path in pair), progress)
    check_alignable(recordings.values())
    train_pairs, test_pairs = (
        [(recordings[source], recordings[target]) for source, target in pairs]
        for pairs in (train, test)
    )
    trainers: dict[Parameterisation, Trainer] = {}
    results = {}
    with serial_blas():
        for name, settings in systems.items():
            form = parameterisation(settings, rate)
            if form not in trainers:
                trainers[form] = Trainer(train_pairs, form, Cache(cache), progress)
            results[name] = _convert_all(
                trainers[form], settings, test_pairs, cache, f"Converting with {name}", progress
            )
    return results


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
    f0_range = f0_range_of([recordings[path] for path in train_paths], Cache(cache))

    def copy(recording: Recording) -> Path:
        return cached_wav(
            cache,
            key_of(recording, form, f0_range),
            lambda: synthesise(features_of(recording, form, f0_range, Cache(cache)), form),
        )

    with serial_blas():
        jobs = [recordings[path] for path in paths]
        return parallel_map(copy, jobs, label="Vocoding", progress=progress)


def _convert_all(
    trainer: Trainer,
    settings: SystemSettings,
    pairs: Sequence[Pair],
    cache: Path,
    label: str,
    progress: Progress | None,
) -> list[Converted]:
    system = trainer.system(settings)
    # The trainer's key has the working rate, whether or not the settings name it.
    system_key = key_of(trainer.key, sorted(settings.model_dump(exclude={"rate"}).items()))

    def convert(pair: Pair) -> Converted:
        source = features_of(pair[0], trainer.form, trainer.source_range, Cache(cache))
        path = cached_wav(cache, key_of(system_key, pair[0]), lambda: system.render(source))
        return Converted(path, _mcd(trainer, system, pair, source, Cache(cache)))

    return parallel_map(convert, pairs, label=label, progress=progress)


def _mcd(trainer: Trainer, system: System, pair: Pair, source: Features, cache: Cache) -> float:
    def measure() -> Distortion:
        target = features_of(pair[1], trainer.form, trainer.target_range, cache)

        def align() -> ScoredFrames:
            path = trainer.alignment.aligner.path(source, target)
            return ScoredFrames(scored_pairs(path, source, target))

        rows, columns = cache.record(ScoredFrames, key_of(trainer.key, pair), align).pairs.T
        converted = system.spectrum.predict(source)
        return Distortion(mel_cepstral_distortion(converted[rows], target.mcep[columns]))

    key = key_of(trainer.spectrum_key(system.settings), pair)
    return cache.record(Distortion, key, measure).mcd
