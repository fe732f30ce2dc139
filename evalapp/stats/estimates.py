"""Means and proportions of groups of answers, as the columns of `summary.csv`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from evalapp.stats.analysis import ALPHA
from evalapp.stats.clustered import Floats, GroupMeans, Indices, Spread


class Groups(NamedTuple):
    """Answers in groups. `keys` has a row for each group, and `member` each answer's group."""

    keys: pd.DataFrame
    member: Indices
    values: pd.Series
    listener: pd.Series
    sentence: pd.Series
    means: GroupMeans

    @classmethod
    def of(cls, answers: pd.DataFrame, values: pd.Series, by: Sequence[str]) -> "Groups":
        grouped = answers.groupby(list(by), observed=True)
        keys = grouped.size().index.to_frame(index=False).astype(object)
        index, values = grouped.ngroup().to_numpy(np.intp), values.astype(float)
        listener, sentence = answers["listener"], answers["sentence"]
        means = GroupMeans(values.to_numpy(), index, len(keys), listener, sentence)
        return cls(keys, index, values, listener, sentence, means)

    def rescaled(self, factor: float, offset: float) -> "Groups":
        values = factor * self.values + offset
        means = GroupMeans(
            values.to_numpy(), self.member, len(self.keys), self.listener, self.sentence
        )
        return self._replace(values=values, means=means)

    def listener_means(self, *, packed: bool = False) -> Floats:
        """(groups, listeners), with NaN where a listener has no answer in a group.

        `packed` rows start with their own listeners, which keeps a sparse design small.
        """
        means = self.values.groupby([self.member, self.listener]).mean()
        if packed:
            means.index = [means.index.get_level_values(0), means.groupby(level=0).cumcount()]
        return np.asarray(means.unstack())


def mean_summary(groups: Groups) -> pd.DataFrame:
    means = groups.means
    spread, plain = means.spread(), means.plain_spread()
    return groups.keys.assign(
        n=means.n,
        listeners=means.listeners,
        sentences=means.sentences,
        mean=means.mean,
        sd=np.sqrt(means.plain_variance * means.n),
        median=groups.values.groupby(groups.member).median().to_numpy(),
        ci_low=means.mean - spread.margin,
        ci_high=means.mean + spread.margin,
        ci_plain_low=means.mean - plain.margin,
        ci_plain_high=means.mean + plain.margin,
        note=spread.note,
    )


class Proportions(NamedTuple):
    """Shares, each with the number of independent answers that would measure it as well."""

    share: Floats
    effective_n: Floats
    df: Floats
    note: Sequence[str]

    @classmethod
    def of(cls, means: GroupMeans) -> "Proportions":
        spread = means.spread()
        # Answers that all agree show no clustering, so they count in full, with the fewest df.
        agree = np.isnan(spread.error) & (means.listeners > 1)
        effective_n = np.where(agree, means.n, means.mean * (1 - means.mean) / spread.error**2)
        clusters = np.where(means.sentences > 1, means.sentences, means.listeners)
        df = np.where(agree, np.minimum(means.listeners, clusters) - 1, spread.df)
        return cls(means.mean, effective_n, df, list(np.where(agree, "", spread.note)))

    def interval(self) -> tuple[Floats, Floats]:
        """Wilson's, which stays inside 0–1."""
        weight = special.stdtrit(self.df, 1 - ALPHA / 2) ** 2 / self.effective_n
        centre = (self.share + weight / 2) / (1 + weight)
        margin = np.sqrt(weight * self.share * (1 - self.share) + weight**2 / 4) / (1 + weight)
        return np.clip(centre - margin, 0, 1), np.clip(centre + margin, 0, 1)

    def spread_under(self, chance: Floats | float) -> Spread:
        """For the score test, which rejects `chance` exactly when the interval misses it."""
        return Spread(
            np.sqrt(chance * (1 - chance) / self.effective_n), self.df, np.array(self.note)
        )


def proportion_summary(groups: Groups) -> pd.DataFrame:
    proportions = Proportions.of(groups.means)
    low, high = proportions.interval()
    return mean_summary(groups).assign(ci_low=low, ci_high=high, note=proportions.note)


def rate_summary(groups: Groups, chance: Floats) -> pd.DataFrame:
    """Of right and wrong answers, against `chance`. The plain interval is Clopper–Pearson's."""
    from scipy.stats import binomtest  # slow to import, and only some types need it

    means = groups.means
    exact = [
        binomtest(round(share * n), int(n), p)
        for share, n, p in zip(means.mean, means.n, chance, strict=True)
    ]
    low, high = np.reshape([test.proportion_ci(1 - ALPHA) for test in exact], (-1, 2)).T
    return proportion_summary(groups).assign(
        ci_plain_low=low,
        ci_plain_high=high,
        chance=chance,
        p_chance=Proportions.of(means).spread_under(chance).p(means.mean - chance),
        p_binomial=[test.pvalue for test in exact],
    )
