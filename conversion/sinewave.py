"""Pure-prosody signals (P1, section 3.1): one sinusoid with speech's F0, energy and timing."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_cdt

from conversion.analysis import check_files, f0_range_of, features_of
from conversion.arrays import Floats, serial_blas
from conversion.audio import Audio
from conversion.cache import Cache, cached_wav, key_of
from conversion.errors import ConversionError
from conversion.features import FRAMES_PER_SECOND, Parameterisation
from conversion.parallel import Progress, parallel_map
from conversion.settings import MIN_WORKING_RATE

_RAMP_SECONDS = 0.008
_PEAK = 0.5


def sinewave(f0_hz: Floats, power: Floats, rate: int, length: int) -> Audio:
    """`length` samples that follow two contours of 5 ms frames. Silent where `f0_hz` is 0."""
    voiced = f0_hz > 0
    if not voiced.any():
        return Audio(np.zeros(length), rate)
    frames = np.arange(length) * FRAMES_PER_SECOND / rate
    sounding = voiced[np.minimum(np.rint(frames).astype(int), len(voiced) - 1)]
    # Each sample takes the F0 of its own voiced run, never a glide towards the next run's.
    nearest = distance_transform_cdt(~voiced, return_distances=False, return_indices=True)[0]
    hz, amplitude = (
        np.interp(frames, np.arange(len(voiced)), contour[nearest])
        for contour in (f0_hz, np.sqrt(power))
    )
    # The ramps lie inside the voiced runs, so that the rest is truly silent.
    depth = distance_transform_cdt(np.pad(sounding, 1))[1:-1]
    gate = np.sin(np.pi / 2 * np.minimum(depth / (_RAMP_SECONDS * rate), 1)) ** 2
    samples = gate * amplitude * np.sin(2 * np.pi * np.cumsum(hz) / rate)
    return Audio(samples * _PEAK / np.abs(samples).max(), rate)


def sinewave_files(
    paths: Sequence[Path], *, cache: Path, progress: Progress | None = None
) -> list[Path]:
    """A WAV file in `cache` for each of one speaker's recordings, at its rate and length."""
    recordings = check_files(paths, progress)
    f0_range = f0_range_of(list(recordings.values()), Cache(cache))

    def make(path: Path) -> Audio:
        recording = recordings[path]
        form = Parameterisation(MIN_WORKING_RATE)
        features = features_of(recording, form, f0_range, Cache(cache))
        if not features.voiced.any():
            raise ConversionError(f"{path} has no voiced speech, so its sinewave would be silent.")
        length = round(recording.seconds * recording.rate)
        return sinewave(features.f0_hz, features.power, recording.rate, length)

    def stored(path: Path) -> Path:
        return cached_wav(cache, key_of("sinewave", recordings[path], f0_range), lambda: make(path))

    with serial_blas():
        return parallel_map(stored, paths, label="Making sinewaves", progress=progress)
