"""A worker's part of an upload: unpack it, decode every file, and move it into place."""

import os
import re
import shutil
import time
import warnings
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from conversion.audio import read_audio
from conversion.corpus import find_speakers, holds_audio, natural_order
from conversion.errors import ConversionError, ConversionWarning
from conversion.parallel import Progress, parallel_map
from evalapp.errors import StudyError
from evalapp.services.folders import find_items
from evalapp.services.uploads.catalogue import SPEAKERS, SYSTEMS, Row, Upload, publish
from evalapp.services.uploads.rules import EXPECTED
from evalapp.services.uploads.staging import Staging
from evalapp.services.uploads.unpack import unpack

_REPORT_SECONDS = 0.2
_SYSTEM_NAME = re.compile(
    r"sys|base|propos|ours|method|model|team|conver|natural|vocod|anchor|codec|gmm|gan(?![a-z])"
    r"|(?<![a-z])(ref|reference|gt|vc|tts|pls|vae|dnn)(?![a-z])",
    re.IGNORECASE,
)
_SAME_LENGTH_S = 0.02

_Files = dict[tuple[str, str], dict[str, Path]]
"""By folder and pair, and then by sentence."""


def take_in(folder: Path) -> None:
    staging = Staging(folder)
    tree, reported = staging.work / "tree", 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal reported
        if time.monotonic() - reported > _REPORT_SECONDS or done == total:
            if staging.is_cancelled():
                raise StudyError("The upload was cancelled.")
            staging.report(stage=stage, done=done, total=total)
            reported = time.monotonic()

    try:
        name, size_bytes = unpack(staging, tree, progress)
        upload = survey(tree, name, size_bytes, progress)
        outcome = {"upload": publish(tree, staging.uploads, upload)}
    except (StudyError, ConversionError) as error:
        outcome = {"refusal": _without_paths(error, tree)}
    except OSError as error:
        outcome = {"refusal": f"The server cannot store this: {error.strerror}."}
    finally:
        shutil.rmtree(staging.work, ignore_errors=True)
    staging.report(**outcome)


def survey(tree: Path, name: str, size_bytes: int, progress: Progress) -> Upload:
    files, notes = _find_files(tree)
    paths = [path for own in files.values() for path in own.values()]
    found = parallel_map(_decode, paths, label="Checking the audio", progress=progress)
    seconds = {
        p: result for p, result in zip(paths, found, strict=True) if isinstance(result, float)
    }
    faults = {p: result for p, result in zip(paths, found, strict=True) if isinstance(result, str)}
    rows = [
        Row(
            folder,
            pair,
            usable=[sentence for sentence, path in own.items() if path in seconds],
            broken={s: _without_paths(faults[p], tree) for s, p in own.items() if p in faults},
        )
        for (folder, pair), own in files.items()
    ]
    sentences = sorted({s for own in files.values() for s in own}, key=natural_order)
    mean_seconds = fmean(seconds.values()) if seconds else 0.0
    kind = _guess_kind(files, seconds)
    return Upload(name, kind, sentences, rows, mean_seconds, size_bytes, notes, time.time())


def _find_files(tree: Path) -> tuple[_Files, list[str]]:
    """As a build will find them."""
    folders = find_speakers(tree)
    grouped: dict[str, dict[str, dict[str, Path]]] = {}
    notes = ["Audio that lies beside the folders is in no row."] if holds_audio(tree) else []
    for name, folder in folders.items():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConversionWarning)
            try:
                items = find_items(folder, [], list(folders))
            except (StudyError, ConversionError) as error:
                notes.append(f"'{name}' is left out. {_without_paths(error, tree)}")
                continue
        notes += [_without_paths(warning.message, tree) for warning in caught]
        # Subfolders that share no sentence are parts of one set, such as a book's chapters.
        apart = len({item.sentence for item in items}) == len(items)
        grouped[name] = defaultdict(dict)
        for item, path in items.items():
            grouped[name]["" if apart else item.pair][item.sentence] = path
    if not grouped:
        raise StudyError("\n".join([*notes, EXPECTED]))
    pairs = sorted({pair for own in grouped.values() for pair in own if pair}, key=natural_order)
    return {
        (name, pair): own[pair]
        for name, own in grouped.items()
        for pair in ([""] if "" in own else pairs)
    }, notes


def _decode(path: Path) -> float | str:
    try:
        return read_audio(path).seconds
    except ConversionError as error:
        return str(error)


def _guess_kind(files: _Files, seconds: dict[Path, float]) -> str:
    if any(":" in pair or _SYSTEM_NAME.search(folder) for folder, pair in files):
        return SYSTEMS
    # Two people seldom take equally long over a sentence, but conversions of one recording do.
    lengths = defaultdict(list)
    for (folder, _), own in files.items():
        for sentence, path in own.items():
            if path in seconds:
                lengths[sentence].append((seconds[path], folder))
    alike: Counter[tuple[str, ...]] = Counter()
    for found in map(sorted, lengths.values()):
        for (shorter, one), (longer, other) in pairwise(found):
            if longer - shorter < _SAME_LENGTH_S:
                alike[tuple(sorted((one, other)))] += 1
    return SYSTEMS if max(alike.values(), default=0) > len(lengths) / 2 else SPEAKERS


def _without_paths(message: object, tree: Path) -> str:
    return str(message).replace(f"{tree}{os.sep}", "").replace(str(tree), "The upload")
