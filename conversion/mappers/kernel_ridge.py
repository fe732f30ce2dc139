"""Ridge regression on a Laplacian kernel of each frame and its context, beside linear terms.

A first, linear regression shapes the kernel's metric, so that frames count as near when they lead
to similar targets. Its residuals also turn down the frames that were badly aligned.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np

from conversion.arrays import Floats, squared_distances
from conversion.features import NEUTRAL_F0_HZ, Features
from conversion.mappers.copied import voicing_in_speech
from conversion.parallel import parallel_map, worker_count
from conversion.parts import AlignedSentence, TrainingSet

# Gaussian windows on either side of a frame: distance and width in frames, and weight.
_CONTEXT = ((3, 1.5, 0.5), (8, 3.0, 0.4), (16, 5.0, 0.25))
# These bring the other predictors to the scale of the mel-cepstrum.
_PER_LEVEL_DB, _PER_VOICING, _PER_APERIODICITY_DB = 0.05, 0.5, 0.03
_QUIETEST_DB = -40.0
_SPREAD_EXPONENT = 0.3
_LINEAR_RIDGE_PER_FRAME = 0.01
_EXCITATION_CENTRES = 300
# Neighbouring frames are nearly alike, so every second one tells as much.
_STRIDE = 2
_BLOCK_ROWS = 1024
_TINY = 1e-4


class _Rows(NamedTuple):
    """Source frames' predictors, the mean of each one's target frames, and their number."""

    x: Floats
    y: Floats
    weights: Floats


@dataclass(frozen=True)
class Laplacian:
    metric: Floats
    """(predictors, predictors): distances are measured after this map."""
    centres: Floats

    def __call__(self, x: Floats) -> Floats:
        """The regression's terms for centred predictors: the kernel, `x` itself, and 1."""
        x = x.astype(np.float32)
        return np.hstack([self.kernel(x @ self.metric), x, np.ones((len(x), 1), np.float32)])

    def kernel(self, mapped: Floats) -> Floats:
        distances = squared_distances(mapped, self.centres)
        return np.exp(-np.sqrt(distances, out=distances), out=distances)


@dataclass(frozen=True)
class Regression:
    scale: Floats
    mean: Floats
    terms: Laplacian
    weights: Floats

    @classmethod
    def learn(
        cls,
        sentences: Sequence[AlignedSentence],
        responses: Callable[[Features], Floats],
        centres: int,
        ridge: float = 1.0,
    ) -> Self:
        """From the source's frames to the target's `responses`."""
        spread = np.vstack([s.source.mcep[s.source_frames] for s in sentences]).std(axis=0) + _TINY
        scale = spread**_SPREAD_EXPONENT
        scale *= np.linalg.norm(spread) / np.linalg.norm(spread * scale)
        rows = parallel_map(lambda s: _rows(s, scale, responses(s.target)), sentences)
        x, y, counts = (np.concatenate(values) for values in zip(*rows, strict=True))
        mean, mean_y = x.mean(axis=0), y.mean(axis=0)
        x -= mean
        y -= mean_y

        linear_ridge = _LINEAR_RIDGE_PER_FRAME * len(x)
        linear = np.linalg.solve(x.T @ x + linear_ridge * np.eye(len(mean)), x.T @ y)
        terms = _laplacian(x, linear, centres)
        # One step of reweighting towards the least mean distance, which is what MCD measures.
        distances = np.linalg.norm(x @ linear - y, axis=1)
        weights = counts / np.maximum(distances, distances.mean() / 4 + _TINY)

        penalty = np.diag(np.r_[np.full(len(terms.centres), _TINY), [linear_ridge] * len(mean), 0])
        penalty[: len(terms.centres), : len(terms.centres)] += terms.kernel(terms.centres)
        solution = _ridge(terms, _Rows(x, y, weights / weights.mean()), ridge * penalty)
        solution[-1] += mean_y
        return cls(scale, mean, terms, solution.astype(np.float32))

    def predict(self, source: Features) -> Floats:
        x = _predictors(source, self.scale) - self.mean
        blocks = np.split(x, range(_BLOCK_ROWS, len(x), _BLOCK_ROWS))
        return np.vstack([self.terms(block) @ self.weights for block in blocks], dtype=np.float64)


