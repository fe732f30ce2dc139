"""Simulated panels with a known truth, for the coverage tests and `benchmarks/coverage.py`."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import norm

from evalapp.stats.clustered import GroupMeans
from evalapp.stats.comparisons import verdicts
from evalapp.stats.estimates import Proportions

DESIGNS = [(10, 8, 8), (30, 20, 7), (100, 8, 8), (120, 80, 7)]
"""Listeners, sentences, and each listener's ratings of a system."""
NOISE_SD = 0.7


class Model(NamedTuple):
    """Standard deviations, in points. `shared` is the share of the listeners' and sentences'
    variance that all systems have in common, and that cancels in a difference."""

    listener_sd: float = 0.5
    sentence_sd: float = 0.3
    shared: float = 0

    @property
    def total_sd(self):
        return np.sqrt(self.listener_sd**2 + self.sentence_sd**2 + NOISE_SD**2)


def panel(rng, design, means, model, answer):
    listeners, sentences, each = design
    count = len(means)
    listener = np.repeat(np.arange(listeners), each)
    sentence = np.arange(listeners * each) % sentences

    def effects(size, sd):
        own, common = rng.normal(0, sd, (count, size)), rng.normal(0, sd, size)
        return np.sqrt(1 - model.shared) * own + np.sqrt(model.shared) * common

    opinion = np.c_[means] + rng.normal(0, NOISE_SD, (count, len(listener)))
    opinion += effects(listeners, model.listener_sd)[:, listener]
    opinion += effects(sentences, model.sentence_sd)[:, sentence]
    listener, sentence = (pd.Series(np.tile(ids, count)) for ids in (listener, sentence))
    system = np.repeat(np.arange(count), listeners * each)
    return GroupMeans(answer(opinion.ravel()), system, count, listener, sentence)


def score(opinion):
    return opinion.round().clip(1, 5)


def true_mos(mean, model):
    return 1 + norm.sf([1.5, 2.5, 3.5, 4.5], mean, model.total_sd).sum()


def mean_and_difference(rng, design, model):
    """Whether the mean's interval, its plain one, and the difference's hold the truth."""
    means = panel(rng, design, [3.2, 2.9], model, score)
    first, second = means.mean - [true_mos(3.2, model), true_mos(2.9, model)]
    return (
        abs(first) <= means.spread().margin[0],
        abs(first) <= means.plain_spread().margin[0],
        abs(first - second) <= means.difference_spread(*np.triu_indices(2, 1)).margin[0],
    )


def proportion(rng, design, model, rate):
    means = panel(rng, design, [norm.ppf(rate) * model.total_sd], model, lambda o: 1.0 * (o > 0))
    [low], [high] = Proportions.of(means).interval()
    return low <= rate <= high


def false_finding(rng, design, model, systems):
    """Whether any comparison among equally good systems is called significant."""
    means = panel(rng, design, [3.0] * systems, model, score)
    a, b = np.triu_indices(systems, 1)
    found = verdicts(means.mean[a] - means.mean[b], means.difference_spread(a, b))
    return bool(found["significant"].any())
