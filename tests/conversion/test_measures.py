from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import fft, signal
from sklearn.mixture import GaussianMixture

from conversion.audio import Audio, read_audio, resample
from conversion.features import Features
from conversion.measures.errors import frame_errors, variance_ratios
from conversion.measures.identity import SpeakerModel
from conversion.measures.mfcc import speech_mfccs
from conversion.measures.waveform import least_mean_distance

SAME_FRAMES = np.column_stack([np.arange(40)] * 2)


def utterance():
    rng = np.random.default_rng(0)
    f0_hz = np.r_[np.full(30, 110.0), np.zeros(10)]
    return Features(rng.normal(size=(40, 24)), np.ones(40), f0_hz, np.full((40, 5), -20.0), 3200)


def test_frame_errors_have_their_closed_forms():
    target = utterance()
    converted = replace(
        target,
        mcep=target.mcep + np.eye(24)[3],
        f0_hz=np.r_[np.zeros(4), 2 * target.f0_hz[4:]],
        aperiodicity_db=target.aperiodicity_db + 3,
    )
    assert frame_errors(converted, target, SAME_FRAMES) == pytest.approx(
        {
            "mcd": 6.141851,
            "variance_ratio": 1,
            "f0_rmse_cents": 1200,
            "aperiodicity_rmse_db": 3,
            "voicing_error": 0.1,
        }
    )
    halved = replace(target, mcep=target.mcep / 2)
    assert variance_ratios(halved, target, SAME_FRAMES) == pytest.approx([0.25] * 24)


@pytest.mark.filterwarnings("error")
def test_nothing_to_measure_is_never_a_perfect_score():
    target = utterance()
    assert np.isnan(list(frame_errors(target, target, SAME_FRAMES[:0]).values())).all()
    unvoiced = frame_errors(target, target, SAME_FRAMES[-1:])
    assert [name for name in unvoiced if unvoiced[name] == 0] == ["mcd", "voicing_error"]


@settings(max_examples=30)
@given(st.integers(1, 9), st.integers(1, 9))
def test_the_least_mean_distance_is_that_of_the_plain_recursion(rows, columns):
    x, y = np.split(np.random.default_rng([rows, columns]).normal(size=(rows + columns, 3)), [rows])

    @cache
    def cost(i, j):
        if min(i, j) < 0:
            return 0 if i == j else np.inf
        step = np.linalg.norm(x[i] - y[j])
        return step + min(cost(i - 1, j), cost(i, j - 1), cost(i - 1, j - 1) + step)

    expected = cost(rows - 1, columns - 1) / (rows + columns)
    assert least_mean_distance(x, y) == pytest.approx(expected)


def test_mfccs_agree_with_the_textbook_steps():
    # Coloured noise, all of it loud, with its peak on a frame's centre.
    samples = signal.lfilter([1], [1, -1.2, 0.7], np.random.default_rng(0).normal(size=8000))
    samples[3200] = np.abs(samples).max() + 1
    hz, _, spectra = signal.stft(samples, 16000, np.hamming(400), 400, 240, 512, "constant")
    spectra *= signal.freqz([1, -0.97], worN=hz, fs=16000)[1][:, None]
    mels, top = (2595 * np.log10(1 + f / 700) for f in (hz, 7200))
    edges = np.linspace(0, top, 26)
    bank = np.array([np.interp(mels, edges[k : k + 3], [0, 1, 0]) for k in range(24)])
    cepstra = fft.dct(np.log(bank @ np.abs(spectra) ** 2).T, norm="ortho")[:, 1:20]
    expected = np.hstack([cepstra, signal.savgol_filter(cepstra, 5, 1, deriv=1, axis=0)])
    assert speech_mfccs(Audio(samples, 16000))[4:-4] == pytest.approx(expected[4:-4], abs=0.002)


def test_mfccs_ignore_level_silence_offset_and_rate(john):
    audio = resample(read_audio(john[0]), 16000)
    plain = speech_mfccs(audio)
    padded = np.r_[np.zeros(48_037), audio.samples, np.zeros(999)]
    assert speech_mfccs(Audio(padded / 30, 16000)) == pytest.approx(plain, abs=0.01)
    assert speech_mfccs(Audio(audio.samples + 0.2, 16000)) == pytest.approx(plain, abs=0.01)
    faster = speech_mfccs(Audio(soxr.resample(audio.samples, 16000, 44100), 44100))
    assert faster.mean(axis=0) == pytest.approx(plain.mean(axis=0), abs=0.03)
    narrow = speech_mfccs(resample(audio, 8000), 8000)
    assert narrow.mean(axis=0) == pytest.approx(speech_mfccs(audio, 8000).mean(axis=0), abs=0.15)


def test_a_speaker_model_agrees_with_scikit_learn(john):
    sentences = [speech_mfccs(read_audio(path)) for path in john[:12]]
    known, held_out = np.vstack(sentences[:5]), np.vstack(sentences[5:])
    model = SpeakerModel.fit(known, seed=0)
    constant, linear, quadratic = np.split(model.parameters, [1, 39])
    count = constant.size
    assert count == len(known) // 20
    reference = GaussianMixture(count, covariance_type="diag", max_iter=50, random_state=0)
    reference.fit(known)
    for frames in known, held_out:
        assert model.log_likelihood(frames) == pytest.approx(reference.score(frames), abs=1)

    precisions = -2 * quadratic.T
    reference.means_, reference.precisions_cholesky_ = linear.T / precisions, np.sqrt(precisions)
    spread = np.log(2 * np.pi / precisions) + precisions * reference.means_**2
    reference.weights_ = np.exp(constant[0] + spread.sum(axis=1) / 2)
    assert reference.weights_.sum() == pytest.approx(1)
    assert model.log_likelihood(held_out) == pytest.approx(reference.score(held_out))
