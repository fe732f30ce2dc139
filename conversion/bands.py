"""Aperiodicity maps to band averages in dB (Figure 3.3) and back."""

import numpy as np

from conversion.arrays import Floats, decibels
from conversion.features import Parameterisation

FLOOR_DB = -60.0


def to_bands(aperiodicity: Floats, form: Parameterisation) -> Floats:
    """Maps (frames, bins) as averages (frames, bands)."""
    return 2 * decibels(aperiodicity) @ _averaging(aperiodicity.shape[1], form)


def to_aperiodicity(bands_db: Floats, bins: int, form: Parameterisation) -> Floats:
    """Maps (frames, bins) that pass through each average at its band's centre."""
    frequencies = np.linspace(0, form.rate / 2, bins)
    centres = frequencies @ _averaging(bins, form)
    # D4C pins every voiced frame's map to −60 dB at 0 Hz and to 0 dB at half the rate.
    knots = np.r_[0, centres, form.rate / 2]
    weights = np.array([np.interp(frequencies, knots, unit) for unit in np.eye(len(knots))])
    map_db = np.clip(bands_db, FLOOR_DB, 0) @ weights[1:-1] + FLOOR_DB * weights[0]
    aperiodicity: Floats = np.exp(map_db * (np.log(10) / 20))
    return aperiodicity


def _averaging(bins: int, form: Parameterisation) -> Floats:
    band = np.searchsorted(form.band_starts_hz, np.linspace(0, form.rate / 2, bins), "right") - 1
    members = np.eye(len(form.band_starts_hz))[band]
    weights: Floats = members / members.sum(axis=0)
    return weights
