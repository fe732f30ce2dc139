"""Which of a grid's speakers each converted sentence sounds like (6.5.3)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from conversion.arrays import Floats, serial_blas
from conversion.batch import vocode
from conversion.cache import Cache, key_of
from conversion.grid import Grid
from conversion.measures.identity import SpeakerModels
from conversion.parallel import Progress, parallel_map


@dataclass(frozen=True)
class Likelihoods:
    by_speaker: Floats
    """(sentences, speakers): the mean log-likelihood per frame."""


def vocode_sources(
    grid: Grid, *, cache: Path, progress: Progress | None = None
) -> dict[tuple[int, str], list[Path]]:
    """The unconverted test sentences, through the vocoder, by training size and source."""
    return {
        (size, source): vocode(
            [recording.path for recording in grid.test[source]],
            [recording.path for recording in grid.train[source][:size]],
            rate=next(iter(grid.by_form)).rate,
            cache=cache,
            progress=progress,
        )
        for size, source in product(grid.sizes, dict.fromkeys(pair[0] for pair in grid.pairs))
    }


def identify(
    grid: Grid, audio: Sequence[Sequence[Path]], *, cache: Path, progress: Progress | None = None
) -> list[Mapping[str, Floats]]:
    """For each list of WAV files in the cache, their log-likelihoods by speaker.

    Every size is judged by the same models, which know only the training sentences.
    """
    models = SpeakerModels.train(
        {name: [recording.path for recording in own] for name, own in grid.train.items()},
        cache=cache,
        progress=progress,
    )
    models_key = key_of([list(own) for own in grid.train.values()])

    def measure(paths: Sequence[Path]) -> Mapping[str, Floats]:
        def make() -> Likelihoods:
            fits = map(models.log_likelihoods, paths)
            return Likelihoods(np.array([[fit[name] for name in grid.train] for fit in fits]))

        key = key_of(models_key, [path.name for path in paths])
        table = Cache(cache).record(Likelihoods, key, make).by_speaker
        return dict(zip(grid.train, table.T, strict=True))

    lists = list(dict.fromkeys(map(tuple, audio)))
    with serial_blas():
        found = parallel_map(measure, lists, label="Identifying speakers", progress=progress)
    by_list = dict(zip(lists, found, strict=True))
    return [by_list[tuple(paths)] for paths in audio]
