"""Published figures, from counts that give the papers' percentages."""

import pandas as pd
import pytest

import evalapp


def trials(hits, count, **columns):
    frame = pd.DataFrame({"listener": [f"L{n % 10}" for n in range(count)], "hit": range(count)})
    return frame.assign(sentence=frame.index // 10, hit=frame["hit"] < hits, **columns)


def summary_of(frame, kind):
    [row] = evalapp.analyze(frame.drop(columns="hit"), kind).summary.itertuples()
    return row


def recognition(hits, count, alternatives):
    frame = trials(hits, count, speaker="a", alternatives=alternatives, text_shown=0)
    return summary_of(frame.assign(answer=frame["hit"].map({True: "a", False: "b"})), "sinewave")


@pytest.mark.parametrize(
    ("hits", "count", "alternatives", "rate", "lower", "guessing_upper"),
    [(200, 284, 2, 70.4, 64.7, 56.0), (115, 240, 3, 47.9, 41.4, 39.7)],
)
def test_pure_prosody_table_1(hits, count, alternatives, rate, lower, guessing_upper):
    row = recognition(hits, count, alternatives)
    guessing = recognition(count // alternatives, count, alternatives)
    figures = [100 * share for share in (row.mean, row.ci_plain_low, guessing.ci_plain_high)]
    assert figures == pytest.approx([rate, lower, guessing_upper], abs=0.05)
    assert row.chance == pytest.approx(1 / alternatives)


@pytest.mark.parametrize(
    ("hits", "count", "share", "margin"),
    [(66, 80, 82.5, 8.5), (72, 80, 90.0, 6.7), (138, 160, 86.3, 5.4), (118, 160, 73.8, 6.9)],
)
def test_particle_filter_preferences_table_2(hits, count, share, margin):
    frame = trials(hits, count, system_a="new", system_b="old")
    row = summary_of(frame.assign(choice=frame["hit"].map({True: "a", False: "b"})), "preference")
    figures = [100 * row.mean, 100 * (row.ci_plain_high - row.mean)]
    assert figures == pytest.approx([share, margin], abs=0.0501)


def test_pca_codebook_abx():
    frame = trials(118, 120, system="codebook")
    row = summary_of(frame.assign(correct=frame["hit"].astype(int)), "abx")
    assert 100 * row.mean == pytest.approx(98.3, abs=0.05)
    assert row.ci_low < row.mean < row.ci_high <= 1


def test_the_mushra_rule_excludes_whom_the_authors_did(lab, shared_data):
    ratings = shared_data / "ratings" / "codec_mushra.csv"
    excluded = {}
    for name, options in {"rule": ["--reference", "Reference"], "none": []}.items():
        lab.run("analyze", ratings, "--type", "mushra", "--out", lab.folder / name, *options)
        listeners = pd.read_csv(lab.folder / name / "listeners.csv")
        excluded[name] = set(listeners.dropna(subset="excluded")["listener"])
    assert excluded == {"rule": {"L6", "L17"}, "none": set()}
    everyone = (lab.folder / "none" / "summary.csv").read_bytes()
    assert (lab.folder / "rule" / "summary_with_excluded.csv").read_bytes() == everyone
    assert set(pd.read_csv(lab.folder / "rule" / "summary.csv")["listeners"]) == {19}
