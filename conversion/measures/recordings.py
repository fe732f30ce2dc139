"""The errors of finished audio that need the vocoder's whole analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from conversion.align import Aligner
from conversion.analysis import Pair, f0_range_of, features_of
from conversion.cache import Cache, key_of
from conversion.dtw import dtw
from conversion.measures.distortion import SCORED_LEVEL_DB
from conversion.measures.errors import frame_errors
from conversion.measures.linear_prediction import lp_distortions_db
from conversion.measures.waveform import FORM, speech_of
from conversion.parallel import Progress, parallel_map
from conversion.pls import LinearMap


@dataclass(frozen=True)
class Errors:
    mismatched: bool
    """Whether the two seem to be different sentences."""
    lp_distortion_db: float
    lp_outliers_2db: float
    """The share of frames over 2 dB, those over 4 dB included."""
    lp_outliers_4db: float
    variance_ratio: float
    f0_rmse_cents: float
    aperiodicity_rmse_db: float
    voicing_error: float


ERRORS = tuple(field.name for field in fields(Errors) if field.type is float)


def errors_of(
    pairs: Sequence[Pair], band: float, cache: Cache, progress: Progress | None
) -> list[Errors]:
    """Of one voice's recordings, each against the target's. They may differ in length."""
    ranges = [f0_range_of(voice, cache) for voice in zip(*pairs, strict=True)]
    unconverted = LinearMap(np.eye(FORM.order), np.zeros(FORM.order))
    aligner = Aligner(SCORED_LEVEL_DB, SCORED_LEVEL_DB, unconverted)

    def measure(pair: Pair) -> Errors:
        own, target = (features_of(r, FORM, f0, cache) for r, f0 in zip(pair, ranges, strict=True))
        first, second = (speech_of(recording, band, cache) for recording in pair)
        # Without their means, two voices align by what is said.
        path = dtw(*(speech.mcep - speech.mcep.mean(axis=0) for speech in (first, second))).path
        frames = np.column_stack([first.frames[path[:, 0]], second.frames[path[:, 1]]])
        lp_db = lp_distortions_db(own, target, frames, FORM.rate)
        errors = frame_errors(own, target, frames)
        return Errors(
            aligner.is_mismatch(own, target, held_out=True),
            float(lp_db.mean()),
            float((lp_db > 2).mean()),
            float((lp_db > 4).mean()),
            **{name: errors[name] for name in ERRORS if name in errors},
        )

    def cached(pair: Pair) -> Errors:
        key = key_of([recording.digest for recording in pair], ranges, band)
        return cache.record(Errors, key, lambda: measure(pair))

    return parallel_map(cached, pairs, label="Analysing", progress=progress)