class SpectrumRidge(Regression):
    @classmethod
    def fit(cls, data: TrainingSet, *, centres: int, ridge: float) -> Self:
        # Voicing is a predictor, so the pairs where it differs are worth learning from too.
        return cls.learn(data.sentences, lambda target: target.mcep, centres, ridge)


class AperiodicityRidge(Regression):
    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        return cls.learn(data.voiced_targets(), lambda u: u.aperiodicity_db, _EXCITATION_CENTRES)


@dataclass(frozen=True)
class VoicingRidge:
    regression: Regression
    silence_db: float

    @classmethod
    def fit(cls, data: TrainingSet) -> Self:
        learnt = Regression.learn(
            data.sentences, lambda u: u.voiced[:, None].astype(float), _EXCITATION_CENTRES
        )
        return cls(learnt, data.source_silence_db)

    def predict(self, source: Features) -> Floats:
        return voicing_in_speech(self.regression.predict(source), source, self.silence_db)


def _predictors(source: Features, scale: Floats) -> Floats:
    frame = np.column_stack(
        [
            source.mcep * scale,
            np.maximum(source.level_db, _QUIETEST_DB) * _PER_LEVEL_DB,
            source.voiced * _PER_VOICING,
            source.aperiodicity_db.mean(axis=1) * _PER_APERIODICITY_DB,
            np.log(source.unbroken_f0_hz(NEUTRAL_F0_HZ)),
        ]
    )
    windows = _windows()
    reach = windows.shape[1] // 2
    padded = np.pad(frame, ((reach, reach), (0, 0)), mode="edge")
    around = np.lib.stride_tricks.sliding_window_view(padded, windows.shape[1], axis=0)
    return (windows @ around.mT).reshape(len(frame), -1)


@cache
def _windows() -> Floats:
    """(windows, offsets): the frame itself, and then each average of its context."""
    reach = max(distance + round(3 * width) for distance, width, _ in _CONTEXT)
    offsets = np.arange(-reach, reach + 1)
    windows = [(offsets == 0).astype(float)]
    for distance, width, weight in _CONTEXT:
        for centre in (-distance, distance):
            window = np.exp(-(((offsets - centre) / width) ** 2) / 2)
            windows.append(weight * window / window.sum())
    return np.array(windows)


def _rows(sentence: AlignedSentence, scale: Floats, responses: Floats) -> _Rows:
    frames, starts, counts = np.unique(
        sentence.source_frames, return_index=True, return_counts=True
    )
    sums = np.add.reduceat(responses[sentence.target_frames], starts)
    x = _predictors(sentence.source, scale)[frames[::_STRIDE]]
    return _Rows(x, (sums / counts[:, None])[::_STRIDE], counts[::_STRIDE].astype(float))


def _laplacian(x: Floats, linear: Floats, centres: int) -> Laplacian:
    """Squared distances between the predictors and between their linear conversions count alike."""
    squared = np.eye(len(linear)) / (x.var(axis=0).sum() + _TINY)
    squared += linear @ linear.T / ((x @ linear).var(axis=0).sum() + _TINY)
    # Single precision halves the time, and its error is far below the penalty.
    metric: Any = np.linalg.cholesky(squared).astype(np.float32)
    chosen = np.linspace(0, len(x) - 1, min(centres, len(x))).astype(np.intp)
    return Laplacian(metric, x[chosen].astype(np.float32) @ metric)


def _ridge(terms: Laplacian, rows: _Rows, penalty: Floats) -> Floats:
    def products(start: int) -> tuple[Floats, Floats]:
        x, y, weights = (values[start : start + _BLOCK_ROWS] for values in rows)
        root = np.sqrt(weights[:, None], dtype=np.float32)
        weighted = terms(x) * root
        return weighted.T @ weighted, weighted.T @ (y * root).astype(np.float32)

    xx, xy = penalty.copy(), np.zeros((len(penalty), rows.y.shape[1]))
    starts, at_once = range(0, len(rows.x), _BLOCK_ROWS), worker_count()
    # A few blocks at a time bound the memory, and are summed in one order whatever their number.
    for first in range(0, len(starts), at_once):
        for block_xx, block_xy in parallel_map(products, starts[first : first + at_once]):
            xx += block_xx
            xy += block_xy
    solution: Any = np.linalg.solve(xx, xy)
    return solution
