"""What an upload may hold: its limits, and the names that are safe to write."""

import re
import shutil
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from conversion.corpus import AUDIO_SUFFIXES
from evalapp.errors import StudyError

PIECE_BYTES = 4 * 1024 * 1024
MOST_SENT_BYTES = 20 * 10**9
MOST_UNPACKED_BYTES = 40 * 10**9
MOST_FILES = 200_000
MOST_DEPTH = 16
MOST_PATH_BYTES = 600
MOST_NAME_BYTES = 240
SPARE_DISK_BYTES = 500 * 10**6
"""Left free, so that an upload never stops listeners' answers from being saved."""

KEPT_SUFFIXES = AUDIO_SUFFIXES | {".lab", ".txt", ".csv", ".tsv", ".data"}
EXPECTED = (
    "Give each speaker or system a folder of WAV, FLAC, MP3, Ogg or AIFF files, as in "
    "speech/bdl/s01.wav and speech/slt/s01.wav, or a zip of its own."
)

Parts = tuple[str, ...]

# Windows cannot store these, and reads a colon as a drive.
_PORTABLE = str.maketrans(':<>"|?*', "-______")
_UNPRINTABLE = re.compile("[\0-\x1f\x7f\ud800-\udfff]")


def safe_parts(path: str) -> Parts:
    """The names along a relative path, which cannot lead out of the folder they are joined to."""
    parts = [part for part in re.split(r"[/\\]", path) if part not in {"", "."}]
    if re.match(r"[/\\]|[A-Za-z]:", path):
        raise _bad_path(path, "is an absolute path")
    if any(not part.strip(". ") for part in parts):
        raise _bad_path(path, "climbs out of its folder")
    if len(parts) > MOST_DEPTH:
        raise _bad_path(path, f"is more than {MOST_DEPTH} folders deep")
    names = tuple(unicodedata.normalize("NFC", p).translate(_PORTABLE).rstrip(". ") for p in parts)
    if not is_kept(names) and suffix_of(names) != ".zip":
        return names  # never written, like the 'Icon\r' of macOS
    if _UNPRINTABLE.search(path):
        raise _bad_path(path, "has a control character in its name")
    sizes = [len(name.encode()) for name in names]
    if max(sizes) > MOST_NAME_BYTES or sum(sizes) + len(sizes) - 1 > MOST_PATH_BYTES:
        limits = f"{MOST_NAME_BYTES} bytes for a name, and {MOST_PATH_BYTES} for a path"
        raise _bad_path(path, f"is too long: the limits are {limits}")
    return names


def suffix_of(parts: Parts) -> str:
    _, dot, ending = parts[-1].rpartition(".") if parts else ("", "", "")
    return dot + ending.lower()


def is_hidden(parts: Parts) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in parts)


def is_kept(parts: Parts) -> bool:
    return suffix_of(parts) in KEPT_SUFFIXES and not is_hidden(parts)


def check_distinct(paths: Iterable[Parts]) -> None:
    """Refuse names that some disk would take for one, and a file that is also a folder."""
    seen: dict[str, tuple[str, bool]] = {}
    for parts in paths:
        for depth in range(len(parts), 0, -1):
            path, is_file = "/".join(parts[:depth]), depth == len(parts)
            if (other := seen.get(path.casefold())) is None:
                seen[path.casefold()] = path, is_file
            elif is_file or other != (path, False):
                raise StudyError(
                    f"The names {quoted(other[0])} and {quoted(path)} collide. Rename or remove "
                    "one: names must differ by more than case."
                )
            else:
                break


def check_amount(files: int, size_bytes: int, *, unpacked: bool) -> None:
    most = MOST_UNPACKED_BYTES if unpacked else MOST_SENT_BYTES
    remedy = "Upload only the speakers and sentences that the study needs."
    if files > MOST_FILES:
        raise StudyError(f"This has {files:,} files, and the limit is {MOST_FILES:,}. {remedy}")
    if size_bytes > most:
        raise StudyError(
            f"This {'unpacks to' if unpacked else 'is'} {in_units(size_bytes)}, and the limit is "
            f"{in_units(most)}. {remedy}"
        )


def check_room(folder: Path, size_bytes: int) -> None:
    room = shutil.disk_usage(folder).free - SPARE_DISK_BYTES
    if size_bytes > room:
        raise StudyError(
            f"The server's disk has room for {in_units(max(room, 0))}, and this needs "
            f"{in_units(size_bytes)}. Delete uploads or studies that are no longer needed."
        )


def in_units(size_bytes: int) -> str:
    unit, scale = next(
        (u for u in (("GB", 10**9), ("MB", 10**6)) if size_bytes >= u[1]), ("kB", 10**3)
    )
    return f"{size_bytes / scale:,.1f}".removesuffix(".0") + f" {unit}"


def quoted(path: str) -> str:
    shown = _UNPRINTABLE.sub("?", path)
    return f"'{shown}'" if len(shown) <= 120 else f"'{shown[:60]}…{shown[-50:]}'"


def _bad_path(path: str, fault: str) -> StudyError:
    return StudyError(f"{quoted(path)} {fault}. Rename or remove it, and upload again.")
