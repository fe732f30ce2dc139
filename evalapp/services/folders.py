"""The audio of systems made elsewhere, and whether every one has every item."""

import warnings
from collections.abc import Mapping
from pathlib import Path

from conversion.corpus import (
    find_sentences,
    find_speakers,
    holds_audio,
    natural_order,
)
from conversion.errors import ConversionWarning, listing
from evalapp.errors import StudyError
from evalapp.study.material import Item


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


def complete_grid(offered: list[Item], sentences: list[str]) -> list[Item]:
    """Every pair with every sentence, unless each pair has sentences of its own."""
    if len(offered) == len(sentences):
        return sorted(offered, key=lambda item: natural_order(item.sentence))
    pairs = sorted({item.pair for item in offered}, key=natural_order)
    return [Item(pair, sentence) for pair in pairs for sentence in sentences]


def require_all(folders: Mapping[str, Mapping[Item, Path]], items: list[Item]) -> None:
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
