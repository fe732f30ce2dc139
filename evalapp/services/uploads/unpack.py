"""Turning the pieces that were sent into a folder for each speaker or system."""

import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from conversion.parallel import Progress
from evalapp.errors import StudyError
from evalapp.services.uploads import rules
from evalapp.services.uploads.layout import lay_out
from evalapp.services.uploads.rules import Parts
from evalapp.services.uploads.staging import Staging
from evalapp.services.uploads.zips import open_member, open_zip

MOST_DIRECTORY_BYTES = 64 * 10**6
_BLOCK_BYTES = 1024 * 1024


class _Incoming(NamedTuple):
    parts: Parts
    size_bytes: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]


class _Span(io.RawIOBase):
    """One file that was sent, read in place from the pieces that it lies across."""

    def __init__(self, staging: Staging, start: int, size_bytes: int) -> None:
        self._staging, self._start, self._size, self._at = staging, start, size_bytes, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._at = max(0, offset + (0, self._at, self._size)[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._size:
            return 0
        number, offset = divmod(self._start + self._at, rules.PIECE_BYTES)
        with self._staging.piece(number).open("rb", buffering=0) as piece:
            piece.seek(offset)
            length = piece.readinto(memoryview(buffer)[: self._size - self._at])
        self._at += length
        return length


class _Sent(io.BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        # zipfile takes a directory in one read, and parses all of it before it can be counted.
        if size and size > MOST_DIRECTORY_BYTES:
            raise StudyError(
                f"The zip's list of files is over {rules.in_units(MOST_DIRECTORY_BYTES)}, and the "
                f"limit is {rules.MOST_FILES:,} files. Upload only what the study needs."
            )
        return super().read(size)


def unpack(staging: Staging, tree: Path, progress: Progress) -> tuple[str, int]:
    """Fill `tree`, and return a name for it and its size in bytes."""
    files, zips = _gather(staging)
    rules.check_distinct(file.parts for file in files)
    places = lay_out([file.parts for file in files], zips)
    files = [file for file in files if file.parts in places]
    rules.check_room(staging.uploads, sum(file.size_bytes for file in files))
    written = 0
    for done, file in enumerate(files):
        progress("Unpacking", done, len(files))
        target = tree.joinpath(*places[file.parts])
        target.parent.mkdir(parents=True, exist_ok=True)
        with file.open() as source, target.open("xb") as out:
            while block := source.read(_BLOCK_BYTES):
                written += len(block)
                rules.check_amount(len(files), written, unpacked=True)
                rules.check_room(staging.uploads, len(block))
                out.write(block)
    tops = sorted({file.parts[0] for file in files if len(file.parts) > 1})
    return "-".join(tops[:3]), written


def _gather(staging: Staging) -> tuple[list[_Incoming], set[Parts]]:
    """Every file that is of use, with a zip's members in a folder named after it."""
    files: list[_Incoming] = []
    zips: set[Parts] = set()
    start = unpacked = 0
    for path, size in staging.listing():
        parts = rules.safe_parts(path)
        sent = partial(_open_sent, staging, start, size)
        start += size
        found = [_Incoming(parts, size, sent)] if rules.is_kept(parts) else []
        if rules.suffix_of(parts) == ".zip" and not rules.is_hidden(parts):
            folder = (*parts[:-1], parts[-1][: -len(".zip")].strip(". ") or "audio")
            zips.add(folder)
            archive, members = open_zip(sent(), path, size)
            found = [
                _Incoming(folder + inner, info.file_size, partial(open_member, archive, info))
                for inner, info in members
            ]
        files += found
        unpacked += sum(file.size_bytes for file in found)
        rules.check_amount(len(files), unpacked, unpacked=True)
    return files, zips


def _open_sent(staging: Staging, start: int, size_bytes: int) -> IO[bytes]:
    return _Sent(_Span(staging, start, size_bytes))
