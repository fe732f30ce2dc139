"""Simulated listeners take every type, through the service, the store and the statistics."""

import pytest
from scipy.stats import norm

from evalapp.protocols import PROTOCOLS, simulated
from evalapp.services.results import study_results
from evalapp.services.simulate import simulate_listeners
from tests.support import VOICES, Lab, toml_tests

TWO = 'systems = ["kestrel", "plover"]\ntrials = 16'
KEYS = {"mushra": TWO + "\nanchors = []", "sinewave": "trials = 16\nalternatives = 2"}
GAP = 0.6
SPEAKERS = {"ann": 200, "bea": 212}


def results_with(folder, effects):
    lab = Lab(folder).tones(30, VOICES)
    tests = toml_tests(*(f"{kind}\n{KEYS.get(kind, TWO)}" for kind in PROTOCOLS))
    lab.build(lab.voices(21, SPEAKERS), tests, VOICES)
    simulate_listeners(lab.store, "trial-run", 40, effects=effects)
    analyses = study_results(lab.store, "trial-run", simulated=True).analyses
    lab.close()
    return analyses


@pytest.fixture(scope="module")
def with_effect(tmp_path_factory):
    effects = {"kestrel": GAP / 2, "plover": -GAP / 2} | dict.fromkeys(SPEAKERS, GAP)
    return results_with(tmp_path_factory.mktemp("effect"), effects)


@pytest.fixture(scope="module")
def without_effect(tmp_path_factory):
    return results_with(tmp_path_factory.mktemp("none"), {})


def finding(analysis, kind):
    """The interval of the effect, and its p."""
    if kind == "sinewave":
        [row] = analysis.summary.itertuples()
        return row.ci_low - 0.5, row.ci_high - 0.5, row.p_chance
    [row] = analysis.comparisons.query(
        "system_a == 'kestrel' and system_b == 'plover'"
    ).itertuples()
    return row.ci_low, row.ci_high, row.p


def true_effect(kind):
    """In closed form, from the simulated listeners' model."""
    between_two = 2**0.5 * simulated.NOISE_SD
    overall = (simulated.NOISE_SD**2 + simulated.LISTENER_SD**2 + simulated.SENTENCE_SD**2) ** 0.5
    return {
        "mushra": 15 * GAP,
        "abx": 2 * norm.cdf(GAP / 2 / overall) - 1,
        "preference": sum(norm.cdf((GAP + bias) / between_two) for bias in (0.2, -0.2)) - 1,
        "sinewave": norm.cdf(GAP / between_two) - 0.5,
    }.get(kind, GAP)


@pytest.mark.parametrize("kind", PROTOCOLS)
def test_a_known_effect_is_recovered(with_effect, kind):
    low, high, p = finding(with_effect[kind], kind)
    assert low < true_effect(kind) < high
    assert p < 0.001


@pytest.mark.parametrize("kind", PROTOCOLS)
def test_no_effect_is_found_where_there_is_none(without_effect, kind):
    low, high, p = finding(without_effect[kind], kind)
    assert low < 0 < high
    assert p > 0.05
