"""WORLD analysis and synthesis (3.1).

WORLD crashes the process on tiny inputs, low rates, NaN, a zero envelope or a huge F0, so every
guard is here. Long audio goes through in pieces, which keeps time and memory linear.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from conversion._native import pyworld
from conversion.arrays import Floats, bridge
from conversion.audio import MIN_SECONDS, Audio, resample
from conversion.bands import to_aperiodicity, to_bands
from conversion.cepstrum import to_envelope, to_mcep
from conversion.errors import ConversionError
from conversion.features import FRAME_MS, FRAMES_PER_SECOND, Features, Parameterisation
from conversion.speaker import ANY_VOICE, F0Range

_PIECE_FRAMES = 20 * FRAMES_PER_SECOND
_MARGIN_FRAMES = FRAMES_PER_SECOND // 2
_SURVEY_RATE = 4000
_SURVEY_SECONDS = 30
_TINY_POWER = 1e-20
_UNVOICED_APERIODICITY = 0.999
_SYNTHESIS_F0_HZ = (40.0, 1000.0)
_USABLE_BANDWIDTH = 0.9


def survey_f0(audio: Audio) -> Floats:
    """A quick, rough F0 contour over the range of any voice, to find the speaker's own from."""
    samples = _prepared(audio, _SURVEY_RATE)[: _SURVEY_SECONDS * _SURVEY_RATE]
    f0_hz: Floats = pyworld.dio(
        samples, _SURVEY_RATE, ANY_VOICE.floor_hz, ANY_VOICE.ceiling_hz, frame_period=FRAME_MS
    )[0]
    return f0_hz


def analyse(audio: Audio, form: Parameterisation, f0_range: F0Range) -> Features:
    """The features of `audio`, at any rate, at the working rate of `form`."""
    samples = _prepared(audio, form.rate)
    frames = len(samples) * FRAMES_PER_SECOND // form.rate + 1
    share = _USABLE_BANDWIDTH * audio.rate / form.rate if audio.rate < form.rate else 1
    pieces = []
    for padded, kept in _pieces([*range(0, frames, _PIECE_FRAMES), frames]):
        piece = samples[_sample_at(padded.start, form) : _sample_at(padded.stop + 1, form)]
        pieces.append(_analyse_piece(piece, kept, form, f0_range, share))
    mcep, power, f0_hz, bands_db = (np.concatenate(rows) for rows in zip(*pieces, strict=True))
    if f0_hz.any():
        bands_db = bridge(bands_db, f0_hz > 0)
    waveform = samples.astype(np.float32)
    return Features(mcep, power, f0_hz, bands_db, len(samples), form.warp(share), waveform)


def synthesise(features: Features, form: Parameterisation) -> Audio:
    """Audio at the working rate, as long as the audio that was analysed."""
    rows = (features.mcep, features.power, features.f0_hz, features.aperiodicity_db)
    if len(features) < 2 or not all(np.isfinite(values).all() for values in rows):
        raise ConversionError("The features are too short or not finite. Train the model again.")
    bins = pyworld.get_cheaptrick_fft_size(form.rate) // 2 + 1
    f0_hz = np.where(features.voiced, np.clip(features.f0_hz, *_SYNTHESIS_F0_HZ), 0)
    pieces = []
    for padded, kept in _pieces(_quiet_cuts(features.power)):
        envelope = to_envelope(features.mcep[padded], features.power[padded], bins, form.alpha)
        aperiodicity = to_aperiodicity(features.aperiodicity_db[padded], bins, form)
        piece = pyworld.synthesize(
            f0_hz[padded], envelope + _TINY_POWER, aperiodicity, form.rate, FRAME_MS
        )
        pieces.append(piece[_sample_at(kept.start, form) : _sample_at(kept.stop, form)])
    samples = np.concatenate(pieces)[: features.sample_count]
    return Audio(np.pad(samples, (0, features.sample_count - len(samples))), form.rate)


def _prepared(audio: Audio, rate: int) -> Floats:
    samples = np.asarray(audio.samples, dtype=np.float64)
    if samples.ndim != 1 or audio.seconds < MIN_SECONDS or not np.isfinite(samples).all():
        raise ConversionError(f"Audio must be mono, finite, and at least {MIN_SECONDS} s long.")
    return resample(Audio(samples - samples.mean(), audio.rate), rate).samples


def _analyse_piece(
    samples: Floats, kept: slice, form: Parameterisation, f0_range: F0Range, share: float
) -> tuple[Floats, Floats, Floats, Floats]:
    f0_hz = _track_f0(samples, form, f0_range)[kept]
    times = np.arange(kept.start, kept.start + len(f0_hz)) / FRAMES_PER_SECOND
    aperiodicity = pyworld.d4c(samples, f0_hz, times, form.rate)
    f0_hz = np.where(aperiodicity[:, 0] > _UNVOICED_APERIODICITY, 0, f0_hz)
    # CheapTrick treats a frame as unvoiced if three periods do not fit in its FFT.
    lowest_hz = 3 * form.rate / (pyworld.get_cheaptrick_fft_size(form.rate) - 4)
    window_f0_hz = np.where(f0_hz > 0, np.maximum(f0_hz, lowest_hz), 0)
    envelope = pyworld.cheaptrick(samples, window_f0_hz, times, form.rate)
    envelope = np.fmax(envelope, _TINY_POWER)
    if share < 1:
        _fill_missing_band(envelope, share)
    mcep = to_mcep(envelope, form.order, form.alpha)
    return mcep, envelope.mean(axis=1), f0_hz, np.nan_to_num(to_bands(aperiodicity, form))


def _track_f0(samples: Floats, form: Parameterisation, f0_range: F0Range) -> Floats:
    limits = (f0_range.floor_hz, f0_range.ceiling_hz)
    f0_hz: Floats
    if form.f0_tracker == "harvest":
        f0_hz = pyworld.harvest(samples, form.rate, *limits, frame_period=FRAME_MS)[0]
    else:
        rough_hz, times = pyworld.dio(samples, form.rate, *limits, frame_period=FRAME_MS)
        f0_hz = pyworld.stonemask(samples, rough_hz, times, form.rate)
    return f0_hz


def _fill_missing_band(envelope: Floats, share: float) -> None:
    """Continue each spectrum past the band that upsampled audio has, falling 12 dB an octave.

    The cliff there would otherwise swamp the cepstrum.
    """
    bins = envelope.shape[1]
    edge = int(share * bins)
    level = envelope[:, edge * 9 // 10 : edge].mean(axis=1, keepdims=True)
    envelope[:, edge:] = level * (edge / np.arange(edge, bins)) ** 4


def _pieces(cuts: list[int]) -> Iterator[tuple[slice, slice]]:
    """Between each two cuts: the frames with their margins, and those to keep among them."""
    for start, stop in pairwise(cuts):
        first = max(start - _MARGIN_FRAMES, 0)
        yield slice(first, stop + _MARGIN_FRAMES), slice(start - first, stop - first)


def _quiet_cuts(power: Floats) -> list[int]:
    """Pieces do not share a phase, so each ends on the quietest frame of its second half."""
    cuts = [0]
    while len(power) - cuts[-1] > _PIECE_FRAMES:
        middle = cuts[-1] + _PIECE_FRAMES // 2
        cuts.append(middle + int(power[middle : cuts[-1] + _PIECE_FRAMES].argmin()))
    return [*cuts, len(power)]


def _sample_at(frame: int, form: Parameterisation) -> int:
    return round(frame * form.rate / FRAMES_PER_SECOND)
