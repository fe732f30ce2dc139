"""What a comparison is asked to do, checked before any of it is done."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path

from pydantic import ValidationError

from conversion.catalogue import THESIS_METHODS
from conversion.corpus import find_sentences, find_speakers, shared_sentences
from conversion.errors import counted, suggestion
from conversion.grid import UNCONVERTED, Cell
from conversion.mappers import METHODS
from conversion.settings import SystemSettings
from conversion.validation import explain
from evalapp.errors import StudyError
from evalapp.services.split import default_split, split_sentences
from evalapp.study.keys import check_pair
from evalapp.study.schema import Corpus

MOST_PAIRS = 2000
MOST_METHODS = 100
MOST_SIZES = 20


@dataclass(frozen=True)
class Plan:
    corpus: Path
    speakers: Mapping[str, Mapping[str, Path]]
    pairs: Sequence[tuple[str, str]]
    systems: Mapping[str, SystemSettings]
    sizes: Sequence[int]
    train: Sequence[str]
    """The sentences of the largest size."""
    test: Sequence[str]

    def files(self, speaker: str, sentences: Iterable[str]) -> list[Path]:
        return [self.speakers[speaker][sentence] for sentence in sentences]

    def cells(self) -> list[Cell]:
        grid = product(self.sizes, self.pairs, [UNCONVERTED, *self.systems])
        return [Cell(size, *pair, name) for size, pair, name in grid]


def plan_comparison(
    corpus: Path,
    pairs: str | Iterable[str],
    methods: str | Iterable[str],
    train: int | str | Iterable[int] | None,
    test: int | None,
) -> Plan:
    systems = parse_methods(methods)
    sizes = [] if train is None else _parse_counts("--train", train)
    folders = find_speakers(corpus)
    chosen = _parse_pairs(pairs, folders, corpus)
    names = list(dict.fromkeys(name for pair in chosen for name in pair))
    folders |= {folder.name: folder for folder in folders.values()}
    speakers = {name: find_sentences(folders[name].absolute(), tags=names) for name in names}
    shared = len(shared_sentences(*speakers.values()))
    if test is None:
        test = default_split(shared, max(sizes, default=None))[1]
    [test] = _parse_counts("--test", test)
    sizes = sizes or [max(1, min(default_split(shared)[0], shared - test))]
    if sizes[-1] + test > shared:
        fewest = min(names, key=lambda name: len(speakers[name]))
        raise StudyError(
            f"The speakers share {counted(shared, 'sentence')} ({fewest} has "
            f"{len(speakers[fewest])}), too few to train on {sizes[-1]} and test on {test} others. "
            "Lower --train or --test, or choose other --pairs. Files of one sentence need one name."
        )
    split = split_sentences(Corpus(path=".", train=sizes[-1], test=test), speakers, [], trains=True)
    return Plan(corpus, speakers, chosen, systems, sizes, *split)


def parse_methods(methods: str | Iterable[str]) -> dict[str, SystemSettings]:
    """Each `name:key=value:…` by its label. Settings after a shorthand go to all its methods."""
    shorthands = {"thesis": THESIS_METHODS, "all": METHODS, UNCONVERTED: ()}
    systems = {}
    for entry in _entries(methods):
        name, *settings = (part.strip() for part in entry.split(":"))
        keys: dict[str, str] = {}
        for setting in settings:
            key, equals, value = (part.strip() for part in setting.partition("="))
            if not equals or key in {"method", *keys} or name == UNCONVERTED:
                raise StudyError(
                    f"--methods has '{entry}'. Write a method, then each of its settings once, as "
                    "in dkpls:centres=100:postfilter=none, with commas between methods."
                )
            keys[key] = value
        for method in shorthands.get(name, [name]):
            label = ":".join([method, *map("=".join, keys.items())])
            try:
                systems[label] = SystemSettings.model_validate({"method": method, **keys})
            except ValidationError as error:
                raise StudyError(
                    f"--methods has '{label}':\n{explain(error)}\n"
                    "'evalapp methods' lists the methods and their settings."
                ) from error
    if not 1 <= len(systems) <= MOST_METHODS:
        raise StudyError(f"--methods names {len(systems)} methods. Give 1 to {MOST_METHODS}.")
    return systems


def _entries(given: str | Iterable[object]) -> list[str]:
    entries = given.split(",") if isinstance(given, str) else map(str, given)
    return list(dict.fromkeys(filter(None, map(str.strip, entries))))


def _parse_counts(option: str, given: int | str | Iterable[int]) -> list[int]:
    entries = _entries(given if isinstance(given, Iterable) else [given])
    if not entries or not all(re.fullmatch("0*[1-9][0-9]{0,8}", entry) for entry in entries):
        raise StudyError(f"{option} is '{','.join(entries)}'. Count sentences, from 1.")
    if len(entries) > MOST_SIZES:
        raise StudyError(f"{option} has {len(entries)} sizes. Give at most {MOST_SIZES}.")
    return sorted(set(map(int, entries)))


def _parse_pairs(
    given: str | Iterable[str], folders: Mapping[str, Path], corpus: Path
) -> list[tuple[str, str]]:
    if len(folders) < 2:
        raise StudyError(
            f"{corpus} has {counted(len(folders), 'speaker')}. Name the folder that holds a "
            "folder of audio for each of two or more speakers."
        )
    known = {*folders, *(folder.name for folder in folders.values())}
    pairs: dict[tuple[str, str], None] = {}
    for entry in _entries(given):
        if entry == "all":
            pairs |= dict.fromkeys(permutations(folders, 2))
            continue
        try:
            source, target = check_pair(entry).split(":")
        except ValueError as error:
            raise StudyError(f"--pairs: {error}.") from error
        for name in (name for name in (source, target) if name not in known):
            remedy = suggestion(name, folders)
            raise StudyError(f"The corpus {corpus} has no speaker '{name}'. {remedy}")
        if source == target:
            raise StudyError(f"--pairs has '{entry}'. A pair needs two different speakers.")
        pairs[source, target] = None
    if not 1 <= len(pairs) <= MOST_PAIRS:
        raise StudyError(f"--pairs names {len(pairs):,} pairs. Give 1 to {MOST_PAIRS:,}.")
    return list(pairs)
