"""Spectral envelopes as line spectral frequencies, and the distance between them."""

from dataclasses import dataclass

import numpy as np

from conversion.arrays import Floats
from conversion.audio import Audio
from conversion.cepstrum import to_envelope, to_mcep
from conversion.features import Features, Parameterisation
from conversion.lpc import analyse_lpc, blocks, from_lsf, levinson, spectra_db, to_lsf, waveform

_BINS = 513
_DISTANCE_BINS = 256
_CLOSEST_LSFS_HZ = 30
_ENOUGH_BANDWIDTH = 0.85


@dataclass(frozen=True)
class Envelopes:
    """Linear prediction of an `order` at a `rate`, for features made at the `working_rate`."""

    rate: int
    order: int
    working_rate: int

    def audio(self, utterance: Features) -> Audio:
        return waveform(utterance, self.working_rate, self.rate)

    def lsf(self, utterance: Features) -> Floats:
        """(frames, order), a row for each 5 ms frame."""
        form = Parameterisation(self.working_rate)
        if utterance.bandwidth < form.warp(_ENOUGH_BANDWIDTH * self.rate / form.rate):
            # The empty band of upsampled audio would take most poles. The cepstrum's is filled.
            rows = [self._correlation(mcep, form) for mcep in blocks(utterance.mcep)]
            return to_lsf(levinson(np.vstack(rows)).reflections)
        frames = np.arange(len(utterance))
        return to_lsf(analyse_lpc(self.audio(utterance), frames, self.order).reflections)

    def mcep(self, lsf: Floats) -> Floats:
        """Mel-cepstra at the working rate. Above its own band, an envelope keeps its last level."""
        form = Parameterisation(self.working_rate)
        hz = np.minimum(np.linspace(0, form.rate / 2, _BINS), self.rate / 2)
        powers = (10 ** (spectra_db(from_lsf(rows), hz, self.rate) / 10) for rows in blocks(lsf))
        return np.vstack([to_mcep(power, form.order, form.alpha) for power in powers])

    def bark_spectra(self, lsf: Floats) -> Floats:
        """Rows whose Euclidean distance is the Bark-weighted RMS difference of spectra, in dB."""
        hz = (np.arange(_DISTANCE_BINS) + 0.5) * self.rate / 2 / _DISTANCE_BINS
        barks_per_hz = 1 / (25 + 75 * (1 + 1.4 * (hz / 1000) ** 2) ** 0.69)  # Zwicker and Terhardt
        return spectra_db(from_lsf(lsf), hz, self.rate) * np.sqrt(barks_per_hz / barks_per_hz.sum())

    def ordered(self, lsf: Floats) -> Floats:
        """`lsf` ascending and kept apart, so that its filter is stable and does not whistle."""
        gap = 2 * np.pi * _CLOSEST_LSFS_HZ / self.rate
        least = gap * np.arange(1, self.order + 1)
        slack = np.maximum.accumulate(np.sort(lsf, axis=1) - least, axis=1)
        return least + np.clip(slack, 0, np.pi - gap - least[-1])

    def _correlation(self, mcep: Floats, form: Parameterisation) -> Floats:
        envelope = to_envelope(mcep, np.ones(len(mcep)), _BINS, form.alpha)
        band = envelope[:, : round((_BINS - 1) * self.rate / form.rate) + 1]
        return np.fft.irfft(band)[:, : self.order + 1]
