"""How far listeners agree: each with the rest, and one half of the panel with the other."""

import numpy as np
import pandas as pd
from scipy import sparse

from evalapp.stats.by_type import PAIR, Kind
from evalapp.stats.wilcoxon import row_ranks

FEWEST_ANSWERS = 8
LOW_AGREEMENT = 0.25
"""A listener is flagged under this share of the panel's median agreement."""
_CLEAR_AGREEMENT = 0.3
_SPLITS = 200
_FEWEST_RANKED = 3


def listener_table(responses: pd.DataFrame, form: Kind) -> pd.DataFrame:
    """A row for each listener, who is excluded if all their answers are. Flags exclude nobody."""
    table = responses.groupby("listener", sort=False)["excluded"].agg(
        answers="size", excluded="min"
    )
    trials = responses[responses["check"] == ""]
    listener, values = trials["listener"], form.value(trials).astype(float)
    enough = listener.value_counts().reindex(table.index) >= FEWEST_ANSWERS
    agreement = _agreement(trials, values, form).reindex(table.index).where(enough)
    typical = agreement[table["excluded"] == ""].median()
    variety = _as_given(trials, values).groupby(listener).nunique().reindex(table.index)
    flags = {
        "constant answers": enough & (variety == 1),
        # Where systems hardly differ, nobody can agree with anybody.
        "low agreement": (agreement < LOW_AGREEMENT * typical) & (typical >= _CLEAR_AGREEMENT),
    }
    raised = np.select(list(flags.values()), list(flags), default="")
    return table.assign(flags=raised, agreement=agreement).reset_index()


def _as_given(trials: pd.DataFrame, values: pd.Series) -> pd.Series:
    """Answers as the buttons that were pressed. Always choosing one system is no fault."""
    if "answer" in trials:
        return trials["answer"]
    if "system_a" not in trials and "correct" not in trials:
        return values
    if "first_played" not in trials:
        return pd.Series(trials.index, trials.index)
    if "correct" in trials:
        return (values == 1) == (trials["first_played"] == "target")
    lead = values - 0.5 if "choice" in trials else values
    a_first = (trials["first_played"] == trials["system_a"]) | (trials["first_played"] == "a")
    return lead.where(a_first, -lead) + 0


def _agreement(trials: pd.DataFrame, values: pd.Series, form: Kind) -> pd.Series:
    """Pearson's r between each listener's answers and the other listeners' means for the same."""
    keys, listener = [trials[key] for key in form.keys], trials["listener"]
    counted = (trials["excluded"] == "").astype(float)
    panel = pd.DataFrame({"sum": values * counted, "n": counted})
    others = panel.groupby(keys).transform("sum") - panel.groupby([*keys, listener]).transform(
        "sum"
    )
    both = pd.DataFrame({"own": values, "others": others["sum"] / others["n"]}).dropna()
    # For systems heard in pairs, which is called a is arbitrary, so the centre is "no difference".
    centre = (
        both.groupby(listener).transform("mean")
        if form.no_difference is None
        else form.no_difference
    )
    own, rest = ((both - centre)[name].round(10) for name in both)
    sums = pd.DataFrame({"xy": own * rest, "xx": own**2, "yy": rest**2}).groupby(listener).sum()
    return sums["xy"] / np.sqrt(sums["xx"] * sums["yy"])


def split_half(answers: pd.DataFrame, form: Kind) -> float:
    """Spearman's ρ between two random halves' rankings of the systems: the mean of 200 splits,
    stepped up to the whole panel by Spearman–Brown."""
    values = form.value(answers).astype(float)
    if form.keys == PAIR:
        lead = values - form.no_difference
        systems, values = pd.concat([answers[key] for key in PAIR]), pd.concat([lead, -lead])
        listeners = pd.concat([answers["listener"]] * 2)
    elif form.keys == ("system",):
        systems, listeners = answers["system"], answers["listener"]
    else:
        return np.nan
    (system, ranked), (listener, panel) = (pd.factorize(c, sort=True) for c in (systems, listeners))
    if len(ranked) < _FEWEST_RANKED or len(panel) < 4:
        return np.nan
    sums, counts = (
        sparse.csr_array((cells, (listener, system))) for cells in (values, np.ones(len(values)))
    )
    halves = np.random.default_rng(0).permuted(
        np.tile(np.arange(len(panel)) % 2, (_SPLITS, 1)), axis=1
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.array([(half @ sums) / (half @ counts) for half in (halves, 1 - halves)])
        means[:, np.isnan(means).any(axis=0)] = np.nan
        ranks = np.array([row_ranks(half) for half in means])
        ranked_in_both = np.isfinite(ranks[0]).sum(axis=1)
        first, second = np.nan_to_num(ranks - (ranked_in_both[:, None] + 1) / 2)
        rho = (first * second).sum(axis=1) / np.sqrt(
            (first**2).sum(axis=1) * (second**2).sum(axis=1)
        )
    usable = rho[np.isfinite(rho) & (ranked_in_both >= _FEWEST_RANKED)]
    if not len(usable):
        return np.nan
    mean = max(float(usable.mean()), 0)
    return 2 * mean / (1 + mean)
