"""A classification tree, kept as plain arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conversion.arrays import Floats, Indices, Mask

_DEPTH = 8
_FEWEST_IN_LEAF = 50
_LEAST_SHARE_IN_LEAF = 0.02


@dataclass(frozen=True)
class Tree:
    """Each array has a row for each node. A leaf is its own child."""

    predictors: Indices
    thresholds: Floats
    children: Indices
    """(nodes, 2): for a predictor up to the threshold, and above it."""
    probabilities: Floats

    @classmethod
    def fit(cls, x: Floats, positive: Mask) -> Self:
        """From the predictors `x`, (n, d). With one class or none, it is a single leaf."""
        if positive.all() or not positive.any():
            share = np.array([float(positive.any())])
            return cls(np.zeros(1, np.intp), np.zeros(1), np.zeros((1, 2), np.intp), share)
        from sklearn.tree import (
            DecisionTreeClassifier,
        )  # slow to import, and only training needs it

        leaf = max(_FEWEST_IN_LEAF, round(_LEAST_SHARE_IN_LEAF * len(x)))
        learner = DecisionTreeClassifier(max_depth=_DEPTH, min_samples_leaf=leaf, random_state=0)
        tree = learner.fit(x, positive).tree_
        children = np.column_stack([tree.children_left, tree.children_right])
        return cls(
            np.maximum(tree.feature, 0),
            tree.threshold.copy(),
            np.where(children < 0, np.arange(len(children))[:, None], children),
            tree.value[:, 0, 1] / tree.value[:, 0].sum(axis=1),
        )

    def is_whole(self, predictors: int) -> bool:
        """Whether every path, for rows of so many `predictors`, stays within the arrays."""
        nodes = len(self.children)
        columns = self.predictors, self.thresholds, self.probabilities
        return (
            all(column.shape == (nodes,) for column in columns)
            and self.children.shape == (nodes, 2)
            and bool(np.isin(self.children, range(nodes)).all())
            and bool(np.isin(self.predictors, range(predictors)).all())
        )

    def __call__(self, x: Floats) -> Floats:
        """The probability that each row of `x` is positive."""
        rows, nodes = np.arange(len(x)), np.zeros(len(x), np.intp)
        for _ in range(_DEPTH):
            # scikit-learn chose the thresholds between single-precision values.
            above = x[rows, self.predictors[nodes]].astype(np.float32) > self.thresholds[nodes]
            nodes = self.children[nodes, above.astype(np.intp)]
        return self.probabilities[nodes]
