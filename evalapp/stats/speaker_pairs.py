"""Whether a difference between systems holds from one speaker pair to another."""

import numpy as np
import pandas as pd

from evalapp.stats.by_type import PAIR, Kind
from evalapp.stats.clustered import Floats, Spread
from evalapp.stats.comparisons import one_sample, verdicts

FEWEST_PAIRS_TESTED = 4


def across_pairs(answers: pd.DataFrame, form: Kind, comparisons: pd.DataFrame) -> pd.DataFrame:
    """With two or more pairs, who leads in each; with four or more, a t-test over the pairs."""
    known = answers[answers["pair"] != ""] if "pair" in answers else answers[:0].assign(pair="")
    if known["pair"].nunique() < 2 or comparisons.empty:
        return pd.DataFrame(columns=[*PAIR, "pairs"])
    systems = comparisons[list(PAIR)]
    differences = _by_pair(known, form, systems).round(10)
    pairs = np.isfinite(differences).sum(axis=1)
    for_a, for_b = (differences > 0).sum(axis=1), (differences < 0).sum(axis=1)
    mean, plain = one_sample(differences)
    enough = pairs >= FEWEST_PAIRS_TESTED
    plain = plain._replace(error=np.where(enough, plain.error, np.nan))
    # The pairs share listeners and sentences, whose luck moves them all together. So what the
    # pairs add to the independent variance goes on top of the main test's.
    main, independent = _main_variances(answers, form)
    error = np.sqrt(main + np.maximum(plain.error**2 - independent, 0))
    df = np.where(np.isnan(error), np.nan, np.minimum(comparisons["df"], plain.df))
    note = np.where(np.isnan(main), comparisons["note"], plain.note)
    note = np.where(enough, note, f"fewer than {FEWEST_PAIRS_TESTED} pairs, so no test")
    return systems.assign(
        pairs=pairs,
        pairs_for_a=for_a,
        pairs_for_b=for_b,
        winner_changes=(for_a > 0) & (for_b > 0),
        reverses=(mean * comparisons["difference"] < 0) & ((for_a == 0) | (for_b == 0)),
        **verdicts(mean, Spread(error, df, note)),
        plain_t=mean / plain.error,
        plain_p=plain.p(mean),
        note=note,
    )


def _by_pair(answers: pd.DataFrame, form: Kind, systems: pd.DataFrame) -> Floats:
    """(comparisons, speaker pairs), with NaN where a pair lacks either system."""
    values = form.value(answers).astype(float)
    means = values.groupby([*(answers[key] for key in form.keys), answers["pair"]]).mean().unstack()
    if form.no_difference is None:
        first, second = (means.reindex(systems[key]).to_numpy() for key in PAIR)
        return first - second
    own = means.reindex(pd.MultiIndex.from_frame(systems)).to_numpy()
    return form.lead_per_unit * (own - form.no_difference)


def _main_variances(answers: pd.DataFrame, form: Kind) -> tuple[Floats, Floats]:
    """Each comparison's listener × sentence variance, and its independent one."""
    means = form.groups(answers).means
    if form.no_difference is None:
        a, b = np.triu_indices(len(means.n), 1)
        return means.difference_spread(a, b).error ** 2, means.welch_spread(a, b).error ** 2
    scale = form.lead_per_unit**2
    return scale * means.spread().error ** 2, scale * means.plain_variance
