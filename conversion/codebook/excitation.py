"""Changing the pitch and timing of an LPC residual, by pitch-synchronous overlap-add."""

import numpy as np
from scipy.fft import next_fast_len
from scipy.ndimage import gaussian_filter1d

from conversion.arrays import Floats
from conversion.audio import Audio
from conversion.features import FRAMES_PER_SECOND
from conversion.lpc import blocks

_F0_LIMITS_HZ = (40.0, 1000.0)
_PULSE_SMOOTHING_FRAMES = 5


def pitch_marks(residual: Audio, f0_hz: Floats) -> Floats:
    """Where the pulses lie, in samples. Only the marks in voiced frames mean anything.

    F0 gives their spacing, and the phase of the residual's energy at F0 gives their offset.
    """
    hop = residual.rate // FRAMES_PER_SECOND
    frames, voiced = np.arange(len(f0_hz)), np.flatnonzero(f0_hz)
    advance = np.interp(frames, voiced, f0_hz[voiced]) / FRAMES_PER_SECOND
    cycles = np.cumsum(advance) - advance / 2
    pieces = np.pad(residual.samples, (hop // 2, 2 * hop))[: len(frames) * hop].reshape(-1, hop)
    within = (np.arange(hop) - hop // 2) / hop
    beats = np.zeros(len(frames), complex)
    for block in blocks(frames):
        phases = cycles[block, None] + advance[block, None] * within
        beats[block] = (pieces[block] ** 2 * np.exp(-2j * np.pi * phases)).sum(axis=1)
    offset = np.unwrap(np.angle(gaussian_filter1d(beats, _PULSE_SMOOTHING_FRAMES))) / (2 * np.pi)
    cycles = np.maximum.accumulate(cycles + offset)
    return np.interp(np.arange(cycles[-1] + 2), cycles, frames * hop)


def repitch(residual: Audio, source_hz: Floats, wanted_hz: Floats, positions: Floats) -> Floats:
    """An excitation with a frame for each of `positions`, which count the source's frames.

    `source_hz` is the residual's F0, and `wanted_hz` has a value for each frame of the result.
    """
    rate, hop = residual.rate, residual.rate // FRAMES_PER_SECOND
    marks = pitch_marks(residual, source_hz) if source_hz.any() else np.zeros(0)
    between_marks = (marks[:-1] + marks[1:]) / 2
    margin = rate // 10
    samples = np.pad(residual.samples, margin)
    result = np.zeros(len(positions) * hop + 2 * margin)
    speeds, rng = np.gradient(positions), np.random.default_rng(0)
    time = 0.0
    while (frame := round(time / hop)) < len(positions):
        centre = positions[frame] * hop + (time - frame * hop) * speeds[frame]
        was_hz = source_hz[round(positions[frame])]
        step = reach = _period(wanted_hz, frame, time / hop, rate) if wanted_hz[frame] else hop
        if was_hz and wanted_hz[frame]:
            centre = marks[np.searchsorted(between_marks, centre)]
            # A wider grain would hold the neighbouring pulses, and with them the old pitch.
            reach = min(step, rate / was_hz)
        elif not np.isclose(speeds[frame], 1):
            # Noise that is repeated at even intervals would buzz.
            centre += rng.uniform(-hop, hop)
        offsets = np.arange(-int(reach) - 1, int(reach) + 3)
        grain = samples[margin + int(np.floor(centre)) + offsets]
        if wanted_hz[frame] and not was_hz:
            grain = (offsets == 0) * np.sqrt(step * np.mean(grain**2))
            centre = 0
        elif was_hz and not wanted_hz[frame]:
            grain = rng.normal(size=len(grain)) * grain.std()
        window = np.cos(np.pi / 2 * np.clip((offsets - centre % 1) / reach, -1, 1)) ** 2
        if wanted_hz[frame]:
            grain = grain - np.average(grain, weights=window)
        result[margin + int(time) + offsets] += _delayed(grain * window, time % 1 - centre % 1)
        time += step
    return result[margin:-margin]


def _period(f0_hz: Floats, frame: int, position: float, rate: int) -> float:
    """In samples, from the F0 midway to the next pulse, so that the contour does not lag."""
    hz = np.clip(f0_hz[frame], *_F0_LIMITS_HZ)
    midway = min(round(position + FRAMES_PER_SECOND / hz / 2), len(f0_hz) - 1)
    return float(rate / np.clip(f0_hz[midway] or hz, *_F0_LIMITS_HZ))


def _delayed(grain: Floats, fraction: float) -> Floats:
    """By less than a sample. Pulses rounded to whole samples would sound hoarse."""
    size = next_fast_len(len(grain), real=True)
    shift = np.exp(-2j * np.pi * fraction * np.fft.rfftfreq(size))
    return np.fft.irfft(np.fft.rfft(grain, size) * shift, size)[: len(grain)]
