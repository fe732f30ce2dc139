import numpy as np
import pytest
import soundfile
from scipy.ndimage import binary_erosion
from scipy.signal import hilbert

import conversion
from conversion.features import Parameterisation
from conversion.speaker import find_f0_range
from conversion.vocoder import analyse, survey_f0
from evalapp.resources import bundled
from tests.support import write


def measured_hz(samples, rate):
    """From the spacing of upward zero crossings, at their midpoints."""
    before = np.flatnonzero((samples[:-1] < 0) & (samples[1:] >= 0))
    times = (before + samples[before] / (samples[before] - samples[before + 1])) / rate
    return (times[1:] + times[:-1]) / 2, 1 / np.diff(times)


@pytest.mark.parametrize(("mean_hz", "rate"), [(95, 16000), (220, 44100)])
def test_a_known_contour_and_its_energy_are_followed_and_noise_is_silenced(lab, mean_hz, rate):
    time = np.arange(3 * rate) / rate
    f0_hz = mean_hz * (1 + 0.2 * np.sin(2 * np.pi * 0.8 * time))
    phase = 2 * np.pi * np.cumsum(f0_hz) / rate
    loudness = 0.1 * (1.5 + np.sin(2 * np.pi * 0.5 * time))
    buzz = loudness * sum(np.sin(n * phase) / n for n in range(1, 25))
    hiss = np.diff(np.random.default_rng(0).normal(0, 0.03, len(time) + 1))
    speech = write(lab.folder / "in" / "a.wav", np.where(abs(time - 1.5) < 0.3, hiss, buzz), rate)
    lab.run("sinewave", speech, "--out", lab.folder / "out")
    samples, out_rate = soundfile.read(lab.folder / "out" / "a.wav")
    assert (out_rate, len(samples)) == (rate, len(time))
    assert not samples[abs(time - 1.5) < 0.26].any()

    def voiced(at):
        return (abs(at - 1.5) > 0.36) & (abs(at - 1.5) < 1.44)

    at, hz = measured_hz(samples, rate)
    np.testing.assert_allclose(hz[voiced(at)], np.interp(at, time, f0_hz)[voiced(at)], rtol=0.01)
    assert np.corrcoef(np.abs(hilbert(samples))[voiced(time)], loudness[voiced(time)])[0, 1] > 0.99
    # Continuous phase and ramps: no step is steeper than the sinusoid's own.
    assert np.abs(np.diff(samples)).max() < 1.1 * 0.5 * 2 * np.pi * f0_hz.max() / rate


@pytest.mark.parametrize("speaker", ["john", "cori"])
def test_speech_s_contour_is_followed(tmp_path, speaker):
    path = bundled("demo") / "speech" / speaker / "s05.ogg"
    speech = conversion.read_audio(path)
    f0_hz = analyse(speech, Parameterisation(16000), find_f0_range([survey_f0(speech)])).f0_hz
    samples, rate = soundfile.read(conversion.sinewaves([path], tmp_path)[0])
    frames = np.rint(np.arange(len(samples)) * 200 / rate).astype(int).clip(max=len(f0_hz) - 1)
    assert not samples[f0_hz[frames] == 0].any()
    at, hz = measured_hz(samples, rate)
    inside = binary_erosion(f0_hz > 0, iterations=3)[np.rint(at * 200).astype(int)]
    # A period measures the mean frequency over its own length.
    within = at[inside, None] + np.linspace(-0.5, 0.5, 21) / hz[inside, None]
    contour = np.interp(within * 200, np.arange(len(f0_hz)), f0_hz).mean(axis=1)
    assert len(contour) > 80
    np.testing.assert_allclose(hz[inside], contour, rtol=0.01)


def test_a_file_with_no_voice_is_named(lab):
    hiss = write(
        lab.folder / "in" / "hiss.wav", np.diff(np.random.default_rng(0).normal(0, 0.1, 9000))
    )
    assert "hiss.wav has no voiced" in lab.run(
        "sinewave", hiss, "--out", lab.folder / "o", fails=True
    )
    assert not (lab.folder / "o").exists()
