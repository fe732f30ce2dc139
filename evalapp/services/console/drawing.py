"""A sample's spectrogram and F0 contour. The page adds the axes."""

import json
from pathlib import Path

import numpy as np
from matplotlib.image import imsave
from numpy.lib.stride_tricks import sliding_window_view

from conversion.arrays import Floats, serial_blas
from conversion.audio import Audio, read_audio
from conversion.features import FRAME_MS, Parameterisation
from conversion.files import atomic_write
from conversion.settings import MIN_WORKING_RATE
from conversion.speaker import find_f0_range
from conversion.vocoder import analyse, survey_f0
from evalapp.services.console.pictures import LEVELS_DBFS

# Wide-band, for the formants: the contour shows the pitch.
_WINDOW_SECONDS = 0.008
_HOPS_PER_WINDOW = 4
_MOST_COLUMNS = 900


def draw_sample(wav: Path, spectrogram: Path, contour: Path) -> None:
    audio = read_audio(wav)
    low, high = LEVELS_DBFS
    with atomic_write(spectrogram) as file:
        levels = _levels_dbfs(audio)
        imsave(file, levels, vmin=low, vmax=high, cmap="magma", format="png", origin="lower")
    with serial_blas():
        f0_range = find_f0_range([survey_f0(audio)])
        f0_hz = analyse(audio, Parameterisation(MIN_WORKING_RATE), f0_range).f0_hz
    median_hz = round(np.median(f0_hz[f0_hz > 0])) if f0_hz.any() else None
    found = {"frame_ms": FRAME_MS, "f0_hz": f0_hz.round(1).tolist(), "median_hz": median_hz}
    with atomic_write(contour) as file:
        file.write(json.dumps(found).encode())


def _levels_dbfs(audio: Audio) -> Floats:
    """Shape (frequencies up to half the rate, times). A full-scale sinusoid reaches 0 dB."""
    hop = round(_WINDOW_SECONDS * audio.rate / _HOPS_PER_WINDOW)
    window = np.hanning(_HOPS_PER_WINDOW * hop + 1)
    frames = sliding_window_view(np.pad(audio.samples, len(window) // 2), len(window))[::hop]
    # Even edges: `array_split` by a count puts all the longer runs first, which bends time.
    edges = np.linspace(0, len(frames), min(len(frames), _MOST_COLUMNS) + 1).round().astype(int)
    columns = [
        np.mean(np.abs(np.fft.rfft(run * window, 2 * len(window))) ** 2, axis=0)
        for run in np.split(frames, edges[1:-1])
    ]
    power = np.transpose(columns) * (2 / window.sum()) ** 2
    levels: Floats = 10 * np.log10(np.maximum(power, 10 ** (LEVELS_DBFS[0] / 10)))
    return levels
