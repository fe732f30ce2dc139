from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz
from scipy.signal import freqz, lfilter

from conversion._native import pysptk
from conversion.audio import Audio, read_audio, resample
from conversion.errors import ConversionError
from conversion.features import Features
from conversion.lpc import analyse_lpc, from_lsf, to_lsf
from conversion.measures.linear_prediction import lp_distortions_db, performance_index


def utterance(samples):
    return Features(*[np.zeros(0)] * 4, len(samples), samples=samples.astype(np.float32))


def toeplitz_lpc(samples, centre, width, order):
    span = samples[centre - width // 2 : centre + width // 2] * np.hamming(width)
    correlation = np.correlate(span, span, "full")[width - 1 : width + order]
    correlation[0] *= 1 + 1e-9
    return np.r_[1, -solve_toeplitz(correlation[:-1], correlation[1:])]


@pytest.mark.parametrize(("rate", "order"), [(8000, 10), (16_000, 18)])
def test_analysis_of_speech_matches_scipy_and_sptk(john, rate, order):
    audio, frames = resample(read_audio(john[0]), rate), np.arange(20, 300, 7)
    lpc, reflections = analyse_lpc(audio, frames, order)
    expected = [toeplitz_lpc(audio.samples, n * rate // 200, rate // 40, order) for n in frames]
    np.testing.assert_allclose(lpc, expected, atol=1e-6)
    sptk = [pysptk.lpc2lsp(row.copy(), numsp=2048, maxiter=16, otype=0)[1:] for row in lpc]
    np.testing.assert_allclose(to_lsf(reflections), sptk, atol=1e-3)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(-0.9, 0.9), st.floats(-0.9, 0.9)), min_size=1, max_size=8))
def test_the_lsfs_of_any_stable_filter_give_it_back(pairs):
    lpc = np.ones(1)
    for reflection in np.ravel(pairs):
        lpc = np.r_[lpc, 0] + reflection * np.r_[0, lpc[::-1]]
    np.testing.assert_allclose(from_lsf(to_lsf(np.reshape(pairs, (1, -1))))[0], lpc, atol=1e-6)


@pytest.mark.parametrize("samples", [np.zeros(800), np.ones(800), np.sin(np.arange(800) / 5)])
def test_silence_and_tones_have_ordered_lsfs(samples):
    lsf = to_lsf(analyse_lpc(Audio(samples, 16_000), np.arange(11), 24).reflections)
    assert (np.diff(lsf, prepend=0, append=np.pi) > 0).all()


def test_distortion_matches_its_definition_and_ignores_level():
    noise = np.random.default_rng(0).normal(size=4000).astype(np.float32)
    coloured = lfilter([1], [1, -0.9], noise).astype(np.float32)
    first, second = (
        freqz(1, toeplitz_lpc(x, 40 * n, 200, 10), np.arange(125, 3101), fs=8000)[1]
        for x, n in ((noise, 30), (coloured, 50))
    )
    expected_db = np.sqrt(np.mean((20 * np.log10(abs(first / second))) ** 2))
    pairs = np.array([[30, 50], [40, 40]])
    found_db = lp_distortions_db(utterance(noise), utterance(coloured), pairs, 8000)
    assert found_db[0] == pytest.approx(expected_db, rel=0.01)
    assert lp_distortions_db(utterance(noise), utterance(noise / 8), pairs, 16_000)[1] < 1e-6


def test_distortion_needs_the_waveforms():
    whole = utterance(np.ones(800))
    with pytest.raises(ConversionError, match="analysed from audio"):
        lp_distortions_db(whole, replace(whole, samples=np.zeros(0)), np.zeros((1, 2), int), 16_000)


def test_performance_index():
    assert [performance_index(distance, 8) for distance in (0, 6, 8, 12)] == [1, 0.25, 0, -0.5]
    with pytest.raises(ConversionError, match="differs from the target"):
        performance_index(0, 0)
