"""Where the variance of answers comes from: typical values, and estimates from a pilot."""

from typing import NamedTuple

import pandas as pd


class Variances(NamedTuple):
    """Of one answer. A listener's or a sentence's own level cancels when systems are compared;
    how they favour one system over another does not."""

    listener: float
    sentence: float
    listener_by_system: float
    sentence_by_system: float
    noise: float

    @classmethod
    def of_sds(cls, *sds: float) -> "Variances":
        return cls(*(sd**2 for sd in sds))


# Estimated from the Voice Conversion Challenge 2020's quality ratings.
_FIVE_POINT = Variances.of_sds(0.44, 0.15, 0.26, 0.29, 0.64)
# Assumed: the most that an answer can vary, of two choices, with a twentieth from each source.
_YES_OR_NO = Variances(0, 0, 0.0125, 0.0125, 0.225)

TYPICAL = {
    **dict.fromkeys(["mos", "similarity", "dcr"], _FIVE_POINT),
    "mushra": Variances.of_sds(10, 1.2, 8.4, 9.1, 16),  # from Stahl et al. 2024
    "ccr": Variances(0, 0, *(2 * variance for variance in _FIVE_POINT[2:])),
    "preference": Variances(*(4 * variance for variance in _YES_OR_NO)),
    "abx": _YES_OR_NO,
    "sinewave": _YES_OR_NO,
}


def estimate_variances(
    values: pd.Series, system: pd.Series, listener: pd.Series, sentence: pd.Series
) -> Variances | None:
    """By moments: how much more alike two answers are for sharing a listener or a sentence.

    None if no listener has rated one system twice, or no sentence of it has two listeners.
    """
    residual = values - values.groupby(system).transform("mean")

    def products(*shared: pd.Series) -> pd.Series:
        """The sum and the count of the products of two answers that have `shared` in common."""
        groups = residual.groupby([*shared, pd.Series(0, values.index)]).agg(["sum", "size"])
        return (groups**2).sum()

    def covariances(*within: pd.Series) -> pd.DataFrame:
        both = products(*within, listener, sentence)
        listeners, sentences = (products(*within, c) - both for c in (listener, sentence))
        neither = products(*within) - listeners - sentences - both
        return pd.DataFrame({"listener": listeners, "sentence": sentences, "neither": neither})

    def excess(sums: pd.DataFrame) -> pd.Series:
        # Taking the systems' means out lowers all products alike, by what "neither" shows.
        means = sums.loc["sum"] / sums.loc["size"].where(sums.loc["size"] > 0)
        return means - means["neither"]

    own = covariances(system)
    alike = excess(own)[["listener", "sentence"]].clip(lower=0)
    if alike.isna().any():
        return None
    shared = excess(covariances() - own)[alike.index].fillna(0).clip(0, alike)
    total = (residual**2).mean() - own.loc["sum", "neither"] / own.loc["size", "neither"]
    return Variances._make([*shared, *(alike - shared), max(total - alike.sum(), 0)])
