import numpy as np
import pytest

from conversion.audio import Audio
from conversion.stimuli import antiphase, huggins, low_pass


def intervals(audio):
    return [audio.samples[round(1.5 * n * audio.rate) :][: audio.rate] for n in range(3)]


@pytest.mark.parametrize("rate", [16000, 48000])
def test_the_anchor_is_flat_then_steep_and_not_delayed(rate):
    impulse = np.zeros(rate)
    impulse[1000] = 1
    response = low_pass(Audio(impulse, rate), 3500).samples
    gain_db = 20 * np.log10(np.abs(np.fft.rfft(response)))
    assert np.abs(gain_db[:3500]).max() < 0.1
    assert gain_db[4000:].max() < -55
    assert response.argmax() == 1000


def test_one_tone_is_six_decibels_down_and_another_cancels_in_a_room():
    plain, quiet, inverted = intervals(antiphase(2, 3, rate=16000))
    assert 20 * np.log10(quiet.std() / plain.std()) == pytest.approx(-6, abs=0.05)
    assert inverted.std() == pytest.approx(plain.std())
    assert not inverted.sum(axis=1).any()


def test_the_huggins_band_is_inverted_between_the_ears_and_neither_ear_shows_it():
    for index, part in enumerate(intervals(huggins(2, 0, rate=16000)), start=1):
        left, right = np.fft.rfft(part, axis=0).T
        inverted = np.flatnonzero((left * right.conj()).real < 0)
        assert len(inverted) > 60 if index == 2 else not len(inverted)
        assert all(abs(inverted - 600) < 46)
        assert np.abs(right[564:636]).mean() == pytest.approx(
            np.abs(left[564:636]).mean(), rel=0.05
        )
