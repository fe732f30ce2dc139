"""θst and waveform MCD of any systems' audio for one pair of speakers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from conversion.align import MAX_ALIGNED_SECONDS
from conversion.analysis import check_files
from conversion.cache import Cache
from conversion.errors import ConversionError
from conversion.executors import InTurn, Threads, executor, inner_progress
from conversion.measures.identity import SpeakerModels
from conversion.measures.mfcc import RATE
from conversion.measures.waveform import common_band, waveform_mcd
from conversion.parallel import Job, Progress, Result


class Measures(NamedTuple):
    """Of one file. `note` says why any is None."""

    mcd: float | None = None
    theta_st: float | None = None
    identified: str | None = None
    """The speaker whose model fits best."""
    note: str = ""


def measure_pair(
    source: str,
    target: str,
    files: Sequence[tuple[Path, Path | None]],
    training: Mapping[str, Sequence[Path]],
    *,
    rates: Sequence[int],
    cache: Path | None,
    seeds: int = 1,
    progress: Progress | None = None,
) -> list[Measures]:
    """Each of `files` is a system's audio, and the target's recording of it if there is one.

    `training` has the files for each speaker's model, and `rates` those of all the audio that is
    to be compared, in any pair. A file that cannot be measured gets a note, not an error.
    """
    models, no_models = None, ""
    if lacking := [name for name in (source, target) if not training.get(name)]:
        no_models = f"no θst, since '{lacking[0]}' has no other sentence to train a speaker model"
    else:
        known = {name: paths for name, paths in training.items() if paths}
        try:
            models = train_speaker_models(
                known, cache=cache, seeds=seeds, lowest_rate=min(rates), progress=progress
            )
        except ConversionError as error:
            no_models = f"no θst, since {_on_one_line(error)}"
    band = common_band(rates)

    measure = partial(_measure, source, target, models, no_models, band, cache)
    # The files of one sentence stay together, or each would analyse the target's recording.
    sentences: dict[Path, list[tuple[Path, Path | None]]] = {}
    for path, reference in files:
        sentences.setdefault(reference or path, []).append((path, reference))
    jobs = list(sentences.values())
    measured = executor(Threads).map(
        partial(_each, measure), jobs, label="Measuring", progress=progress
    )
    found = dict(zip(chain(*jobs), chain(*measured), strict=True))
    return [found[paths] for paths in files]


def train_speaker_models(
    files: Mapping[str, Sequence[Path]],
    *,
    cache: Path | None,
    seeds: int = 1,
    lowest_rate: int = RATE,
    progress: Progress | None = None,
) -> SpeakerModels:
    """`SpeakerModels.train`, in a job for each speaker where that gives the same models."""
    pool, groups = executor(InTurn), [files]
    if pool.width() > 1:
        recordings = check_files(chain(*files.values()))
        # A job's lowest rate sets the band of all its models.
        if len({min(recordings[path].rate for path in own) for own in files.values()}) == 1:
            groups = [{name: own} for name, own in files.items()]
    train = partial(
        SpeakerModels.train,
        cache=cache,
        seeds=seeds,
        lowest_rate=lowest_rate,
        progress=inner_progress(pool, progress),
    )
    parts = pool.map(train, groups, label="Training speaker models", progress=progress)
    models = {name: own for part in parts for name, own in part.models.items()}
    return SpeakerModels(models, parts[0].lowest_rate)


def _each(function: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    return [function(job) for job in jobs]


def _measure(
    source: str,
    target: str,
    models: SpeakerModels | None,
    no_models: str,
    band: float,
    cache: Path | None,
    paths: tuple[Path, Path | None],
) -> Measures:
    path, reference = paths
    found, notes = Measures(), [no_models]
    try:
        if models:
            fits = models.log_likelihoods(path)
            best = max(fits, key=fits.__getitem__)
            found = Measures(theta_st=fits[target] - fits[source], identified=best)
        both = list(check_files([path, reference]).values()) if reference else []
        if not both:
            notes.append("no MCD, since the target lacks the sentence")
        elif any(recording.seconds > MAX_ALIGNED_SECONDS for recording in both):
            notes.append(f"no MCD, since audio over {MAX_ALIGNED_SECONDS} s cannot be aligned")
        else:
            found = found._replace(mcd=waveform_mcd(both[0], both[-1], band, Cache(cache)))
    except ConversionError as error:
        notes.append(_on_one_line(error))
    return found._replace(note="; ".join(filter(None, notes)))


def _on_one_line(error: ConversionError) -> str:
    return " ".join(str(error).split()).rstrip(".")
