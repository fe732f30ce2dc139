"""Spectral envelopes to mel-cepstra and back.

`sp2mc` and `mc2sp` are linear in the log spectrum, so each is one matrix, built from pysptk.
"""

from functools import cache

import numpy as np

from conversion._native import pysptk
from conversion.arrays import Floats


def to_mcep(envelope: Floats, order: int, alpha: float) -> Floats:
    """Power spectra (frames, bins) as mel-cepstra (frames, order), without the energy term."""
    return np.log(envelope) @ _analysis_matrix(envelope.shape[1], order, alpha)


def to_envelope(mcep: Floats, power: Floats, bins: int, alpha: float) -> Floats:
    """Power spectra (frames, bins) with the shapes of `mcep` and the means `power`."""
    log_envelope = mcep @ _synthesis_matrix(bins, mcep.shape[1], alpha)
    envelope: Floats = np.exp(log_envelope - log_envelope.max(axis=1, keepdims=True))
    envelope *= (power / envelope.mean(axis=1))[:, None]
    return envelope


@cache
def _analysis_matrix(bins: int, order: int, alpha: float) -> Floats:
    return np.ascontiguousarray(pysptk.sp2mc(np.exp(np.eye(bins)), order, alpha)[:, 1:])


@cache
def _synthesis_matrix(bins: int, order: int, alpha: float) -> Floats:
    matrix: Floats = np.log(pysptk.mc2sp(np.eye(order + 1)[1:], alpha, 2 * (bins - 1)))
    return matrix
