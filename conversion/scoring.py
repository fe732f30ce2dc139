"""Every objective measure for a folder of converted speech, whatever made it."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from conversion.analysis import Recording, check_files
from conversion.arrays import serial_blas
from conversion.cache import Cache
from conversion.corpus import find_sentences, shared_sentences
from conversion.errors import ConversionError, ConversionWarning, listing
from conversion.measures.linear_prediction import performance_index
from conversion.measures.recordings import ERRORS, Errors, errors_of
from conversion.measures.samples import Measures, measure_pair
from conversion.measures.waveform import FORM, common_band
from conversion.parallel import Progress
from conversion.training import check_alignable, warn_of_mismatch

MEASURES = (
    *("mcd", "theta_st", "identified_as_target", *ERRORS),
    *("performance_index", "source_mcd", "source_theta_st"),
)
MODEL_SENTENCES = 20
"""As in the thesis, and in a study by default."""

_Folder = Mapping[str, Path]


class Scores(NamedTuple):
    sentences: dict[str, dict[str, float]]
    """The `MEASURES` of each converted sentence, with NaN for those that cannot be had."""
    notes: list[str]
    """Why any are missing, and what else limits them."""

    def mean(self, measure: str) -> float:
        """Over the sentences that have the measure, or NaN if none does."""
        values = np.array([row[measure] for row in self.sentences.values()])
        return float(np.nanmean(values)) if np.isfinite(values).any() else np.nan


def score(
    converted: str | Path,
    target: str | Path,
    source: str | Path | None = None,
    *,
    seeds: int = 1,
    cache: str | Path | None = None,
    progress: Progress | None = None,
) -> Scores:
    """Measure each file in `converted` against the `target`'s recording of that sentence.

    θst and the performance index need the `source`'s recordings too. The speaker models train on
    the first 20 with no converted counterpart, once for each of the `seeds`.
    """
    outputs, speakers = _find(Path(converted), Path(target), Path(source) if source else None)
    training = {
        role: [path for sentence, path in own.items() if sentence not in outputs][:MODEL_SENTENCES]
        for role, own in speakers.items()
        if source
    }
    targets, sources = (
        {s: path for s, path in speakers.get(role, {}).items() if s in outputs}
        for role in ("target", "source")
    )
    tested = [path for own in (outputs, targets, sources) for path in own.values()]
    recordings = check_files([*tested, *(p for own in training.values() for p in own)], progress)
    check_alignable(recordings[path] for path in tested)
    for role, own in ("target", targets), ("source", sources):
        _warn_of_copies(outputs, own, role, recordings)
    rates = sorted({recordings[path].rate for path in tested})
    band = common_band(rates)

    def measure(files: _Folder, folder: Path) -> tuple[dict[str, Measures], dict[str, Errors]]:
        jobs = [(path, targets.get(sentence)) for sentence, path in files.items()]
        found = measure_pair(
            "source", "target", jobs, training, rates=rates, cache=folder, seeds=seeds,
            progress=progress,
        )  # fmt: skip
        shared = shared_sentences(files, targets)
        pairs = [(recordings[files[s]], recordings[targets[s]]) for s in shared]
        errors = errors_of(pairs, band, Cache(folder), progress)
        return dict(zip(files, found, strict=True)), dict(zip(shared, errors, strict=True))

    with TemporaryDirectory() as scratch, serial_blas():
        after, errors = measure(outputs, Path(cache or scratch))
        before, source_errors = measure(sources, Path(cache or scratch))
    for sentence in (sentence for sentence in errors if errors[sentence].mismatched):
        pair = recordings[outputs[sentence]], recordings[targets[sentence]]
        warn_of_mismatch(pair, "Their distortion means little.")
    rows = {s: _row(after[s], errors.get(s), before.get(s), source_errors.get(s)) for s in outputs}
    return Scores(rows, _notes(training, rates))


def _find(converted: Path, target: Path, source: Path | None) -> tuple[_Folder, dict[str, _Folder]]:
    folders = {"target": target} | ({"source": source} if source else {})
    names = [folder.resolve().name for folder in reversed(folders.values())]
    outputs = find_sentences(converted, tags=["-".join(names), *names])
    speakers: dict[str, _Folder] = {r: find_sentences(f, tags=names) for r, f in folders.items()}
    if source and source.samefile(target):
        raise ConversionError(f"{source} is both the source and the target. Check the paths.")
    for role, own in speakers.items():
        missing = [sentence for sentence in outputs if sentence not in own]
        # Under other names, the tested sentences would train the speaker models.
        if len(missing) == len(outputs):
            raise ConversionError(
                f"{converted} ({listing(missing, 3)}) and {folders[role]} "
                f"({listing(list(own), 3)}) share no sentence. Give the same sentence the same "
                "file name in both."
            )
        if missing:
            _warn(f"{folders[role]} lacks {listing(missing)}, so some measures leave that out.")
    return outputs, speakers


def _warn_of_copies(
    outputs: _Folder, originals: _Folder, role: str, recordings: Mapping[Path, Recording]
) -> None:
    copies = [
        s for s, p in originals.items() if recordings[p].digest == recordings[outputs[s]].digest
    ]
    if copies:
        _warn(f"The converted files are the {role}'s own recordings, for {listing(copies, 4)}.")


def _warn(message: str) -> None:
    warnings.warn(message, ConversionWarning, stacklevel=4)


def _row(
    after: Measures, errors: Errors | None, before: Measures | None, source_errors: Errors | None
) -> dict[str, float]:
    row = {"mcd": after.mcd, "theta_st": after.theta_st}
    if after.identified:
        row["identified_as_target"] = float(after.identified == "target")
    if before:
        row |= {"source_mcd": before.mcd, "source_theta_st": before.theta_st}
    if errors:
        row |= {name: getattr(errors, name) for name in ERRORS}
    if errors and source_errors and source_errors.lp_distortion_db > 0:
        distances = errors.lp_distortion_db, source_errors.lp_distortion_db
        row["performance_index"] = performance_index(*distances)
    return {name: np.nan if (value := row.get(name)) is None else value for name in MEASURES}


def _notes(training: Mapping[str, Sequence[Path]], rates: Sequence[int]) -> list[str]:
    if not training:
        notes = ["θst and the performance index are empty, since they need the source's folder."]
    elif lacking := [role for role, paths in training.items() if not paths]:
        notes = [
            f"θst is empty, since every sentence of the {' and the '.join(lacking)} was converted. "
            "Add other sentences to both speakers' folders, to train the speaker models on."
        ]
    else:
        counts = (f"{len(paths)} of the {role}'s" for role, paths in training.items())
        notes = [f"The speaker models had unconverted sentences: {' and '.join(counts)}."]
    if (band := common_band(rates)) < 1:
        notes.append(f"Not all files are at 16 kHz, so MCD covers 0–{8 * band:.3g} kHz.")
    if min(rates) < FORM.rate:
        notes.append(
            "The variance ratio and the aperiodicity error still cover 0–8 kHz, so they count "
            f"the band that audio at {min(rates)} Hz lacks."
        )
    return notes
