"""F0 conversion by choosing the target's contours from a codebook of syllables (4.9.2)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from conversion.arrays import Floats, Indices, Mask, bridge, require_shape
from conversion.errors import ConversionError
from conversion.features import Features
from conversion.parts import TrainingSet
from conversion.prosody.context import syllable_context
from conversion.prosody.contours import contour_of, syllable_contours
from conversion.prosody.mean_variance import LogMeanVariance
from conversion.prosody.syllables import PairedSyllables, SyllableFinder, paired_syllables
from conversion.prosody.tree import Tree

_RADIUS_PERCENTILE = 95
_LEAST_RADIUS = 0.01
_CLASS_PERCENTILES = (100 / 3, 200 / 3)
_JOIN_FRAMES = 8


@dataclass(frozen=True)
class SyllableCodebook:
    scaling: LogMeanVariance
    finder: SyllableFinder
    source_shapes: Floats
    target_shapes: Floats
    contexts: Floats
    """Those of the source's syllables."""
    radius: float
    """How far a candidate's source contour may be from the one to convert."""
    tree: Tree
    candidates: int
    averaged: int

    def __post_init__(self) -> None:
        entries, predictors = self.contexts.shape
        require_shape(self.source_shapes, entries, self.target_shapes.shape[1])
        require_shape(self.target_shapes, *self.source_shapes.shape)
        if not self.tree.is_whole(predictors):
            raise ValueError("the tree leads outside its arrays")

    @classmethod
    def fit(cls, data: TrainingSet, *, f0_candidates: int, f0_averaged: int) -> Self:
        if f0_averaged > f0_candidates:
            raise ConversionError(
                f"f0_averaged is {f0_averaged}, but there are only {f0_candidates} candidates. "
                "Lower f0_averaged, or raise f0_candidates."
            )
        entries = map(_entries, paired_syllables(data))
        sources, targets, contexts = (np.vstack(rows) for rows in zip(*entries, strict=True))
        radius, tree = _learn_selection(sources, targets, contexts, f0_candidates)
        scaling, finder = LogMeanVariance.fit(data), SyllableFinder.of(data)
        return cls(
            scaling, finder, sources, targets, contexts, radius, tree, f0_candidates, f0_averaged
        )

    def predict(self, source: Features) -> Floats:
        """Figure 4.3. A syllable with too little F0, or no candidate, is only scaled."""
        scaled = np.log(self.scaling.predict(source))
        syllables = self.finder.spans(source)
        contours = syllable_contours(source, syllables)
        contexts = syllable_context(source, syllables)
        found, shapes = self._select(contours.shapes, contexts)
        chosen = found & contours.measured
        if not chosen.any():
            return np.exp(scaled)

        # The rest of a chosen syllable leads from its new contour to its neighbour's.
        change, known = np.zeros(len(source)), np.ones(len(source), bool)
        for start, stop in syllables[chosen]:
            known[start:stop] = False
        for (start, stop), shape in zip(contours.spans[chosen], shapes[chosen], strict=True):
            own = scaled[start:stop]
            change[start:stop] = own.mean() + contour_of(shape, len(own)) - own
            known[start:stop] = True
        log_f0 = scaled + bridge(change[:, None], known)[:, 0]
        return np.exp(_smooth_joins(log_f0, contours.spans[chosen].ravel(), source.voiced))

    def _select(self, shapes: Floats, contexts: Floats) -> tuple[Mask, Floats]:
        """Which syllables have a candidate, and the target's shape for those."""
        if not len(self.source_shapes):
            return np.zeros(len(shapes), bool), shapes
        distances, entries = _nearest(self.source_shapes, shapes, self.candidates)
        near = distances <= self.radius
        chances = self.tree(_differences(contexts, self.contexts[entries])).reshape(near.shape)
        # A stable sort leaves the nearer contour first among those in one leaf.
        best = np.argsort(np.where(near, -chances, 1), kind="stable")[:, : self.averaged]
        used = np.take_along_axis(near, best, 1)[..., None]
        targets = self.target_shapes[np.take_along_axis(entries, best, 1)]
        return near[:, 0], (used * targets).sum(axis=1) / np.maximum(used.sum(axis=1), 1)


def _entries(pair: PairedSyllables) -> tuple[Floats, Floats, Floats]:
    source = syllable_contours(pair.sentence.source, pair.source)
    target = syllable_contours(pair.sentence.target, pair.target)
    kept = pair.aligned & source.measured & target.measured
    contexts = syllable_context(pair.sentence.source, pair.source)
    return source.shapes[kept], target.shapes[kept], contexts[kept]


def _learn_selection(
    sources: Floats, targets: Floats, contexts: Floats, candidates: int
) -> tuple[float, Tree]:
    """The radius of pre-selection, and a tree that tells an entry's good substitutes from bad.

    The third of its candidates with the closest target contours are possibly optimal, the
    farthest third are non-optimal, and the neutral rest are left out.
    """
    if len(sources) < 2:
        return _LEAST_RADIUS, Tree.fit(contexts[:0], np.zeros(0, bool))
    distances, entries = _nearest(sources, sources, candidates + 1)
    others = entries[:, 1:]
    errors = np.linalg.norm(targets[others] - targets[:, None], axis=2)
    low, high = np.percentile(errors, _CLASS_PERCENTILES, axis=1, keepdims=True)
    good, bad = (errors < low).ravel(), (errors > high).ravel()
    tree = Tree.fit(_differences(contexts, contexts[others])[good | bad], good[good | bad])
    return max(float(np.percentile(distances[:, -1], _RADIUS_PERCENTILE)), _LEAST_RADIUS), tree


def _nearest(codebook: Floats, shapes: Floats, count: int) -> tuple[Floats, Indices]:
    """Distances and entries, both (shapes, up to `count`), the nearest first."""
    return KDTree(codebook).query(shapes, range(1, min(count, len(codebook)) + 1))


def _differences(contexts: Floats, candidates: Floats) -> Floats:
    """The tree's predictors, with a row for each candidate of each syllable."""
    return np.abs(candidates - contexts[:, None]).reshape(-1, contexts.shape[1])


def _smooth_joins(log_f0: Floats, joins: Indices, voiced: Mask) -> Floats:
    """Fade to a smoothed contour around each join that the voice runs through."""
    continuous = np.r_[False, voiced[:-1] & voiced[1:], False]
    marks = np.zeros(len(log_f0))
    marks[joins[continuous[joins]]] = 1
    fade = np.convolve(marks, 2 * np.hanning(2 * _JOIN_FRAMES + 1))[_JOIN_FRAMES:-_JOIN_FRAMES]
    return log_f0 + np.minimum(fade, 1) * (gaussian_filter1d(log_f0, _JOIN_FRAMES / 2) - log_f0)
