import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evalapp.stats.clustered import GroupMeans
from evalapp.stats.power import StudySize
from evalapp.stats.variances import TYPICAL, Variances, estimate_variances
from evalapp.study.design import Design

VARIANCES = Variances.of_sds(0.5, 0.2, 0.3, 0.25, 0.7)


def layout(listeners, sentences, answers):
    design = Design(2, 1, sentences, 2 * answers)
    cells = [(slot, *cell) for slot in range(listeners) for cell in design.cells(slot)]
    return pd.DataFrame(cells, columns=["listener", "system", "pair", "sentence"])


def scores(rng, cells, difference):
    listener, system, _, sentence = cells.to_numpy().T
    sources = [
        listener,
        sentence,
        2 * listener + system,
        2 * sentence + system,
        np.arange(len(cells)),
    ]
    effects = (
        rng.normal(0, v**0.5, ids.max() + 1)[ids] for v, ids in zip(VARIANCES, sources, strict=True)
    )
    return sum(effects) + difference * system


@pytest.mark.parametrize("shape", [(12, 10, 10), (30, 40, 8), (60, 12, 6)])
def test_the_promised_power_is_what_the_real_test_has(shape):
    size = StudySize(VARIANCES, *shape, means=2)
    difference, cells, rng = size.detectable(0.8), layout(*shape), np.random.default_rng(0)
    found = []
    for _ in range(600):
        means = GroupMeans(
            scores(rng, cells, difference),
            cells["system"].to_numpy(),
            2,
            cells["listener"],
            cells["sentence"],
        )
        found.append(np.diff(means.mean) > means.difference_spread(*np.triu_indices(2, 1)).margin)
    assert np.mean(found) == pytest.approx(0.8, abs=0.05)
    assert size.listeners_needed(difference, 0.7999) == size.listeners


def test_with_only_noise_it_is_near_the_textbook_formula():
    size = StudySize(Variances(0, 0, 0, 0, 1), listeners=400, sentences=400, answers=5, means=2)
    textbook = (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) * np.sqrt(2 / 2000)
    assert size.detectable(0.8) == pytest.approx(textbook, rel=0.03)


def test_a_pilot_s_variances_are_unbiased():
    cells, rng = layout(15, 16, 8), np.random.default_rng(0)
    columns = [cells[name] for name in ("system", "listener", "sentence")]
    found = [estimate_variances(pd.Series(scores(rng, cells, 1)), *columns) for _ in range(120)]
    assert np.mean(found, axis=0) == pytest.approx(VARIANCES, abs=0.025)


def test_the_typical_variances_are_those_of_the_real_ratings(lab, shared_data):
    for kind, file in {"mos": "vcc2020_english_mos.csv", "mushra": "codec_mushra.csv"}.items():
        printed = lab.run(
            "plan", "--type", kind, "--pilot", shared_data / "ratings" / file, "--listeners", 9
        )
        sds = map(float, re.findall(r"\d+\.\d\d", printed.splitlines()[1]))
        assert list(sds) == pytest.approx(np.sqrt(TYPICAL[kind]), rel=0.04)


@pytest.mark.parametrize("kind", TYPICAL)
def test_the_command_s_two_questions_agree(lab, kind):
    design = ["plan", "--type", kind, "--sentences", 60, "--systems", 3]
    difference = re.search(r"difference of ([\d.]+)", lab.run(*design, "--listeners", 25))[1]
    needed = re.search(r"(\d+) listeners find", lab.run(*design, "--difference", difference))[1]
    assert int(needed) == pytest.approx(25, abs=4)


def test_the_command_says_when_listeners_cannot_help_or_a_question_is_missing(lab):
    assert "add sentences" in lab.run("plan", "--difference", 0.1, "--sentences", 8)
    assert "--difference" in lab.run("plan", fails=True)


def test_the_command_gives_no_impossible_answer(lab):
    assert "no possible" in lab.run("plan", "--type", "abx", "--listeners", 2, "--sentences", 2)
    assert "a fraction" in lab.run("plan", "--type", "preference", "--difference", 10, fails=True)
    assert "--pilot" in lab.run("plan", "--difference", 1, "--scale", 0, 100, fails=True)
