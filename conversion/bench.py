"""Converting and scoring one pair's test sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from conversion.analysis import Pair
from conversion.arrays import Indices
from conversion.cache import Cache, cached_wav, key_of
from conversion.features import Features
from conversion.measures.distortion import mel_cepstral_distortion, scored_pairs
from conversion.parallel import Progress, parallel_map
from conversion.settings import SystemSettings
from conversion.system import System
from conversion.training import Trainer, warn_of_mismatch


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


class Bench:
    """A trainer and its test sentences, aligned once for all systems."""

    def __init__(
        self, trainer: Trainer, pairs: Sequence[Pair], cache: Path, progress: Progress | None
    ) -> None:
        self._trainer = trainer
        self._folder = cache
        self._cache = Cache(cache)
        frames = parallel_map(self._align, pairs, label="Aligning", progress=progress)
        self.sentences = list(zip(pairs, frames, strict=True))

    def warn_of_mismatches(self) -> None:
        for pair, scored in self.sentences:
            if scored.mismatched:
                warn_of_mismatch(pair, "Their distortion means little.")

    def convert(
        self, name: str, settings: SystemSettings, progress: Progress | None
    ) -> list[Converted]:
        system = self._trainer.system(settings)
        return parallel_map(
            lambda sentence: self._convert(system, *sentence),
            self.sentences,
            label=f"Converting with {name}",
            progress=progress,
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
