"""The converted LPC filter, driven by the source's pitch-modified residual (4.3 of the paper)."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import next_fast_len
from scipy.signal.windows import hann

from conversion.arrays import Floats
from conversion.audio import Audio, resample
from conversion.codebook.envelopes import Envelopes
from conversion.codebook.excitation import repitch
from conversion.features import FRAMES_PER_SECOND, Features
from conversion.lpc import analyse_lpc, blocks, from_lsf, windowed
from conversion.timing import retime

_RINGING_FRAMES = 24
_TINY_POWER = 1e-20


def resynthesise(
    source: Features, envelopes: Envelopes, lsf: Floats, f0_hz: Floats, positions: Floats
) -> Audio:
    """At the working rate and the source's level. `lsf` and `f0_hz` are on the source's frames."""
    audio, frames = envelopes.audio(source), np.arange(len(source))
    residual = _filtered(audio, analyse_lpc(audio, frames, envelopes.order).lpc, inverse=True)
    # Ordered LSFs stay ordered when blended, so they can be retimed as cepstra are.
    wanted = retime(
        replace(source, mcep=lsf, f0_hz=f0_hz, power=_power(audio, len(source))), positions
    )
    excitation = Audio(repitch(residual, source.f0_hz, wanted.f0_hz, positions), audio.rate)
    speech = _filtered(
        _levelled(excitation, wanted.power), np.vstack([*map(from_lsf, blocks(wanted.mcep))])
    )
    samples = resample(_levelled(speech, wanted.power), envelopes.working_rate).samples
    samples = samples[: wanted.sample_count]
    return Audio(np.pad(samples, (0, wanted.sample_count - len(samples))), envelopes.working_rate)


def _filtered(audio: Audio, lpc: Floats, *, inverse: bool = False) -> Audio:
    """Through each frame's 1 / A(z) at a power gain of 1, or through A(z) itself if `inverse`.

    Overlapping pieces ring out in their own filters, so a change of filter cannot click.
    """
    hop = audio.rate // FRAMES_PER_SECOND
    size = next_fast_len(hop * (3 if inverse else _RINGING_FRAMES), real=True)
    pieces = sliding_window_view(np.pad(audio.samples, (hop, 2 * hop)), 2 * hop)[::hop]
    result = np.zeros((len(lpc) + 1) * hop + size)
    for frames in blocks(np.arange(len(lpc))):
        response = np.fft.rfft(lpc[frames], size)
        if not inverse:
            response = 1 / response
            response /= np.sqrt(np.mean(np.abs(response) ** 2, axis=1, keepdims=True))
        spectra = np.fft.rfft(pieces[frames] * hann(2 * hop, sym=False), size) * response
        for frame, piece in zip(frames, np.fft.irfft(spectra, size), strict=True):
            result[frame * hop : frame * hop + size] += piece
    return Audio(result[hop : hop + len(audio.samples)], audio.rate)


def _power(audio: Audio, count: int) -> Floats:
    return np.concatenate([(rows**2).mean(axis=1) for rows in windowed(audio, np.arange(count))])


def _levelled(audio: Audio, power: Floats) -> Audio:
    """`audio` with the given `power` around each frame."""
    gain = np.sqrt(power / (_power(audio, len(power)) + _TINY_POWER))
    frames = np.arange(len(audio.samples)) * FRAMES_PER_SECOND / audio.rate
    return Audio(audio.samples * np.interp(frames, np.arange(len(gain)), gain), audio.rate)
