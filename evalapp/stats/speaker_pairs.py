"""Whether a difference between systems holds from one speaker pair to another."""

import numpy as np
import pandas as pd

from evalapp.stats.by_type import PAIR, Kind
from evalapp.stats.clustered import Spread
from evalapp.stats.comparisons import one_sample, verdicts

FEWEST_PAIRS_TESTED = 4


def across_pairs(answers: pd.DataFrame, form: Kind, comparisons: pd.DataFrame) -> pd.DataFrame:
    """With two or more pairs, who leads in each; with four or more, a t-test over the pairs."""
    known = answers[answers["pair"] != ""] if "pair" in answers else answers[:0].assign(pair="")
    if known["pair"].nunique() < 2 or comparisons.empty:
        return pd.DataFrame(columns=[*PAIR, "pairs"])
    values = form.value(known).astype(float)
    means = values.groupby([*(known[key] for key in form.keys), known["pair"]]).mean().unstack()
    systems = comparisons[list(PAIR)]
    if form.no_difference is None:
        first, second = (means.reindex(systems[key]).to_numpy() for key in PAIR)
        differences = first - second
    else:
        own = means.reindex(pd.MultiIndex.from_frame(systems)).to_numpy()
        # A share s for one system is a lead of s − (1 − s).
        differences = 2 * own - 1 if form.no_difference else own
    differences = differences.round(10)
    pairs = np.isfinite(differences).sum(axis=1)
    for_a, for_b = (differences > 0).sum(axis=1), (differences < 0).sum(axis=1)
    mean, spread = one_sample(differences)
    enough = pairs >= FEWEST_PAIRS_TESTED
    error, df = (np.where(enough, values, np.nan) for values in (spread.error, spread.df))
    spread = Spread(error, df, spread.note)
    return systems.assign(
        pairs=pairs,
        pairs_for_a=for_a,
        pairs_for_b=for_b,
        winner_changes=(for_a > 0) & (for_b > 0),
        **verdicts(mean, spread),
        note=np.where(enough, spread.note, f"fewer than {FEWEST_PAIRS_TESTED} pairs, so no test"),
    )
