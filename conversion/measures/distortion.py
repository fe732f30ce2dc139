"""Mel-cepstral distortion (3.4)."""

import numpy as np

from conversion.arrays import Floats, Indices, decibels
from conversion.errors import ConversionError
from conversion.features import Features

SCORED_LEVEL_DB = -20.0


def mel_cepstral_distortion(converted: Floats, target: Floats) -> float:
    """The mean in dB over aligned mel-cepstra (frames, order), which have no energy term."""
    if converted.shape != target.shape or not len(target):
        raise ConversionError("Distortion needs the same frames, at least one, on both sides.")
    return float(10 / np.log(10) * np.sqrt(2 * ((converted - target) ** 2).sum(axis=1)).mean())


def scored_pairs(path: Indices, source: Features, target: Features) -> Indices:
    """The steps of `path` where both speakers are within 20 dB of their mean power."""
    quieter_db = np.minimum(_relative_db(source)[path[:, 0]], _relative_db(target)[path[:, 1]])
    loud = quieter_db > SCORED_LEVEL_DB
    return path[loud] if loud.any() else path


def _relative_db(utterance: Features) -> Floats:
    return decibels(utterance.power / utterance.power.mean())
