"""Finding speakers, and the sentences that they share, in folders as people keep them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from conversion.errors import ConversionError, listing

_READABLE = {".wav", ".wave", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".sph"}
# Found too, so that the audio check names them and they do not just go missing.
_UNREADABLE = {".m4a", ".aac", ".webm", ".wma"}
AUDIO_SUFFIXES = _READABLE | _UNREADABLE | {".nist"}
_ARCTIC_FOLDER = re.compile(r"cmu_[a-z]+_(\w+)_arctic")


def find_sentences(folder: Path, *, tags: Iterable[str] = ()) -> dict[str, Path]:
    """The audio in `folder` by sentence id, in natural order.

    An id is a file's stem. Where every stem starts or ends with the folder's name or one of
    `tags`, as in `p225/p225_001.wav`, that part is left out. A folder with no audio of its own
    is searched through its `wav` subfolder if it has one, and through all of them otherwise.
    """
    folder = Path(folder)
    files = _audio_files(_existing(folder))
    if not files:
        raise ConversionError(f"{folder} holds no audio files. Check the path.")
    ids = [_composed(file.stem) for file in files]
    for tag in (_composed(folder.resolve().name), *tags):
        ids = _without_tag(ids, tag)
    sentences: dict[str, Path] = {}
    for sentence, file in zip(ids, files, strict=True):
        if sentences.setdefault(sentence, file) != file:
            raise ConversionError(
                f"{sentences[sentence]} and {file} are both sentence '{sentence}'. "
                "Name the folder that has one file for each sentence, or rename one."
            )
    return {sentence: sentences[sentence] for sentence in sorted(sentences, key=natural_order)}


def find_speakers(root: Path) -> dict[str, Path]:
    """The subfolders of `root` that hold audio, by name. `cmu_us_bdl_arctic` is called `bdl`."""
    entries = _entries(_existing(Path(root)))
    folders = {_composed(e.name): e for e in entries if e.is_dir() and _audio_files(e)}
    return dict(zip(speaker_names(list(folders)), folders.values(), strict=True))


def speaker_names(folders: list[str]) -> list[str]:
    """What each folder's speaker is called: its own name, unless ARCTIC's short one is free."""
    taken, names = set(folders), []
    for folder in folders:
        arctic = _ARCTIC_FOLDER.fullmatch(folder)
        names.append(arctic[1] if arctic and arctic[1] not in taken else folder)
        taken.add(names[-1])
    return names


def holds_audio(folder: Path) -> bool:
    """Whether `folder` has audio files of its own, not only in subfolders."""
    return bool(_audio_files(folder, depth=0))


def shared_sentences(*speakers: Mapping[str, Path]) -> list[str]:
    """The ids that all `speakers` have, in the first one's order."""
    return [sentence for sentence in speakers[0] if all(sentence in other for other in speakers)]


def lacking(speakers: Mapping[str, Collection[str]], wanted: Collection[str] | None = None) -> str:
    """Who lacks which of the `wanted` sentences, by default all that anyone has, for a message."""
    if wanted is None:
        wanted = dict.fromkeys(sentence for own in speakers.values() for sentence in own)
    gaps = {name: [s for s in wanted if s not in own] for name, own in speakers.items()}
    return " ".join(
        f"Speaker '{name}' lacks {listing(gap, 4)}." for name, gap in gaps.items() if gap
    )


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts `s2` before `s10`."""
    parts = re.split(r"(\d+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _existing(folder: Path) -> Path:
    if not folder.is_dir():
        raise ConversionError(f"{folder} is not a folder. Check the path.")
    return folder


def _entries(folder: Path) -> list[Path]:
    entries = (e for e in folder.iterdir() if not e.name.startswith((".", "__MACOSX")))
    return sorted(entries, key=lambda entry: natural_order(entry.name))


def _audio_files(folder: Path, depth: int = 3) -> list[Path]:
    entries = _entries(folder)
    files = [e for e in entries if e.suffix.lower() in AUDIO_SUFFIXES and not e.is_dir()]
    if files or depth == 0:
        return files
    subfolders = [entry for entry in entries if entry.is_dir()]
    preferred = [subfolder for subfolder in subfolders if subfolder.name.lower() == "wav"]
    return [file for sub in preferred or subfolders for file in _audio_files(sub, depth - 1)]


def _composed(name: str) -> str:
    if re.search("[\ud800-\udfff]", name):
        raise ConversionError(f"The file name {name!a} is not UTF-8. Rename it.")
    # macOS stores an accent apart from its letter, and other systems do not.
    return unicodedata.normalize("NFC", name)


def _without_tag(ids: list[str], tag: str) -> list[str]:
    for form in (rf"{re.escape(tag)}[-_. ](.+)", rf"(.+)[-_. ]{re.escape(tag)}"):
        found = [match[1] for name in ids if (match := re.fullmatch(form, name, re.IGNORECASE))]
        if len(found) == len(ids):
            return found
    return ids
