"""Finding every file that a study reads, and naming what is missing before any long work."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from conversion.corpus import (
    find_sentences,
    find_speakers,
    holds_audio,
    natural_order,
    shared_sentences,
)
from conversion.errors import ConversionWarning, listing, suggestion
from conversion.prompts import find_prompts
from conversion.settings import SystemSettings
from evalapp.errors import StudyError
from evalapp.protocols import PROTOCOLS
from evalapp.study.material import FILE, SPEAKER, Item, Sample
from evalapp.study.schema import Corpus, FolderSystem, RecordingSystem, Study, System

DEFAULT_TRAIN = 20
DEFAULT_TEST = 10


@dataclass(frozen=True)
class Sources:
    """`originals` has the file behind each sample: for a method, the source's recording."""

    originals: dict[Sample, Path]
    speakers: dict[str, dict[str, Path]]
    pairs: list[str]
    train: list[str]
    test: list[str]
    prompts: dict[str, str]
    base: Path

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
            return _located(self.base, sample.name)
        if sample.origin == SPEAKER:
            return self.speakers[sample.name][sample.item.sentence]
        return self.originals[sample._replace(effect="")]


def find_sources(study: Study, base: Path) -> Sources:
    """`base` is the folder that the study's paths are relative to."""
    corpus = study.corpus
    pairs = corpus.pairs if corpus else []
    names = [
        *study.systems,
        *(Path(s.folder).name for s in study.systems.values() if isinstance(s, FolderSystem)),
    ]
    folders = {
        name: find_items(_located(base, system.folder), pairs, names)
        for name, system in study.systems.items()
        if isinstance(system, FolderSystem)
    }
    speakers, prompts = _find_corpus(study, corpus, base) if corpus else ({}, {})
    offered = list(dict.fromkeys(item for files in folders.values() for item in files))
    known = {item.sentence for item in offered}.union(*speakers.values())
    for sentence in (sentence for sentence in study.skip if sentence not in known):
        raise StudyError(
            f"'skip' has '{sentence}', which is no sentence. {suggestion(sentence, sorted(known))}"
        )
    offered = [item for item in offered if item.sentence not in study.skip]
    speakers = {
        name: {s: own[s] for s in own if s not in study.skip} for name, own in speakers.items()
    }
    train: list[str] = []
    test = sorted({item.sentence for item in offered}, key=natural_order)
    if corpus and pairs:
        paired = {name: speakers[name] for name in _speakers_in(pairs)}
        trains = any(map(needs_training, study.systems.values()))
        train, test = _split(corpus, paired, test, trains=trains)
        items = [Item(pair, sentence) for pair in pairs for sentence in test]
    else:
        items = _complete_grid(offered, test)
    if folders:
        _require_all(folders, items)
    originals = {
        Sample(name, item): folders[name][item]
        if name in folders
        else speakers[speaker_behind(system, item.pair)][item.sentence]
        for name, system in study.systems.items()
        for item in items
    }
    return Sources(originals, speakers, pairs, train, test, prompts, base)


def _located(base: Path, path: str) -> Path:
    return base / Path(path).expanduser()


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


def find_items(folder: Path, pairs: list[str], names: list[str]) -> dict[Item, Path]:
    """A system's audio, from `<source>-<target>` subfolders or, for one pair, its own folder."""
    subfolders = find_speakers(folder)
    if not pairs and holds_audio(folder) and subfolders:
        if any("-" in name for name in subfolders):
            raise StudyError(
                f"{folder} has audio of its own, and in subfolders that look like speaker pairs. "
                "Move one or the other out."
            )
        message = (
            f"Only the audio in {folder} itself is used, not that in {listing([*subfolders])}."
        )
        warnings.warn(message, ConversionWarning, stacklevel=2)
    if pairs:
        by_pair = {pair: subfolders.get(pair.replace(":", "-")) for pair in pairs}
        absent = [pair.replace(":", "-") for pair, found in by_pair.items() if not found]
        if absent and (len(pairs) > 1 or any("-" in name for name in subfolders)):
            raise StudyError(
                f"{folder} needs a subfolder of audio for each pair, and lacks {listing(absent)}."
            )
    elif len(subfolders) > 1 and "wav" not in subfolders and not holds_audio(folder):
        by_pair = {_pair_of(name): subfolder for name, subfolder in subfolders.items()}
    else:
        by_pair = {"": folder}
    return {
        Item(pair, sentence): path
        for pair, subfolder in by_pair.items()
        for sentence, path in find_sentences(subfolder or folder, tags=_tags(pair, names)).items()
    }


