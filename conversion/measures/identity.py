"""Speaker identification by a Gaussian mixture for each speaker (3.3.2, 6.5.3).

θst (3.5) is the target's log-likelihood less the source's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache as once
from itertools import accumulate
from pathlib import Path
from typing import Self

import numpy as np

from conversion.analysis import Recording, check_files, f0_range_of, features_of
from conversion.arrays import Floats, serial_blas
from conversion.audio import read_audio
from conversion.cache import Cache, key_of
from conversion.errors import ConversionError
from conversion.features import Parameterisation, working_rate
from conversion.gmm import fit_mixture
from conversion.measures.mfcc import RATE, speech_mfccs
from conversion.parallel import Progress, parallel_map
from conversion.vocoder import synthesise

COMPONENTS = 128
MOST_TRAINING_SECONDS = 180

_FRAMES_PER_COMPONENT = 20
_BLOCK_FRAMES = 4096


@dataclass(frozen=True)
class SpeakerModel:
    """A diagonal mixture, in which each weighted log density is linear in 1, x and x²."""

    parameters: Floats
    """(1 + 2 × dimensions, components)"""

    @classmethod
    def fit(cls, frames: Floats, seed: int) -> Self:
        components = int(np.clip(len(frames) // _FRAMES_PER_COMPONENT, 1, COMPONENTS))
        # The order of the frames decides where k-means starts.
        shuffled = np.random.default_rng(seed).permutation(frames)
        return cls(fit_mixture(shuffled[..., None], components).natural_parameters())

    def log_likelihood(self, frames: Floats) -> float:
        """The mean per frame."""
        total = 0.0
        for block in np.split(frames, range(_BLOCK_FRAMES, len(frames), _BLOCK_FRAMES)):
            densities = np.column_stack([np.ones(len(block)), block, block**2]) @ self.parameters
            peak = densities.max(axis=1, keepdims=True)
            total += peak.sum() + np.log(np.exp(densities - peak).sum(axis=1)).sum()
        return float(total / len(frames))


@dataclass(frozen=True)
class SpeakerModels:
    models: Mapping[str, Sequence[SpeakerModel]]
    """Each speaker's, one for each seed."""
    lowest_rate: int
    """Only the band that audio at this rate has is used."""

    @classmethod
    def train(
        cls,
        files: Mapping[str, Sequence[Path]],
        *,
        cache: Path | None,
        seeds: int = 1,
        lowest_rate: int = RATE,
        progress: Progress | None = None,
    ) -> Self:
        """From each speaker's natural training `files`, of which three minutes are used.

        They are vocoded first, so that the vocoder's sound tells nothing about the speaker.
        `lowest_rate` is that of the files to be identified, if it is under 16 kHz.
        """
        if seeds < 1 or not files or not all(files.values()):
            raise ConversionError("Each speaker model needs a training sentence, and a seed.")
        recordings = check_files((path for own in files.values() for path in own), progress)
        slowest = min(recording.rate for recording in recordings.values())
        form, band = Parameterisation(working_rate(slowest)), min(slowest, lowest_rate, RATE)
        models = {}
        with serial_blas():
            for name, own in files.items():
                speech = [recordings[path] for path in own]
                models[name] = _train_speaker(speech, form, band, seeds, Cache(cache))
                if progress:
                    progress("Training speaker models", len(models), len(files))
        return cls(models, band)

    def log_likelihoods(self, path: Path) -> dict[str, float]:
        """The mean per frame of speech under each speaker's model, averaged over the seeds."""
        with serial_blas():
            frames = speech_mfccs(read_audio(path), self.lowest_rate)
            return {
                name: float(np.mean([model.log_likelihood(frames) for model in models]))
                for name, models in self.models.items()
            }


def _train_speaker(
    recordings: Sequence[Recording], form: Parameterisation, band: int, seeds: int, cache: Cache
) -> list[SpeakerModel]:
    @once
    def frames() -> Floats:
        f0_range = f0_range_of(recordings, cache)
        starts = accumulate((recording.seconds for recording in recordings), initial=0.0)
        used = [r for r, at in zip(recordings, starts, strict=False) if at < MOST_TRAINING_SECONDS]

        def vocoded(recording: Recording) -> Floats:
            features = features_of(recording, form, f0_range, cache)
            return speech_mfccs(synthesise(features, form), band)

        return np.vstack(parallel_map(vocoded, used))

    def model(seed: int) -> SpeakerModel:
        key = key_of([recording.digest for recording in recordings], form, band, seed)
        return cache.record(SpeakerModel, key, lambda: SpeakerModel.fit(frames(), seed))

    return [model(seed) for seed in range(seeds)]
