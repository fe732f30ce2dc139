"""Signals that a listening test needs beside speech: anchors, and checks of the equipment."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from conversion.arrays import Floats
from conversion.audio import Audio

_INTERVALS = (1, 2, 3)
_GAP_SECONDS = 0.5
_MOST_BEEPS = 5


def low_pass(audio: Audio, cutoff_hz: int) -> Audio:
    """A MUSHRA anchor: flat to `cutoff_hz`, 60 dB down a seventh higher, and not delayed."""
    nyquist = audio.rate / 2
    width = min(cutoff_hz / 7, nyquist - cutoff_hz)
    taps, beta = signal.kaiserord(60, width / nyquist)
    kernel = signal.firwin(taps | 1, cutoff_hz + width / 2, window=("kaiser", beta), fs=audio.rate)
    return Audio(signal.oaconvolve(audio.samples, kernel, mode="same"), audio.rate)


def beeps(count: int, hz: int, *, rate: int) -> Audio:
    """`count` beeps, in a clip whose length does not tell how many."""
    beep = _faded(_tone(hz, 0.3, rate), 0.03, rate)
    sounds = [beep * (index < count) for index in range(_MOST_BEEPS)]
    return Audio(_in_turn(sounds, 0.3, rate), rate)


def antiphase(quiet: int, inverted: int, *, rate: int) -> Audio:
    """Three stereo tones (Woods et al. 2017). In a room, the inverted one seems the quietest."""
    tone = _faded(_tone(200, 1, rate), 0.1, rate)
    gains = {quiet: (0.5, 0.5), inverted: (1, -1)}
    sounds = [np.outer(tone, gains.get(interval, (1, 1))) for interval in _INTERVALS]
    return Audio(_in_turn(sounds, _GAP_SECONDS, rate), rate)


def huggins(hidden: int, seed: int, *, rate: int) -> Audio:
    """Three stereo noises (Milne et al. 2021). One has a pitch that only two ears apart hear."""
    rng = np.random.default_rng([hidden, seed])
    band = np.abs(np.fft.rfftfreq(rate, 1 / rate) / 600 - 1) <= 0.06
    sounds = []
    for interval in _INTERVALS:
        left = rng.normal(0, 0.1, rate)
        right = np.fft.irfft(np.fft.rfft(left) * np.where(band & (interval == hidden), -1, 1), rate)
        sounds.append(np.column_stack([_faded(ear, 0.05, rate) for ear in (left, right)]))
    return Audio(_in_turn(sounds, _GAP_SECONDS, rate), rate)


GENERATORS: dict[str, Callable[..., Audio]] = {
    "beeps": beeps,
    "antiphase": antiphase,
    "huggins": huggins,
}


def _tone(hz: int, seconds: float, rate: int) -> Floats:
    return 0.3 * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)


def _faded(samples: Floats, seconds: float, rate: int) -> Floats:
    return np.asarray(
        samples * signal.windows.tukey(len(samples), 2 * seconds * rate / len(samples))
    )


def _in_turn(sounds: list[Floats], gap_seconds: float, rate: int) -> Floats:
    gap = np.zeros((round(gap_seconds * rate), *sounds[0].shape[1:]))
    return np.concatenate([part for sound in sounds for part in (gap, sound)][1:])
