"""A GMM's posteriors along an utterance, and their smoothing (5.4)."""

import numpy as np

from conversion.arrays import Floats
from conversion.gmm import Mixture

_ORDER = 10
_CUTOFF = 0.1
"""As a share of the frame rate."""


def frame_posteriors(mixture: Mixture, frames: Floats, *, smooth: bool) -> Floats:
    posteriors = mixture.posteriors(frames)
    return smoothed_posteriors(posteriors) if smooth else posteriors


def smoothed_posteriors(posteriors: Floats) -> Floats:
    """(frames, mixtures) through a low-pass filter without delay, and summing to 1 again."""
    half = _ORDER // 2
    taps = np.hamming(_ORDER + 1) * np.sinc(2 * _CUTOFF * np.arange(-half, half + 1))
    smooth = np.column_stack([np.convolve(track, taps)[half:-half] for track in posteriors.T])
    smooth /= smooth.sum(axis=1, keepdims=True)
    return smooth
