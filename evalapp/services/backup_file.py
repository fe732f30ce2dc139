"""A backup's format: a zip of the database, audio and uploads, with a manifest of checksums."""

import errno
import hashlib
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel, ValidationError

from conversion.parallel import Progress
from evalapp.errors import StudyError
from evalapp.services.uploads.rules import in_units, quoted
from evalapp.store.databases import DATABASE_FILE

FORMAT = "evalapp-backup"
VERSION = 1
MANIFEST = "manifest.json"

_MOST_MANIFEST_BYTES = 500 * 10**6
_BLOCK_BYTES = 1 << 20
_NAME = re.compile(r"audio/[0-9a-f]{2}/[0-9a-f]{64}\.wav|uploads/[^./][^/]*(/[^/]+)+")
_UNREADABLE = (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error)


class Manifest(BaseModel):
    format: str
    version: int
    evalapp: str
    made_at: datetime
    files: dict[str, str]
    """Each one's SHA-256, by its path in the data folder."""
    lost_audio: list[str]
    """The digests of clips that were missing or damaged in the data folder."""


def pack(
    path: Path, files: Mapping[str, Path], lost_audio: list[str], progress: Progress
) -> Manifest:
    """Write a new archive, which only its owner can read, through to the disk."""
    made_at, digests = datetime.now(UTC), {}
    path.touch(mode=0o600, exist_ok=False)
    with ZipFile(path, "w", compresslevel=1) as archive:
        for done, (name, file) in enumerate(files.items()):
            progress("Copying", done, len(files))
            # Deflating audio takes long and saves little.
            archive.compression = ZIP_DEFLATED if name == DATABASE_FILE else ZIP_STORED
            with file.open("rb") as source, archive.open(name, "w", force_zip64=True) as target:
                digests[name] = _copy(source, target)
        manifest = Manifest(
            format=FORMAT,
            version=VERSION,
            evalapp=version("evalapp"),
            made_at=made_at,
            files=digests,
            lost_audio=lost_audio,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1), ZIP_DEFLATED)
    _sync(path)
    return manifest


def read_manifest(path: Path) -> Manifest:
    try:
        with ZipFile(path) as archive:
            if archive.getinfo(MANIFEST).file_size > _MOST_MANIFEST_BYTES:
                raise ValueError(MANIFEST)
            table = json.loads(archive.read(MANIFEST))
        if table["format"] != FORMAT:
            raise ValueError(table["format"])
        if table["version"] > VERSION:
            raise newer(path)
    except PermissionError:
        raise
    except (KeyError, OSError, TypeError, *_UNREADABLE) as error:
        raise StudyError(
            f"{path} is not a file that 'evalapp backup' wrote, or it is damaged or cut short. "
            "Check the path, or use another copy."
        ) from error
    try:
        manifest = Manifest.model_validate(table)
    except ValidationError as error:
        raise damaged(path, "its manifest is malformed") from error
    if DATABASE_FILE not in manifest.files:
        raise damaged(path, "it has no database")
    for name in manifest.files.keys() - {DATABASE_FILE}:
        if not _NAME.fullmatch(name) or ".." in PureWindowsPath(name).parts:
            raise damaged(path, f"{quoted(name)} lies outside the audio and the uploads")
        if name.startswith("audio/") and Path(name).stem != manifest.files[name]:
            raise damaged(path, f"{quoted(name)} does not match its checksum")
    return manifest


def unpack(path: Path, manifest: Manifest, folder: Path, progress: Progress) -> None:
    """Write the files that the manifest lists, and no others, checking each."""
    with refusing_damage(path), ZipFile(path) as archive:
        if absent := manifest.files.keys() - set(archive.namelist()):
            raise ValueError(f"it lacks {quoted(min(absent))}")
        members = [archive.getinfo(name) for name in manifest.files]
        if any(m.compress_type not in {ZIP_STORED, ZIP_DEFLATED} for m in members):
            raise ValueError("it is compressed in an unknown way")
        # The database is there twice before the end: unpacked, and in its place.
        sizes = [m.file_size for m in (*members, archive.getinfo(DATABASE_FILE))]
        check_room(folder, sum(sizes))
        for done, member in enumerate(members):
            progress("Checking", done, len(members))
            file = folder / member.filename
            file.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as source, file.open("xb") as target:
                if _copy(source, target) != manifest.files[member.filename]:
                    raise ValueError(f"{quoted(member.filename)} does not match its checksum")
            _sync(file)


def check_room(scratch: Path, size_bytes: int) -> None:
    if size_bytes > (free := shutil.disk_usage(scratch).free):
        raise OSError(errno.ENOSPC, f"{in_units(size_bytes)} is needed, and {in_units(free)} free")


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise damaged(path, str(error) or "it is cut short") from error


def damaged(path: Path, fault: str) -> StudyError:
    return StudyError(f"{path} is damaged: {fault}. Use another copy, or an earlier backup.")


def newer(path: Path) -> StudyError:
    return StudyError(f"{path} was made by a newer evalapp. Upgrade evalapp to restore it.")


def _copy(source: IO[bytes], target: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := source.read(_BLOCK_BYTES):
        digest.update(block)
        target.write(block)
    return digest.hexdigest()


def _sync(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
