"""The units of work of a comparison. They share nothing but the cache, so each can run anywhere."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from conversion.align import Utterances
from conversion.arrays import Floats, Indices
from conversion.bench import Bench
from conversion.cache import Cache, key_of
from conversion.errors import ConversionError
from conversion.features import Features
from conversion.measures.errors import frame_errors, variance_ratios
from conversion.pair_jobs import PairJob, trainer_of
from conversion.parallel import parallel_map
from conversion.settings import SystemSettings
from conversion.system import System

FEATURE_MEASURES = (
    "mcd",
    "variance_ratio",
    "f0_rmse_cents",
    "aperiodicity_rmse_db",
    "voicing_error",
)
TRACED_COEFFICIENT = 3
"""The one whose trajectory Figure 7.4 shows, counted from 1."""
AUDIO_ONLY = {"postfilter": "none", "duration": "copy"}
"""The keys that no measure of features depends on, with the values that need no fitting."""


@dataclass(frozen=True)
class Scores:
    errors: Floats
    """(sentences, FEATURE_MEASURES)."""
    variance_ratios: Floats
    """(sentences, order)."""
    trajectories: Floats
    """(2, frames): the first sentence's traced coefficient, converted and in the aligned target."""


class Outcome(NamedTuple):
    scores: Scores
    misalignment_ms: float | None
    audio: list[Path]
    """A WAV file in the cache for each test sentence, if the job asked for audio."""


def score_pair(job: PairJob) -> dict[str, Outcome | ConversionError]:
    """Train and measure each system. One that cannot be trained does not stop the others."""
    outcomes: dict[str, Outcome | ConversionError] = {}
    scorer = _Scorer(job)
    for name, settings in job.systems.items():
        try:
            outcomes[name] = scorer.outcome(settings)
        except ConversionError as error:
            outcomes[name] = ConversionError(str(error))  # its traceback would hold the data
    return outcomes


class _Scorer:
    def __init__(self, job: PairJob) -> None:
        self._job = job
        self._cache = Cache(job.cache)
        self.trainer = trainer_of(job)
        self._bench = Bench(self.trainer, job.test, job.cache, None)

    def outcome(self, settings: SystemSettings | None) -> Outcome:
        if settings is None:
            return Outcome(self._scores(None, None), None, [])
        heard = self.trainer.system(settings) if self._job.audio else None
        scores = self._scores(settings.model_copy(update=AUDIO_ONLY), heard)
        audio = self._audio(heard) if heard else []
        return Outcome(scores, self.trainer.misalignment_ms(settings.scheme), audio)

    def _scores(self, settings: SystemSettings | None, heard: System | None) -> Scores:
        system_key = self._bench.system_key(settings) if settings else self.trainer.key
        return self._cache.record(
            Scores,
            key_of(system_key, list(self._job.test)),
            lambda: self._measure(heard or (self.trainer.system(settings) if settings else None)),
        )

    def _measure(self, system: System | None) -> Scores:
        sentences = list(zip(self._bench.sentences, self._utterances, strict=True))

        def measure(index: int) -> tuple[list[float], Floats, Floats]:
            (pair, scored), (source, target) = sentences[index]
            converted = system.predict(source) if system else source
            if system and self._job.audio:
                self._bench.render(system, pair, source, converted)
            errors = frame_errors(converted, target, scored.pairs)
            return (
                [errors[name] for name in FEATURE_MEASURES],
                variance_ratios(converted, target, scored.pairs),
                _trajectories(converted, target, scored.pairs),
            )

        errors, ratios, traces = zip(*parallel_map(measure, range(len(sentences))), strict=True)
        return Scores(np.array(errors, dtype=float), np.array(ratios), traces[0])

    def _audio(self, system: System) -> list[Path]:
        sources = zip(self._job.test, (source for source, _ in self._utterances), strict=True)
        return parallel_map(lambda sentence: self._bench.render(system, *sentence), sources)

    @cached_property
    def _utterances(self) -> list[Utterances]:
        return parallel_map(self.trainer.analyse, self._job.test)


def _trajectories(converted: Features, target: Features, pairs: Indices) -> Floats:
    """On the source's frames, with NaN for those that are not scored."""
    rows, columns = pairs.T
    counts = np.bincount(rows, minlength=len(converted))
    sums = np.bincount(rows, target.mcep[columns, TRACED_COEFFICIENT - 1], len(converted))
    both = [converted.mcep[:, TRACED_COEFFICIENT - 1], sums / np.maximum(counts, 1)]
    return np.where(counts > 0, both, np.nan)
