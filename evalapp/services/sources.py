"""Finding every file that a study reads, and naming what is missing before any long work."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from conversion.corpus import (
    find_sentences,
    find_speakers,
    natural_order,
)
from conversion.errors import abridged, suggestion
from conversion.prompts import find_prompts
from conversion.settings import SystemSettings
from evalapp.errors import StudyError
from evalapp.protocols import PROTOCOLS
from evalapp.services.folders import complete_grid, find_items, require_all
from evalapp.services.split import split_sentences
from evalapp.study.material import FILE, SPEAKER, Item, Sample
from evalapp.study.schema import Corpus, FolderSystem, RecordingSystem, Study, System

_LONGEST_PATH = 2000
_LONGEST_NAME = 255


@dataclass(frozen=True)
class Base:
    """The folder that a study's paths are relative to. A study from the web cannot leave it."""

    folder: Path
    confined: bool = False

    def locate(self, path: str) -> Path:
        parts = PureWindowsPath(path).parts
        fits = len(path) <= _LONGEST_PATH and all(len(part) <= _LONGEST_NAME for part in parts)
        if not self.confined:
            if not fits:
                raise StudyError(f"'{abridged(path, 80)}' is too long for a path. Check it.")
            # Path.expanduser fails on a name such as '~old'.
            return self.folder / os.path.expanduser(path)  # noqa: PTH111
        # Judged by its words alone, so that a refusal tells nothing of the server's files.
        climbs = path.startswith("~") or any(part.startswith(".") for part in parts)
        if not parts or PureWindowsPath(path).anchor or climbs or not fits:
            raise StudyError(
                f"'{path}' is not in the uploaded audio. A path starts with an upload's name."
            )
        return self.folder.joinpath(*parts)


@dataclass(frozen=True)
class Sources:
    """`originals` has the file behind each sample: for a method, the source's recording."""

    originals: dict[Sample, Path]
    speakers: dict[str, dict[str, Path]]
    pairs: list[str]
    train: list[str]
    test: list[str]
    prompts: dict[str, str]
    base: Base

    def recordings(self, speaker: str, sentences: Iterable[str]) -> list[Path]:
        return [self.speakers[speaker][sentence] for sentence in sentences]

    def parallel(self, pair: str, sentences: Iterable[str]) -> list[tuple[Path, Path]]:
        source, target = (self.speakers[speaker] for speaker in pair.split(":"))
        return [(source[sentence], target[sentence]) for sentence in sentences]

    @property
    def paired_speakers(self) -> list[str]:
        return _speakers_in(self.pairs)

    def training_files(self) -> list[Path]:
        return [path for name in self.paired_speakers for path in self.recordings(name, self.train)]

    def test_files(self) -> list[Path]:
        return [path for name in self.paired_speakers for path in self.recordings(name, self.test)]

    def file_of(self, sample: Sample) -> Path:
        """The file that a sample is made from."""
        if sample.origin == FILE:
            if not (path := self.base.locate(sample.name)).is_file():
                raise StudyError(f"The gold sample '{sample.name}' is not a file. Check the path.")
            return path
        if sample.origin == SPEAKER:
            return self.speakers[sample.name][sample.item.sentence]
        return self.originals[sample._replace(effect="")]


def find_sources(study: Study, base: Base) -> Sources:
    corpus = study.corpus
    pairs = corpus.pairs if corpus else []
    names = [
        *study.systems,
        *(Path(s.folder).name for s in study.systems.values() if isinstance(s, FolderSystem)),
    ]
    folders = {
        name: find_items(base.locate(system.folder), pairs, names)
        for name, system in study.systems.items()
        if isinstance(system, FolderSystem)
    }
    speakers, prompts = _find_corpus(study, corpus, base) if corpus else ({}, {})
    offered = list(dict.fromkeys(item for files in folders.values() for item in files))
    known = {item.sentence for item in offered}.union(*speakers.values())
    if unknown := [sentence for sentence in study.skip if sentence not in known]:
        remedy = suggestion(unknown[0], sorted(known))
        raise StudyError(f"'skip' has '{unknown[0]}', which is no sentence. {remedy}")
    offered = [item for item in offered if item.sentence not in study.skip]
    speakers = {
        name: {s: own[s] for s in own if s not in study.skip} for name, own in speakers.items()
    }
    train: list[str] = []
    test = sorted({item.sentence for item in offered}, key=natural_order)
    if corpus and pairs:
        paired = {name: speakers[name] for name in _speakers_in(pairs)}
        trains = any(map(needs_training, study.systems.values()))
        train, test = split_sentences(corpus, paired, test, trains=trains)
        items = [Item(pair, sentence) for pair in pairs for sentence in test]
    else:
        items = complete_grid(offered, test)
    if folders:
        require_all(folders, items)
    originals = {
        Sample(name, item): folders[name][item]
        if name in folders
        else speakers[speaker_behind(system, item.pair)][item.sentence]
        for name, system in study.systems.items()
        for item in items
    }
    return Sources(originals, speakers, pairs, train, test, prompts, base)


def _speakers_in(pairs: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(speaker for pair in pairs for speaker in pair.split(":")))


def speaker_behind(system: System, pair: str) -> str:
    """Whose recordings a method or recording system starts from."""
    source, target = pair.split(":")
    from_target = isinstance(system, RecordingSystem) and system.recording.startswith("target")
    return target if from_target else source


def is_vocoded(system: System) -> bool:
    return isinstance(system, RecordingSystem) and system.recording.endswith("vocoded")


def needs_training(system: System) -> bool:
    return isinstance(system, SystemSettings) or is_vocoded(system)


def _find_corpus(
    study: Study, corpus: Corpus, base: Base
) -> tuple[dict[str, dict[str, Path]], dict[str, str]]:
    """The recordings of the speakers whom the study may use, and any prompts that it needs."""
    root = base.locate(corpus.path)
    folders = find_speakers(root)
    named = _speakers_in(corpus.pairs)
    whole = any(PROTOCOLS[test.type].uses_whole_corpus for test in study.tests)
    others = [name for name, folder in folders.items() if whole and folder.name not in named]
    folders |= {folder.name: folder for folder in folders.values()}
    for name in [*named, *study.speakers]:
        if name not in folders:
            remedy = suggestion(name, folders) if folders else "It needs a folder for each speaker."
            raise StudyError(f"The corpus {root} has no speaker '{name}'. {remedy}")
    names = sorted({*named, *others}, key=natural_order)
    speakers = {name: find_sentences(folders[name], tags=names) for name in names}
    chosen = base.locate(corpus.prompts) if corpus.prompts else None
    return speakers, find_prompts(root, speakers.values(), chosen) if whole else {}
