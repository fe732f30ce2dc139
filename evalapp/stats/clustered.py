"""The listener × sentence variance of a mean, or of a difference of means.

Answers by one listener, or to one sentence, are not independent. Each answer contributes its
residual over its group's count to the group's mean. Summing those by listener and by sentence
gives two cluster-robust variances, and whatever each adds to the independent variance is added.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, special

from evalapp.stats.analysis import ALPHA

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]

# Rounding leaves this much variance in answers that are all the same.
NO_VARIANCE = 1e-20
# From few clusters a variance can come out far too small, and Satterthwaite's degrees of freedom
# then too large as well. So they are also worked out as if either excess were this much larger.
_DOUBT = 4


class Spread(NamedTuple):
    """A standard error and its degrees of freedom for each estimate, or NaN and the reason."""

    error: Floats
    df: Floats
    note: NDArray[np.str_]

    @property
    def margin(self) -> Floats:
        """Half the width of the confidence interval."""
        return np.asarray(special.stdtrit(self.df, 1 - ALPHA / 2) * self.error)

    def p(self, estimate: Floats) -> Floats:
        """Two-sided, against zero."""
        return np.asarray(2 * special.stdtr(self.df, -np.abs(estimate / self.error)))


class _Clusters:
    """Each group's sum in each cluster, and the clusters in which it has answers."""

    def __init__(self, group: Indices, groups: int, labels: pd.Series, share: Floats) -> None:
        cluster, names = pd.factorize(labels)
        shape = groups, len(names)
        self._sums = sparse.csr_array((share, (group, cluster)), shape=shape)
        self._present = sparse.csr_array(
            (np.ones(len(group)), (group, cluster)), shape=shape
        ).sign()
        self._squares: Floats = (self._sums**2).sum(axis=1)
        self.counts: Floats = self._present.sum(axis=1)

    def of_means(self) -> tuple[Floats, Floats]:
        return self._squares, self.counts

    def of_differences(self, a: Indices, b: Indices) -> tuple[Floats, Floats]:
        products, shared = ((rows @ rows.T).toarray()[a, b] for rows in (self._sums, self._present))
        squares = self._squares[a] + self._squares[b] - 2 * products
        return squares, self.counts[a] + self.counts[b] - shared


class GroupMeans:
    """The means of `values` in groups 0…`groups` − 1. A group may be empty."""

    def __init__(
        self, values: Floats, group: Indices, groups: int, listener: pd.Series, sentence: pd.Series
    ) -> None:
        self.n = np.bincount(group, minlength=groups)
        with np.errstate(invalid="ignore", divide="ignore"):
            self.mean: Floats = np.bincount(group, values, groups) / self.n
            share = (values - self.mean[group]) / self.n[group]
            squares = np.bincount(group, share**2, groups)
            self.plain_variance = np.where(self.n > 1, squares * self.n / (self.n - 1), np.nan)
        self._by_listener = _Clusters(group, groups, listener, share)
        self._by_sentence = _Clusters(group, groups, sentence, share)
        self.listeners = self._by_listener.counts.astype(int)
        self.sentences = self._by_sentence.counts.astype(int)

    def plain_spread(self) -> Spread:
        """Student's, which takes the answers as independent."""
        return Spread(np.sqrt(self.plain_variance), self.n - 1.0, np.full(len(self.n), ""))

    def spread(self) -> Spread:
        return _combine(
            self.plain_variance,
            self.n - 1.0,
            self._by_listener.of_means(),
            self._by_sentence.of_means(),
            self.listeners,
        )

    def welch_spread(self, a: Indices, b: Indices) -> Spread:
        """Of `mean[a] - mean[b]`, taking the answers as independent."""
        first, second = self.plain_variance[a], self.plain_variance[b]
        variance = np.where(first + second > NO_VARIANCE, first + second, np.nan)
        df = variance**2 / (first**2 / (self.n[a] - 1) + second**2 / (self.n[b] - 1))
        return Spread(np.sqrt(variance), df, np.full(len(a), ""))

    def difference_spread(self, a: Indices, b: Indices) -> Spread:
        """Of `mean[a] - mean[b]`. What a shared listener or sentence adds to both cancels."""
        return _combine(
            self.plain_variance[a] + self.plain_variance[b],
            self.n[a] + self.n[b] - 2.0,
            self._by_listener.of_differences(a, b),
            self._by_sentence.of_differences(a, b),
            np.minimum(self.listeners[a], self.listeners[b]),
        )


def combined_variance(
    independent: Floats,
    independent_df: Floats | float,
    by_listener: tuple[Floats, Floats],
    by_sentence: tuple[Floats, Floats],
) -> tuple[Floats, Floats]:
    """v0 + max(vL − v0, 0) + max(vS − v0, 0), and its degrees of freedom.

    `by_listener` and `by_sentence` are each a variance and its count of clusters.
    """
    counts = np.array([by_listener[1], by_sentence[1]])
    excess = np.array([by_listener[0], by_sentence[0]]) - independent
    adds = (counts > 1) & (excess > 0)
    excess = np.where(adds, excess, 0)

    def satterthwaite(added: Floats) -> Floats:
        clustered = np.where(adds, (independent + added) ** 2 / (counts - 1), 0).sum(axis=0)
        rest = ((1 - adds.sum(axis=0)) * independent) ** 2 / independent_df
        return (independent + added.sum(axis=0)) ** 2 / (clustered + rest)

    doubts = [[1, 1], [_DOUBT, 1], [1, _DOUBT]]
    df = np.min([satterthwaite(excess * np.c_[doubt]) for doubt in doubts], axis=0)
    listeners, sentences = counts
    floor = np.where(sentences > 1, np.minimum(listeners, sentences), listeners) - 1
    return independent + excess.sum(axis=0), np.maximum(df, floor)


def _combine(
    independent: Floats,
    independent_df: Floats,
    by_listener: tuple[Floats, Floats],
    by_sentence: tuple[Floats, Floats],
    fewest_listeners: NDArray[np.int_],
) -> Spread:
    """`by_listener` and `by_sentence` are sums of squared cluster sums, and counts of clusters."""
    with np.errstate(invalid="ignore", divide="ignore"):
        clustered = [(squares * n / (n - 1), n) for squares, n in (by_listener, by_sentence)]
        variance, df = combined_variance(independent, independent_df, *clustered)
    sentences = by_sentence[1]
    lacks = {
        "no answers": fewest_listeners == 0,
        "one listener, so no interval": fewest_listeners == 1,
        "the answers do not vary, so no interval": variance < NO_VARIANCE,
    }
    empty = np.any(list(lacks.values()), axis=0)
    notes = lacks | {"one sentence, so clustered by listener only": sentences == 1}
    return Spread(
        np.sqrt(np.where(empty, np.nan, variance)),
        np.where(empty, np.nan, df),
        np.select(list(notes.values()), list(notes), default=""),
    )
