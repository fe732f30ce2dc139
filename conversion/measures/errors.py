"""How far converted features are from the target's, over aligned frames (3.3, 7.2).

`pairs` is (n, 2): a frame of the converted utterance, and the target's. Where there is nothing to
measure, the result is NaN.
"""

import numpy as np

from conversion.arrays import Floats, Indices
from conversion.features import Features
from conversion.measures.distortion import mel_cepstral_distortion

# Rounding leaves this much variance in frames that are all the same.
_NO_VARIANCE = 1e-20


def frame_errors(converted: Features, target: Features, pairs: Indices) -> dict[str, float]:
    """F0 and aperiodicity are compared where both are voiced. `voicing_error` is a share."""
    rows, columns = pairs.T
    own, wanted = converted.voiced[rows], target.voiced[columns]
    voiced_rows, voiced_columns = pairs[own & wanted].T
    cents = 1200 * np.log2(converted.f0_hz[voiced_rows] / target.f0_hz[voiced_columns])
    bands_db = converted.aperiodicity_db[voiced_rows] - target.aperiodicity_db[voiced_columns]
    mceps = converted.mcep[rows], target.mcep[columns]
    return {
        "mcd": mel_cepstral_distortion(*mceps) if len(pairs) else np.nan,
        "variance_ratio": _mean(variance_ratios(converted, target, pairs)),
        "f0_rmse_cents": _mean(cents**2) ** 0.5,
        "aperiodicity_rmse_db": _mean(bands_db**2) ** 0.5,
        "voicing_error": _mean((own != wanted).astype(float)),
    }


def variance_ratios(converted: Features, target: Features, pairs: Indices) -> Floats:
    """(order,): each coefficient's variance over the target's. A frame counts once."""
    rows, columns = map(np.unique, pairs.T)
    if min(len(rows), len(columns)) < 2:
        return np.full(target.mcep.shape[1], np.nan)
    wanted = target.mcep[columns].var(axis=0)
    return converted.mcep[rows].var(axis=0) / np.where(wanted > _NO_VARIANCE, wanted, np.nan)


def _mean(values: Floats) -> float:
    return float(values.mean()) if values.size else np.nan
