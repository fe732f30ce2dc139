from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import freqz, lfilter
from sklearn.decomposition import PCA

from conversion.audio import Audio, read_audio, resample
from conversion.codebook.envelopes import Envelopes
from conversion.codebook.excitation import pitch_marks
from conversion.codebook.mappers import PcaCodebook
from conversion.codebook.quantiser import Codebook
from conversion.codebook.search import best_path
from conversion.codebook.synthesis import resynthesise
from conversion.errors import ConversionError
from conversion.features import Parameterisation
from conversion.lpc import from_lsf
from conversion.parts import AlignedSentence, TrainingSet
from conversion.settings import Scheme, SystemSettings
from conversion.speaker import ANY_VOICE, F0Range
from conversion.timing import frame_positions, retime
from conversion.vocoder import analyse

RATE = 16_000
FORM = Parameterisation(RATE)
ENVELOPES = Envelopes(RATE, 18, RATE)
NOISE = np.random.default_rng(0).normal(size=RATE) / 20
seeded = settings(max_examples=60, deadline=None, derandomize=True)


def features(samples, form=FORM):
    return analyse(resample(Audio(samples, RATE), form.rate), form, ANY_VOICE)


def fit(source, target, form=FORM, **keys):
    frames = np.arange(len(source))
    data = TrainingSet([AlignedSentence(source, target, frames, frames)], -30, -30, form, Scheme())
    return PcaCodebook.fit(data, **SystemSettings(method="pca-codebook", **keys).options("method"))


def unconverted(source, f0_hz, stretch=1.0):
    positions = frame_positions(np.full(len(source), stretch))
    return resynthesise(source, ENVELOPES, ENVELOPES.lsf(source), f0_hz, positions)


@pytest.fixture(scope="module")
def speech(john):
    return analyse(read_audio(john[0]), FORM, F0Range(55, 250))


@pytest.fixture(scope="module")
def vowel():
    pulses = (np.arange(RATE) % 128 == 40) + NOISE / 100
    return features(lfilter([0.05], [1, -1.8, 0.9], pulses))


@seeded
@given(st.integers(0, 2**32), st.integers(1, 5), st.sampled_from([0, 0.5, 1, 2, 100]))
def test_search_finds_the_path_that_brute_force_does(seed, frames, tolerance_db):
    rng = np.random.default_rng(seed)
    open_to = [range(3) if voiced else range(3, 5) for voiced in rng.random(frames) < 0.6]
    mapping = rng.random((frames, 5)) * [np.isin(range(5), states) for states in open_to]
    transitions, distances, steps = rng.random((5, 5)), 6 * rng.random((5, 5)), rng.random(frames)

    def merit(path):
        moves = path[:-1], path[1:]
        allowed = abs(distances[moves] - 6 * steps[1:]) <= tolerance_db
        return allowed.sum(), mapping[range(frames), path].prod() * transitions[moves].prod()

    with np.errstate(divide="ignore"):
        logs = np.log(mapping), np.log(transitions)
    found = best_path(*logs, distances, 6 * steps[1:], tolerance_db)
    assert found.tolist() == max(map(list, product(*open_to)), key=merit)


def test_codebook_has_the_principal_axes_and_settled_centres(speech):
    lsf = ENVELOPES.lsf(speech)
    codebook, pca = Codebook.fit(lsf, 4, 8), PCA(4).fit(lsf)
    np.testing.assert_allclose(abs(pca.components_ @ codebook.axes), np.eye(4), atol=1e-6)
    reduced, codes = pca.inverse_transform(pca.transform(lsf)), codebook.quantise(lsf)
    means = [reduced[codes == code].mean(axis=0) for code in range(8)]
    np.testing.assert_allclose(codebook.lsf, means, atol=0.005)


@seeded
@given(st.lists(st.floats(-1, 4), min_size=18, max_size=18))
def test_any_values_can_be_put_in_order(values):
    lsf = ENVELOPES.ordered(np.array([values]))
    assert np.diff(lsf, prepend=0, append=np.pi).min() * RATE / (2 * np.pi) > 29.99
    np.testing.assert_allclose(ENVELOPES.ordered(lsf), lsf)


def test_distance_weights_every_bark_alike(speech):
    lsf = ENVELOPES.lsf(speech)[[100, 200]]
    hz = np.arange(8000.0)
    barks = 13 * np.arctan(0.00076 * hz) + 3.5 * np.arctan((hz / 7500) ** 2)
    even_hz = np.interp(np.linspace(0, barks[-1], 1000), barks, hz)
    first, second = (freqz(1, lpc, even_hz, fs=RATE)[1] for lpc in from_lsf(lsf))
    expected_db = np.sqrt(np.mean((20 * np.log10(abs(first / second))) ** 2))
    found_db = np.linalg.norm(np.diff(ENVELOPES.bark_spectra(lsf), axis=0))
    assert found_db == pytest.approx(expected_db, rel=0.05)


def test_pitch_marks_find_the_pulses_despite_an_error_in_f0():
    pulses = np.arange(RATE) % 128 == 40
    marks = pitch_marks(Audio(pulses + NOISE / 5, RATE), np.full(201, 127.0))
    assert abs(marks[5:-5] % 128 - 40).max() < 2


