"""Finding the speakers' or systems' folders among the wrappers that people leave around them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from conversion.corpus import AUDIO_SUFFIXES, speaker_names
from evalapp.errors import StudyError
from evalapp.services.uploads.rules import EXPECTED, Parts, check_distinct, suffix_of

_PAIR = re.compile(r"[^-]+-[^-]+")
_SPLIT = re.compile(r"train|eval|test|valid|dev|reference", re.IGNORECASE)
_NAMELESS_ZIP = re.compile(r"archive( \d+)?", re.IGNORECASE)


class _Tree:
    """The folders that lead to audio."""

    def __init__(self, audio: Iterable[Parts]) -> None:
        self.with_audio = {parts[:-1] for parts in audio}
        self.children: defaultdict[Parts, set[Parts]] = defaultdict(set)
        for folder in self.with_audio:
            for depth in range(len(folder)):
                self.children[folder[:depth]].add(folder[: depth + 1])

    def is_voice(self, folder: Parts) -> bool:
        """Whether it holds one speaker's or system's files, itself or in `wav`."""
        inside = self.children[folder]
        in_wav = any(c[-1].lower() == "wav" and c in self.with_audio for c in inside)
        return in_wav or (folder in self.with_audio and len(inside) < 2)

    def unwrapped(self, folder: Parts, *, keep_pair: bool = False) -> Parts:
        while not self.is_voice(folder) and len(self.children[folder]) == 1:
            [child] = self.children[folder]
            if keep_pair and self.is_pair(child) and child[-1] != folder[-1]:
                break
            folder = child
        return folder

    def is_pair(self, folder: Parts) -> bool:
        return bool(_PAIR.fullmatch(folder[-1])) and self.is_voice(folder)


def lay_out(paths: list[Parts], zips: Collection[Parts]) -> dict[Parts, Parts]:
    """Where each file goes. Each of `zips` is the folder that stands for a zip in `paths`."""
    audio = [parts for parts in paths if suffix_of(parts) in AUDIO_SUFFIXES]
    if not audio:
        raise StudyError(f"There is no audio in this. {EXPECTED}")
    tree = _Tree(audio)
    root = tree.unwrapped(())
    if not tree.is_voice(root):
        folders = _joined_splits(tree, root, audio) or _folders(tree, root, zips)
    elif not root or (root in zips and root in tree.with_audio and not tree.children[root]):
        raise StudyError(f"The audio is in no folder, so whose it is cannot be told. {EXPECTED}")
    elif root in zips and root in tree.with_audio:
        folders = _folders(tree, root, zips)
    else:
        folders = {root: root[-1]}
    # Prompts and transcripts that lie in a wrapper move to where the wrapper's contents go.
    homes: dict[Parts, Parts] = {}
    names = list(dict.fromkeys(folders.values()))
    short = dict(zip(names, speaker_names(names), strict=True))
    for folder, name in folders.items():
        for depth in range(len(root) + 1, len(folder)):
            homes[folder[:depth]] = () if folder[:depth] in homes else (short[name],)
        homes[folder] = (short[name],)
    homes = {root[:depth]: () for depth in range(len(root) + 1)} | homes
    taken: dict[Parts, Parts] = {}
    for parts in sorted(paths, key=len, reverse=True):
        depth = next(d for d in range(len(parts) - 1, -1, -1) if parts[:d] in homes)
        place = homes[parts[:depth]] + parts[depth:]
        # Of two wrappers' texts of one name, such as README.txt, the inner one is kept.
        if taken.setdefault(place, parts) != parts and suffix_of(parts) in AUDIO_SUFFIXES:
            check_distinct([place, place])
    check_distinct(taken)
    return {parts: place for place, parts in taken.items()}


def _joined_splits(tree: _Tree, root: Parts, audio: list[Parts]) -> dict[Parts, str]:
    """The speakers of a corpus in parts, as VCC's `training/SF1` and `evaluation/SF1` are."""
    splits = [tree.unwrapped(top) for top in sorted(tree.children[root])]
    if any(tree.is_voice(split) or not _SPLIT.search(split[-1]) for split in splits):
        return {}
    folders = {child: child[-1] for split in splits for child in sorted(tree.children[split])}
    inner = [parts[len(s) :] for s in splits for parts in audio if parts[: len(s)] == s]
    return folders if len(set(inner)) == len(inner) else {}


def _folders(tree: _Tree, root: Parts, zips: Collection[Parts]) -> dict[Parts, str]:
    """The name of each speaker's or system's folder."""
    named: dict[Parts, str] = {}
    spread: dict[Parts, str] = {}
    for top in sorted(tree.children[root]):
        folder = tree.unwrapped(top, keep_pair=True)
        is_arctic = speaker_names([folder[-1]]) != [folder[-1]]
        named[folder] = folder[-1] if is_arctic or _NAMELESS_ZIP.fullmatch(top[-1]) else top[-1]
        inside = sorted(tree.children[folder])
        if top in zips and not tree.is_voice(folder) and not any(map(tree.is_pair, inside)):
            spread |= {child: child[-1] for child in inside}
        else:
            spread[folder] = named[folder]
    # A corpus may come as several zips, each with some of its speakers.
    for choice in spread, named:
        if len(set(choice.values())) == len(choice):
            return choice
    return {folder: folder[len(root)] for folder in named}
