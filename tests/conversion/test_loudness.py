import numpy as np
import pytest

from conversion.audio import Audio
from conversion.loudness import level, loudness_lufs
from tests.support import tone


@pytest.mark.parametrize("rate", [16000, 44100, 48000])
@pytest.mark.parametrize("seconds", [0.06, 0.2, 0.399, 0.4, 3])
def test_the_standard_s_calibration_tone(rate, seconds):
    # BS.1770: a full-scale 997 Hz sine on one channel reads −3.01 LKFS.
    audio = Audio(tone(997, seconds, rate, amplitude=1), rate)
    assert loudness_lufs(audio) == pytest.approx(-3.01, abs=0.1)


@pytest.mark.parametrize("amplitude", [1e-5, 0.01, 0.9])
def test_any_level_and_offset_gives_the_same_audio(amplitude):
    levelled = level(Audio(tone(997, 1, 48000, amplitude) + 0.05, 48000), -23)
    np.testing.assert_allclose(levelled.samples, tone(997, 1, 48000, 0.1), atol=1e-3)
