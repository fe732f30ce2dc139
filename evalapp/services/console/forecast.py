"""How long a draft will take, and how many listeners it needs, from a few files' headers."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from statistics import fmean

import soundfile

from conversion.audio import AudioInfo
from conversion.corpus import find_speakers
from conversion.errors import ConversionError, ConversionWarning, listing
from evalapp.errors import StudyError
from evalapp.protocols.base import Protocol
from evalapp.protocols.items import ItemProtocol
from evalapp.protocols.sinewave import Sinewave
from evalapp.services.console.draft_paths import without_server_paths
from evalapp.services.console.review import Outlook, Problem, Review
from evalapp.services.draft import (
    first_draft,
    guess_category,
    resolve,
    second_draft,
    wanted_samples,
)
from evalapp.services.itinerary import expected_minutes
from evalapp.services.sizing import listeners_advice
from evalapp.services.sources import Base, Sources, find_sources
from evalapp.services.studies import BuiltStudy
from evalapp.services.study_file import parse_study
from evalapp.services.uploads.catalogue import list_uploads
from evalapp.store.engine import Store
from evalapp.study.material import GENERATED, Clip, Material
from evalapp.study.schema import Study

_HEADERS_A_FOLDER = 20
_CHECK_SECONDS = 4


def forecast(data: Path, text: str) -> Review:
    store = _opened(data)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConversionWarning)
        try:
            study = _as_if_built(store, parse_study(text, "the design"))
        except (StudyError, ConversionError, OSError) as error:
            return Review([Problem(without_server_paths(store, str(error)))])
    notes = (str(each.message) for each in caught if each.category is ConversionWarning)
    return Review(
        [],
        tuple(without_server_paths(store, note) for note in notes),
        expected_minutes(study),
        tuple(
            Outlook(name, test.outline(study.material), _listeners(test, study.material))
            for name, test in study.tests.items()
        ),
    )


@lru_cache(maxsize=1)
def _opened(data: Path) -> Store:
    return Store(data)


def _as_if_built(store: Store, study: Study) -> BuiltStudy:
    sources = find_sources(study, Base(store.uploads, confined=True))
    draft = first_draft(study, sources)
    script = resolve(study, draft)
    wanted = wanted_samples(script, sources, draft)
    played = {sample: sources.file_of(sample) for sample in wanted if sample.origin != GENERATED}
    files = [*played.values(), *sources.training_files(), *sources.test_files()]
    _refuse_broken(store, sources, set(files))
    audio = _estimates(files)
    hummed = any(test.sinewave_speakers() for test in script.tests)

    def guess(paths: Sequence[Path]) -> tuple[str, float | None]:
        # Only a sinewave test depends on the voices, which take decoding to tell.
        return _category(tuple((p, p.stat().st_mtime_ns) for p in paths)) if hummed else ("", None)

    draft = second_draft(study, sources, draft, played, audio, script, guess)
    script = resolve(study, draft)
    clips = {
        s: Clip("", _CHECK_SECONDS if s.origin == GENERATED else audio[sources.file_of(s)].seconds)
        for s in wanted_samples(script, sources, draft)
    }
    return BuiltStudy(0, "", "", script, replace(draft, clips=clips), study.loudness)


def _refuse_broken(store: Store, sources: Sources, used: set[Path]) -> None:
    """By the uploads' surveys, which decoded every file once."""
    sentences = {path: sample.item.sentence for sample, path in sources.originals.items()}
    sentences |= {path: s for own in sources.speakers.values() for s, path in own.items()}
    broken = set()
    for upload in list_uploads(store):
        if rows := [row for row in upload.rows if row.broken]:
            folders = find_speakers(store.uploads / upload.name)
            broken |= {
                sentences[path]
                for row in rows
                for path in used & sentences.keys()
                if sentences[path] in row.broken and folders.get(row.folder) in path.parents
            }
    if broken:
        raise StudyError(
            f"Some audio of {listing(sorted(broken))} is broken. Leave that out, under Audio."
        )


def _estimates(files: Sequence[Path]) -> dict[Path, AudioInfo]:
    """The first files of each folder stand for the rest."""
    folders: dict[Path, list[Path]] = {}
    for path in dict.fromkeys(files):
        folders.setdefault(path.parent, []).append(path)
    audio: dict[Path, AudioInfo] = {}
    for paths in folders.values():
        read = {path: _header(path) for path in paths[:_HEADERS_A_FOLDER]}
        usual = read[paths[0]]._replace(seconds=fmean(info.seconds for info in read.values()))
        audio |= dict.fromkeys(paths, usual) | read
    return audio


def _header(path: Path) -> AudioInfo:
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise StudyError(f"{path} cannot be read as audio. Leave it out, or replace it.") from error
    return AudioInfo(info.samplerate, info.duration, "")


@lru_cache(maxsize=256)
def _category(dated: tuple[tuple[Path, int], ...]) -> tuple[str, float | None]:
    return guess_category([path for path, _ in dated])


def _listeners(test: Protocol, material: Material) -> str:
    trials = test.trials or 0
    if isinstance(test, Sinewave):
        return listeners_advice(test.family, 1, len(test.sentences), trials)
    if not isinstance(test, ItemProtocol):
        return ""
    conditions = len(test.conditions())
    # A MUSHRA trial has every system, so the test has one condition.
    compared = len(test.systems) if test.family == "mushra" else conditions
    return listeners_advice(
        test.family, compared, len(material.items_by_sentence), trials / conditions
    )
