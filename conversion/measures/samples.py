"""θst and waveform MCD of any systems' audio for one pair of speakers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from conversion.align import MAX_ALIGNED_SECONDS
from conversion.analysis import check_files
from conversion.arrays import serial_blas
from conversion.cache import Cache
from conversion.errors import ConversionError
from conversion.measures.identity import SpeakerModels
from conversion.measures.waveform import common_band, waveform_mcd
from conversion.parallel import Progress, parallel_map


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
            models = SpeakerModels.train(
                known, cache=cache, seeds=seeds, lowest_rate=min(rates), progress=progress
            )
        except ConversionError as error:
            no_models = f"no θst, since {_on_one_line(error)}"
    band = common_band(rates)

    def measure(paths: tuple[Path, Path | None]) -> Measures:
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

    with serial_blas():
        return parallel_map(measure, files, label="Measuring", progress=progress)


def _on_one_line(error: ConversionError) -> str:
    return " ".join(str(error).split()).rstrip(".")
