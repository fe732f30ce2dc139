"""The MFCCs and deltas of a file's speech (2.3.2), which its level and silences do not move."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from conversion.arrays import Floats, Mask
from conversion.audio import Audio, resample

RATE = 16_000
WINDOW = 400
HOP = 160
FFT_SIZE = 512
FILTERS = 24
ORDER = 19
PRE_EMPHASIS = 0.97
# Resamplers differ above this share of the band.
USABLE_BAND = 0.9

_SPEECH_SHARE = 0.01
_FLOOR_SHARE = 1e-7
_BLOCK_FRAMES = 2048
_TINY = 1e-300


def speech_mfccs(audio: Audio, lowest_rate: int = RATE) -> Floats:
    """(frames, 2 × ORDER), without the energy term, from the band that `lowest_rate` has."""
    samples = resample(audio, RATE).samples
    # A frame is centred on the peak, so that leading silence does not shift the others.
    offset = int(np.abs(samples).argmax()) % HOP
    padded = np.pad(samples, WINDOW // 2, mode="edge")[offset:]
    frames = sliding_window_view(padded, WINDOW)[::HOP]
    blocks = np.split(frames, range(_BLOCK_FRAMES, len(frames), _BLOCK_FRAMES))
    bank = _filter_bank(min(lowest_rate, RATE))
    outputs = np.vstack([_power_spectra(block) @ bank for block in blocks])
    energies, speech = outputs[:, :-1], _is_speech(outputs[:, -1])
    cepstra = np.log(energies + _FLOOR_SHARE * energies[speech].mean() + _TINY) @ _cosines()
    return np.hstack([cepstra, _deltas(cepstra)])[speech]


def _is_speech(power: Floats) -> Mask:
    """The frames within 20 dB of their own mean power, however many others there are."""
    speech = np.ones(len(power), dtype=bool)
    while (quiet := speech & (power < _SPEECH_SHARE * power[speech].mean())).any():
        speech &= ~quiet
    return speech


def _power_spectra(frames: Floats) -> Floats:
    centred = frames - frames.mean(axis=1, keepdims=True)
    spectra = np.fft.rfft(centred * np.hamming(WINDOW), FFT_SIZE)
    return spectra.real**2 + spectra.imag**2


@cache
def _filter_bank(rate: int) -> Floats:
    """(bins, FILTERS + 1): pre-emphasised triangles in mels (2.4), and then the whole band."""
    hz = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
    mels = np.log1p(hz / 700)
    edges = np.linspace(0, np.log1p(USABLE_BAND * rate / 2 / 700), FILTERS + 2)
    triangles = np.maximum(1 - np.abs(mels[:, None] - edges[1:-1]) / edges[1], 0)
    emphasis = np.abs(1 - PRE_EMPHASIS * np.exp(-2j * np.pi * hz / RATE)) ** 2
    return np.column_stack([triangles * emphasis[:, None], mels < edges[-1]])


@cache
def _cosines() -> Floats:
    """(FILTERS, ORDER): the orthonormal form of (2.5)."""
    angles = np.pi / FILTERS * np.outer(np.arange(FILTERS) + 0.5, np.arange(1, ORDER + 1))
    return np.sqrt(2 / FILTERS) * np.cos(angles)


def _deltas(cepstra: Floats) -> Floats:
    """The slope of a line through five frames."""
    padded = np.pad(cepstra, ((2, 2), (0, 0)), mode="edge")
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
