from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversion import Audio, ConversionError, read_audio, vocoder
from conversion._native import pysptk
from conversion.bands import to_aperiodicity, to_bands
from conversion.cepstrum import to_envelope, to_mcep
from conversion.features import Parameterisation, working_rate
from conversion.measures.distortion import mel_cepstral_distortion
from conversion.speaker import ANY_VOICE, find_f0_range, find_silence_db
from conversion.vocoder import analyse, survey_f0, synthesise

NARROW = Parameterisation(16_000)


def buzz(f0_hz, rate=16_000):
    time = np.arange(rate) / rate
    harmonics = np.arange(1, 3500 // f0_hz)
    return Audio(
        0.2 * np.sin(2 * np.pi * f0_hz * np.outer(time, harmonics)) @ (1 / harmonics), rate
    )


def test_the_cepstral_matrices_agree_with_pysptk():
    mcep = np.random.default_rng(0).normal(0, 0.3, (4, 25))
    envelope = pysptk.mc2sp(mcep, 0.42, 1024)
    expected = pysptk.sp2mc(envelope, 24, 0.42)[:, 1:]
    np.testing.assert_allclose(to_mcep(envelope, 24, 0.42), expected, atol=1e-10)
    np.testing.assert_allclose(to_envelope(mcep[:, 1:], envelope.mean(axis=1), 513, 0.42), envelope)


def test_distortion_is_the_rms_difference_of_warped_log_spectra():
    first, second = np.random.default_rng(0).normal(0, 0.2, (2, 1, 24))
    first_db, second_db = (
        10 * np.log10(pysptk.mc2sp(np.r_[0, m[0]], 0, 8192)) for m in (first, second)
    )
    expected = np.sqrt(np.mean((first_db - second_db) ** 2))
    assert mel_cepstral_distortion(first, second) == pytest.approx(expected, rel=1e-2)
    assert mel_cepstral_distortion(first, first) == 0
    with pytest.raises(ConversionError):
        mel_cepstral_distortion(first[:0], second[:0])


@pytest.mark.parametrize(
    ("lowest", "rate", "order", "bands"),
    [(8000, 16_000, 24, 5), (22_050, 22_050, 27, 6), (96_000, 48_000, 34, 8)],
)
def test_the_parameterisation_scales_with_the_rate(lowest, rate, order, bands):
    form = Parameterisation(working_rate(lowest))
    assert (form.rate, form.order, len(form.band_starts_hz)) == (rate, order, bands)
    assert form.alpha == pytest.approx(pysptk.util.mcepalpha(rate), abs=0.011)


def test_a_straight_aperiodicity_map_survives_its_band_averages():
    aperiodicity = 10 ** (np.linspace(-60, 0, 513)[None] / 20)
    bands_db = to_bands(aperiodicity, NARROW)
    np.testing.assert_allclose(bands_db[0], [-56.25, -48.75, -37.5, -22.5, -7.5], atol=0.1)
    np.testing.assert_allclose(to_aperiodicity(bands_db, 513, NARROW), aperiodicity)


@pytest.mark.parametrize(
    ("f0_hz", "rate", "tracker"),
    [(60, 22_050, "dio"), (120, 8000, "dio"), (220, 16_000, "harvest"), (450, 48_000, "dio")],
)
def test_any_voice_is_tracked_within_the_range_found_for_it(f0_hz, rate, tracker):
    audio = buzz(f0_hz, rate)
    f0_range = find_f0_range([survey_f0(audio)])
    features = analyse(audio, Parameterisation(working_rate(rate), tracker), f0_range)
    assert f0_hz / 2 < f0_range.floor_hz < f0_hz < f0_range.ceiling_hz
    assert features.voiced.mean() > 0.8
    assert np.median(features.f0_hz) == pytest.approx(f0_hz, rel=0.01)


def test_the_silence_level_rises_above_a_noisy_room(john):
    samples, rate = read_audio(john[0])
    noisy = samples + np.random.default_rng(0).normal(0, samples.std() / 20, len(samples))
    clean, loud = (analyse(Audio(x, rate), NARROW, ANY_VOICE) for x in (samples, noisy))
    assert find_silence_db([clean]) < loud.level_db[:10].mean() < find_silence_db([loud])


def test_work_in_pieces_agrees_with_work_on_the_whole(john, monkeypatch):
    audio, form = read_audio(john[0]), Parameterisation(22_050)
    whole = analyse(audio, form, ANY_VOICE)
    monkeypatch.setattr(vocoder, "_PIECE_FRAMES", 200)

    pieced = analyse(audio, form, ANY_VOICE)
    copy = synthesise(whole, form)

    speech = whole.level_db > -20
    assert mel_cepstral_distortion(pieced.mcep[speech], whole.mcep[speech]) < 0.3
    assert len(copy.samples) == len(audio.samples)
    again = analyse(copy, form, ANY_VOICE)
    assert mel_cepstral_distortion(again.mcep[speech], whole.mcep[speech]) < 4
    assert copy.samples.std() == pytest.approx(audio.samples.std(), rel=0.25)


@settings(max_examples=20)
@given(st.sampled_from([4000, 11_025, 22_050, 96_000]), st.floats(0.051, 0.3), st.integers(-12, 3))
def test_short_noise_of_any_rate_and_level_comes_back_finite(rate, seconds, exponent):
    samples = np.random.default_rng(0).normal(0, 10.0**exponent, int(rate * seconds))
    form = Parameterisation(working_rate(rate))
    copy = synthesise(analyse(Audio(samples, rate), form, ANY_VOICE), form)
    assert np.isfinite(copy.samples).all()
    assert copy.seconds == pytest.approx(seconds, abs=1e-3)


@pytest.mark.parametrize("samples", [[], np.ones(100), np.full(9000, np.nan), np.ones((9000, 2))])
def test_audio_that_would_crash_world_is_refused(samples):
    with pytest.raises(ConversionError, match="mono, finite"):
        analyse(Audio(np.asarray(samples), 16_000), NARROW, ANY_VOICE)


def test_features_that_would_crash_world_are_limited_or_refused():
    features = analyse(buzz(150), NARROW, ANY_VOICE)
    wild = replace(features, f0_hz=features.f0_hz * 1e6, mcep=features.mcep * 1e3)
    assert np.isfinite(synthesise(wild, NARROW).samples).all()
    with pytest.raises(ConversionError, match="not finite"):
        synthesise(replace(features, mcep=features.mcep * np.nan), NARROW)
