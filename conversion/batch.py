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
from conversion.training import Trainer, check_alignable, parameterisation, warn_of_mismatch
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
    mismatched: bool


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
    benches: dict[Parameterisation, Bench] = {}
    results = {}
    with serial_blas():
        for name, settings in systems.items():
            form = parameterisation(settings, rate)
            if form not in benches:
                trainer = Trainer(train_pairs, form, Cache(cache), progress)
                benches[form] = Bench(trainer, test_pairs, cache, progress)
            results[name] = benches[form].convert(name, settings)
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


class Bench:
    """A trainer and its test sentences, aligned once for all systems."""

    def __init__(
        self, trainer: Trainer, pairs: Sequence[Pair], cache: Path, progress: Progress | None
    ) -> None:
        self._trainer = trainer
        self._folder = cache
        self._cache = Cache(cache)
        self._progress = progress
        frames = parallel_map(self._align, pairs, label="Analysing", progress=progress)
        self.sentences = list(zip(pairs, frames, strict=True))
        for pair, scored in self.sentences:
            if scored.mismatched:
                warn_of_mismatch(pair, "Their distortion means little.")

    def convert(self, name: str, settings: SystemSettings) -> list[Converted]:
        system = self._trainer.system(settings)
        return parallel_map(
            lambda sentence: self._convert(system, *sentence),
            self.sentences,
            label=f"Converting with {name}",
            progress=self._progress,
        )

    def system_key(self, settings: SystemSettings) -> str:
        # The trainer's key has the working rate, whether or not the settings name it.
        return key_of(self._trainer.key, sorted(settings.model_dump(exclude={"rate"}).items()))

    def render(
        self, system: System, pair: Pair, source: Features, converted: Features | None = None
    ) -> Path:
        """The converted sentence, as a WAV file in the cache."""
        key = key_of(self.system_key(system.settings), pair[0])
        return cached_wav(self._folder, key, lambda: system.render(source, converted))

    def _align(self, pair: Pair) -> ScoredFrames:
        def align() -> ScoredFrames:
            alignment, utterances = self._trainer.alignment, self._trainer.analyse(pair)
            frames = scored_pairs(alignment.aligner.path(*utterances), *utterances)
            return ScoredFrames(frames, alignment.is_test_mismatch(utterances))

        return self._cache.record(ScoredFrames, key_of(self._trainer.key, pair), align)

    def _convert(self, system: System, pair: Pair, scored: ScoredFrames) -> Converted:
        source, target = self._trainer.analyse(pair)
        converted = None

        def measure() -> Distortion:
            nonlocal converted
            converted = system.predict(source)
            rows, columns = scored.pairs.T
            return Distortion(mel_cepstral_distortion(converted.mcep[rows], target.mcep[columns]))

        key = key_of(self._trainer.spectrum_key(system.settings), pair)
        mcd = self._cache.record(Distortion, key, measure).mcd
        return Converted(self.render(system, pair, source, converted), mcd)
