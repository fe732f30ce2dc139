"""The vocoder's analysis of files, cached by their content."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from conversion.audio import file_digest, inspect_audio, read_audio
from conversion.cache import Cache, key_of
from conversion.features import Features, LabelledFeatures, Parameterisation
from conversion.labels import find_labels
from conversion.parallel import Progress, parallel_map
from conversion.speaker import F0Range, find_f0_range
from conversion.vocoder import analyse, survey_f0


@dataclass(frozen=True)
class Recording:
    """A checked audio file. Its repr leaves the path out, so cache keys follow the content."""

    path: Path = field(repr=False)
    rate: int
    seconds: float
    digest: str
    labels: Path | None = field(repr=False)
    labels_digest: str | None


Pair = tuple[Recording, Recording]
"""One sentence from the source speaker, and from the target."""


def check_files(paths: Iterable[Path], progress: Progress | None = None) -> dict[Path, Recording]:
    """Each file as a recording, or one error that lists all that cannot be used."""
    recordings = {}
    for path, info in inspect_audio(paths, progress=progress).items():
        labels = find_labels(path)
        recordings[path] = Recording(path, *info, labels, _labels_digest(labels))
    return recordings


def f0_range_of(recordings: Sequence[Recording], cache: Cache) -> F0Range:
    def survey() -> F0Range:
        return find_f0_range(parallel_map(lambda r: survey_f0(read_audio(r.path)), recordings))

    return cache.record(F0Range, key_of(list(recordings)), survey)


def features_of(
    recording: Recording, form: Parameterisation, f0_range: F0Range, cache: Cache
) -> Features:
    features = cache.record(
        Features,
        key_of(recording.digest, form, f0_range),
        lambda: analyse(read_audio(recording.path), form, f0_range),
    )
    if recording.labels:
        return LabelledFeatures(**vars(features), labels=recording.labels)
    return features


def _labels_digest(labels: Path | None) -> str | None:
    with suppress(OSError):  # reported by the reader, to the systems that need labels
        return file_digest(labels) if labels else None
    return None