def _pair_of(subfolder: str) -> str:
    return subfolder.replace("-", ":") if subfolder.count("-") == 1 else subfolder


def _tags(pair: str, systems: list[str]) -> list[str]:
    # Converted files are often named after their system, their pair or their source file.
    return [*systems, pair.replace(":", "-"), *pair.split(":")] if pair else systems


def _find_corpus(
    study: Study, corpus: Corpus, base: Path
) -> tuple[dict[str, dict[str, Path]], dict[str, str]]:
    """The recordings of the speakers whom the study may use, and any prompts that it needs."""
    root = _located(base, corpus.path)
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
    chosen = _located(base, corpus.prompts) if corpus.prompts else None
    return speakers, find_prompts(root, speakers.values(), chosen) if whole else {}


def _split(
    corpus: Corpus,
    speakers: Mapping[str, Mapping[str, Path]],
    in_folders: list[str],
    *,
    trains: bool,
) -> tuple[list[str], list[str]]:
    """The training and the test sentences, which never overlap."""
    shared = shared_sentences(*speakers.values())
    train, test = corpus.train, corpus.test or in_folders or None
    listed = [s for choice in (train, test) if isinstance(choice, list) for s in choice]
    if lacking := _lacking(speakers, listed):
        raise StudyError(f"{lacking} Add the files, or list those sentences under 'skip'.")
    if isinstance(train, list) and isinstance(test, list):
        if both := [sentence for sentence in train if sentence in test]:
            raise StudyError(f"{listing(both)} cannot be in both 'train' and 'test'.")
    else:
        anywhere = dict.fromkeys(s for sentences in speakers.values() for s in sentences)
        if lacking := _lacking(speakers, anywhere):
            message = f"{lacking} Only the {len(shared)} that all speakers have are counted."
            warnings.warn(message, ConversionWarning, stacklevel=2)
    free = [sentence for sentence in shared if sentence not in listed]
    if test is None:
        test = default_split(len(free), train if isinstance(train, int) else None)[1]
    wanted = [choice for choice in (train, test) if isinstance(choice, int)]
    if sum(wanted) + (trains and train is None) > len(free):
        raise StudyError(
            f"The speakers share {len(shared)} sentences, too few for separate training and test "
            "sentences. Set 'train' and 'test' to fewer; the folder systems' sentences are all "
            "tested by default, and files of one sentence need one name."
        )
    if isinstance(test, int):
        free, test = free[:-test], free[-test:]
    if not isinstance(train, list):
        train = free[: train or DEFAULT_TRAIN]
    return (train if trains else []), test


def default_split(shared: int, train: int | None = None) -> tuple[int, int]:
    """How many training and test sentences to take from `shared`, where the study is silent."""
    test = max(1, min(DEFAULT_TEST, shared // 3 if train is None else shared - train))
    return min(DEFAULT_TRAIN, shared - test), test


def _lacking(speakers: Mapping[str, Collection[str]], sentences: Collection[str]) -> str:
    gaps = {name: [s for s in sentences if s not in own] for name, own in speakers.items()}
    return " ".join(
        f"Speaker '{name}' lacks {listing(gap, 4)}." for name, gap in gaps.items() if gap
    )


def _complete_grid(offered: list[Item], sentences: list[str]) -> list[Item]:
    """Every pair with every sentence, unless each pair has sentences of its own."""
    if len(offered) == len(sentences):
        return sorted(offered, key=lambda item: natural_order(item.sentence))
    pairs = sorted({item.pair for item in offered}, key=natural_order)
    return [Item(pair, sentence) for pair in pairs for sentence in sentences]


def _require_all(folders: Mapping[str, Mapping[Item, Path]], items: list[Item]) -> None:
    if not items:
        raise StudyError("'skip' leaves no sentence to test.")
    lines = []
    for system, files in folders.items():
        if gap := ["/".join(filter(None, item)) for item in items if item not in files]:
            lines.append(f"\n  system '{system}' lacks {listing(gap)}")
    if lines:
        raise StudyError(
            f"A balanced design needs every test sentence from every system:{''.join(lines)}\n"
            "Give the files of one sentence the same name in each folder, add those that are "
            'missing, or leave sentences out with skip = ["id"] at the top of the study file.'
        )
