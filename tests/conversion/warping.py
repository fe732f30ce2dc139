"""A simulated second speaker: a labelled recording with a known time warp and a lower voice."""

from dataclasses import replace

import numpy as np

from conversion.audio import Audio, read_audio, resample, write_wav
from conversion.features import FRAMES_PER_SECOND, Parameterisation
from conversion.labels import read_labels
from conversion.speaker import F0Range
from conversion.vocoder import analyse, synthesise

FORM = Parameterisation(16_000)
# Played at this rate, every formant and the pitch are an eighth lower.
SLOW_RATE = 14_000


def write_warped_copy(audio, folder, seed):
    """Each phone and pause is 0.6 to 1.6 times as long. The copy gets exact labels, as HTK's."""
    features = analyse(read_audio(audio), FORM, F0Range(100, 400))
    phones = read_labels(audio.with_suffix(".lab"))
    old = np.array([0, *(phone.end_s for phone in phones)]) * FRAMES_PER_SECOND
    stretches = np.exp(np.random.default_rng(seed).uniform(-0.5, 0.5, len(phones)))
    new = np.r_[0, np.cumsum(np.diff(old) * stretches)]
    frames = np.interp(np.arange(int(new[-1])), new, old).round().astype(int)
    frames = np.minimum(frames, len(features) - 1)
    warped = replace(
        features,
        mcep=features.mcep[frames],
        power=features.power[frames],
        f0_hz=0.7 * features.f0_hz[frames],
        aperiodicity_db=features.aperiodicity_db[frames],
        sample_count=len(frames) * FORM.rate // FRAMES_PER_SECOND,
    )
    copy = folder / audio.name
    write_wav(copy, resample(Audio(synthesise(warped, FORM).samples, SLOW_RATE), FORM.rate))
    times = new / FRAMES_PER_SECOND * FORM.rate / SLOW_RATE * 1e7
    lines = (f"{times[n]:.0f} {times[n + 1]:.0f} {phone.name}\n" for n, phone in enumerate(phones))
    copy.with_suffix(".lab").write_text("".join(lines))
    return copy
