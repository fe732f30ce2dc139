"""The spectral distortion between linear prediction spectra (3.2), and the performance index."""

import numpy as np

from conversion.arrays import Floats, Indices
from conversion.errors import ConversionError
from conversion.features import Features
from conversion.lpc import analyse_lpc, spectra_db, waveform

# The measure, and its limits of 2 and 4 dB for outliers, come from narrowband speech coding.
_RATE = 8000
_ORDER = 10
_BAND_HZ = np.linspace(125, 3100, 256)


def lp_distortions_db(converted: Features, target: Features, pairs: Indices, rate: int) -> Floats:
    """(3.2) for each of `pairs` (n, 2), a frame of each utterance, at the working `rate`.

    The spectra are of order 10 at 8 kHz, without their gain, over 125–3100 Hz.
    """
    first_db, second_db = (
        spectra_db(analyse_lpc(waveform(side, rate, _RATE), frames, _ORDER).lpc, _BAND_HZ, _RATE)
        for side, frames in zip((converted, target), pairs.T, strict=True)
    )
    return np.sqrt(((first_db - second_db) ** 2).mean(axis=1))


def performance_index(converted_distance: float, source_distance: float) -> float:
    """From mean distances to the target: 1 if it is reached, 0 if no nearer than the source."""
    if source_distance <= 0:
        raise ConversionError("The performance index needs a source that differs from the target.")
    return 1 - converted_distance / source_distance
