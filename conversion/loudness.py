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


def level(audio: Audio, target_lufs: float, trim_db: float | None = None) -> Audio:
    """`audio` without its DC offset, at `target_lufs`. Its peak may pass full scale.

    Given what `measure_trim_db` found for the same two, it does not measure again.
    """
    if trim_db is None:
        trim_db = measure_trim_db(audio, target_lufs)
    return Audio(_at_rms(audio, target_lufs).samples * 10 ** (trim_db / 20), audio.rate)


def measure_trim_db(audio: Audio, target_lufs: float) -> float:
    # The standard's gate at −70 LUFS is absolute, so measure near the level that will be heard.
    return target_lufs - loudness_lufs(_at_rms(audio, target_lufs))


def _at_rms(audio: Audio, dbfs: float) -> Audio:
    samples = audio.samples - audio.samples.mean()
    samples *= 10 ** (dbfs / 20) / samples.std()
    return Audio(samples, audio.rate)


def peak_dbfs(audio: Audio) -> float:
    return 20 * math.log10(np.abs(audio.samples).max())
