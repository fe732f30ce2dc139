"""Loudness by ITU-R BS.1770, and levelling to it."""

import math

import numpy as np
import pyloudnorm

from conversion.audio import Audio

_BLOCK_SECONDS = 0.4
_REPEATED_SECONDS = 4


def loudness_lufs(audio: Audio) -> float:
    """Gated loudness. A clip shorter than the standard's 400 ms block is measured repeated.

    A stereo check counts as the mean of its channels, since mono reaches both ears too.
    """
    samples = audio.samples
    if audio.seconds <= _BLOCK_SECONDS:
        samples = np.resize(samples, _REPEATED_SECONDS * audio.rate)
    summed = float(pyloudnorm.Meter(audio.rate).integrated_loudness(samples))
    return summed - 10 * math.log10(samples.size / len(samples))


def level(audio: Audio, target_lufs: float) -> Audio:
    """`audio` without its DC offset, at `target_lufs`. Its peak may pass full scale."""
    samples = audio.samples - audio.samples.mean()
    # The standard's gate at −70 LUFS is absolute, so measure near the level that will be heard.
    samples *= 10 ** (target_lufs / 20) / samples.std()
    gain_db = target_lufs - loudness_lufs(Audio(samples, audio.rate))
    return Audio(samples * 10 ** (gain_db / 20), audio.rate)


def peak_dbfs(audio: Audio) -> float:
    return 20 * math.log10(np.abs(audio.samples).max())
