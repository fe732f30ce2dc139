"""A study's objective measures, analysed, and set against its listening scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from evalapp.stats.objective import compare_across_pairs, compare_systems, summarise

HEADLINES = ("theta_st", "mcd")
FEWEST_CORRELATED = 5

_SPLITS = ("pair_type", "direction", "pair")


@dataclass(frozen=True)
class Measured:
    """Each table but the first two has a `measure` column."""

    samples: pd.DataFrame
    """`system, pair, sentence, pair_type, direction`, the measures, `identified` and `note`."""
    identification: pd.DataFrame
    """`split, value, system, n, source_or_target, all_speakers`: shares taken for the target."""
    summary: pd.DataFrame
    breakdown: pd.DataFrame
    """The summary's columns for each `value` of each `split`."""
    comparisons: pd.DataFrame
    across_pairs: pd.DataFrame
    correlations: pd.DataFrame
    """With each `test`'s scores, over the systems."""

    def means(self, measure: str) -> pd.DataFrame:
        """The summary's rows, by system."""
        return self.summary[self.summary["measure"] == measure].set_index("system")

    def tables(self) -> dict[str, pd.DataFrame]:
        """By the stems of their files. The first is there even when empty."""
        further = {f"objective_{name}": table for name, table in list(vars(self).items())[1:]}
        return {"objective": self.samples} | {k: t for k, t in further.items() if len(t)}


def analyse_measures(samples: pd.DataFrame, scores: Mapping[str, pd.Series]) -> Measured:
    """`scores` has each test's figure for each system."""
    parts = [(by, value, rows) for by in _SPLITS for value, rows in samples.groupby(by) if value]
    summary = _summary(samples)
    compared = {measure: _compared(samples, summary, measure) for measure in HEADLINES}
    across = {m: compare_across_pairs(rows, m) for m, rows in compared.items()}
    return Measured(
        samples,
        _by_split([("all", "all", samples), *parts], _identification),
        summary,
        _by_split(parts or [("", "", samples[:0])], _summary),
        _by_measure({m: compare_systems(rows, m) for m, rows in compared.items()}),
        _by_measure({measure: table[table["pairs"] > 1] for measure, table in across.items()}),
        _correlations(summary, scores),
    )


def comparable(means: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Without the target's own recordings, whose MCD of 0 is no measurement."""
    return means[means["mean"] > 0] if measure == "mcd" else means


def _compared(samples: pd.DataFrame, summary: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A foregone comparison would only make Holm's correction stricter for the others."""
    means = comparable(summary[summary["measure"] == measure], measure)
    return samples[samples["system"].isin(means["system"])]


def _summary(samples: pd.DataFrame) -> pd.DataFrame:
    table = _by_measure({m: summarise(samples, m) for m in (*HEADLINES, "feature_mcd")})
    return table[table["n"] > 0]


def _identification(samples: pd.DataFrame) -> pd.DataFrame:
    known = samples.dropna(subset="theta_st")
    targets = [pair.partition(":")[2] for pair in known["pair"]]
    hits = known.assign(two=known["theta_st"] > 0, every=known["identified"] == targets)
    columns = {"source_or_target": ("two", "mean"), "all_speakers": ("every", "mean")}
    return hits.groupby("system", sort=False).agg(n=("two", "size"), **columns).reset_index()


def _by_measure(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["measure"]).reset_index("measure").reset_index(drop=True)


def _by_split(
    parts: Sequence[tuple[str, str, pd.DataFrame]], analyse: Callable[[pd.DataFrame], pd.DataFrame]
) -> pd.DataFrame:
    names = ["split", "value"]
    tables = {(split, value): analyse(rows) for split, value, rows in parts}
    return pd.concat(tables, names=names).reset_index(names).reset_index(drop=True)


def _correlations(summary: pd.DataFrame, scores: Mapping[str, pd.Series]) -> pd.DataFrame:
    rows = []
    for (test, score), measure in product(scores.items(), HEADLINES):
        means = comparable(summary[summary["measure"] == measure], measure).set_index("system")
        both = pd.DataFrame({"measure": means["mean"], "score": score}).dropna()
        if len(both) >= FEWEST_CORRELATED and (both.nunique() > 1).all():
            r, rho = (table.corr().iat[0, 1] for table in (both, both.rank()))
            p = special.betainc(len(both) / 2 - 1, 0.5, np.maximum(1 - r**2, 0))
            rows.append((test, measure, len(both), r, p, rho))
    names = ["test", "measure", "systems", "pearson_r", "pearson_p", "spearman_rho"]
    return pd.DataFrame(rows, columns=names)