@pytest.mark.parametrize(("ratio", "stretch"), [(1.7, 1), (0.75, 1.3), (1.3, 0.8)])
def test_speech_follows_the_wanted_pitch_timing_and_level(speech, ratio, stretch):
    f0_hz = ratio * speech.f0_hz
    wanted = retime(replace(speech, f0_hz=f0_hz), frame_positions(np.full(len(speech), stretch)))
    audio = unconverted(speech, f0_hz, stretch)
    assert len(audio.samples) == pytest.approx(stretch * speech.sample_count, abs=160)
    found = analyse(audio, FORM, F0Range(55 * ratio, 250 * ratio))
    frames = np.flatnonzero(wanted.voiced[: len(found)])
    assert found.voiced[frames].mean() > 0.7
    frames = frames[found.voiced[frames]]
    assert np.median(abs(1200 * np.log2(found.f0_hz[frames] / wanted.f0_hz[frames]))) < 25
    assert np.median(abs(10 * np.log10(found.power[frames] / wanted.power[frames]))) < 1


def test_voicing_can_be_given_and_taken(vowel):
    whisper = replace(features(lfilter([0.3], [1, -0.9], NOISE)), f0_hz=np.zeros(201))
    buzz = features(unconverted(whisper, np.full(201, 150.0)).samples)
    assert np.median(buzz.f0_hz) == pytest.approx(150, rel=0.01)
    assert features(unconverted(vowel, np.zeros(201)).samples).voiced.mean() < 0.2


def test_unvoiced_sound_passes_through_its_own_filter_unchanged():
    source = replace(features(lfilter([1], [1, -0.7], NOISE)), f0_hz=np.zeros(201))
    error = unconverted(source, source.f0_hz).samples - source.samples
    assert error.std() < 0.1 * source.samples.std()


def test_sudden_changes_of_filter_do_not_click(vowel):
    lsf = ENVELOPES.lsf(vowel)
    lsf[np.arange(201) // 20 % 2 == 1, :4] *= 0.7
    samples = resynthesise(vowel, ENVELOPES, lsf, np.full(201, 200.0), np.arange(201.0)).samples
    steady = resynthesise(vowel, ENVELOPES, lsf[[30] * 201], np.full(201, 200.0), np.arange(201.0))
    plain = unconverted(vowel, np.full(201, 200.0))
    jolts = [abs(np.diff(x[800:-800], 2)).max() for x in (samples, steady.samples, plain.samples)]
    assert jolts[0] < 1.3 * max(jolts[1:])


@pytest.mark.parametrize("keys", [{}, {"lpc_rate": 8000, "lsf_components": 4}])
def test_a_known_change_of_voice_is_learnt(speech, keys):
    target = features(lfilter([1, -1.7, 0.9], [1], speech.samples))
    mapper = fit(speech, target, **keys)
    spectra, loud = mapper.envelopes.bark_spectra, speech.level_db > -15
    before_db, after_db = (
        np.linalg.norm(spectra(lsf) - spectra(mapper.envelopes.lsf(target)), axis=1)[loud].mean()
        for lsf in (mapper.envelopes.lsf(speech), mapper.convert(speech))
    )
    assert after_db < 0.5 * before_db


def test_upsampled_speech_keeps_its_envelopes(speech):
    narrow = analyse(resample(Audio(speech.samples.astype(float), RATE), 8000), FORM, ANY_VOICE)
    whole, filled, empty = (
        ENVELOPES.bark_spectra(ENVELOPES.lsf(utterance)[: len(speech) - 1])
        for utterance in (speech, narrow, replace(narrow, bandwidth=1.0))
    )
    assert np.linalg.norm(filled - whole) < 0.5 * np.linalg.norm(empty - whole)


@pytest.mark.parametrize(("rate", "lpc_rate"), [(16_000, 8000), (22_050, 16_000), (48_000, 48_000)])
@pytest.mark.parametrize(
    "samples",
    [NOISE[:4000], np.sin(np.arange(4000) / 12), NOISE[:810], np.r_[np.zeros(2000), NOISE[:900]]],
    ids=["whisper", "tone", "50 ms", "digital silence"],
)
def test_odd_audio_trains_and_converts(samples, rate, lpc_rate):
    form = Parameterisation(rate)
    source = features(samples, form)
    mapper = fit(source, source, form, lpc_rate=lpc_rate)
    mcep = mapper.predict(source)
    assert mcep.shape == source.mcep.shape and np.isfinite(mcep).all()
    audio = mapper.synthesise(source, 1.5 * source.f0_hz, np.arange(len(source), dtype=float))
    assert (audio.rate, len(audio.samples)) == (rate, source.sample_count)
    assert 0.5 < audio.samples.std() / samples.std() < 1.5


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"lpc_rate": 24_000}, "Lower lpc_rate"), ({"lsf_components": 19}, "only 18 LSFs")],
)
def test_impossible_settings_are_refused(vowel, keys, message):
    with pytest.raises(ConversionError, match=message):
        fit(vowel, vowel, **keys)
