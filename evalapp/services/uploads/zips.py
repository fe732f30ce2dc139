"""Reading a zip that anyone may have made."""

import stat
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from evalapp.errors import StudyError
from evalapp.services.uploads.rules import Parts, check_amount, is_kept, quoted, safe_parts

# Audio packs to about half. Only silence packs this well, and no corpus has so much of it.
MOST_RATIO = 100
FREELY_UNPACKED_BYTES = 200 * 10**6

_ENCRYPTED, _UTF8 = 0x1, 0x800
_UNICODE_PATH = 0x7075
_METHODS = {9: "Deflate64, which Windows uses for large zips", 12: "bzip2", 14: "LZMA"}
_DAMAGE = (BadZipFile, zlib.error, struct.error, EOFError, ValueError, NotImplementedError)


def open_zip(
    stream: IO[bytes], name: str, size_bytes: int
) -> tuple[ZipFile, list[tuple[Parts, ZipInfo]]]:
    """The zip and those members that are of use, once its directory has passed every check."""
    with _damage_named(f"{quoted(name)} is damaged, cut short, or not a zip"):
        archive = ZipFile(stream)
        check_amount(len(archive.infolist()), 0, unpacked=True)
        members = [(_checked(info), info) for info in archive.infolist()]
    kept = [(parts, info) for parts, info in members if is_kept(parts)]
    unpacked = sum(info.file_size for _, info in kept)
    check_amount(len(kept), unpacked, unpacked=True)
    if unpacked > max(FREELY_UNPACKED_BYTES, MOST_RATIO * size_bytes):
        raise StudyError(
            f"{quoted(name)} unpacks to over {MOST_RATIO} times its size, which is the limit. "
            "Recordings never do: check what it holds."
        )
    return archive, kept


@contextmanager
def open_member(archive: ZipFile, info: ZipInfo) -> Iterator[IO[bytes]]:
    # zipfile stops at the declared size, so a header that understates it fails the checksum.
    with (
        _damage_named(f"{quoted(_name_of(info))} is damaged in the zip"),
        archive.open(info) as file,
    ):
        yield file


def _checked(info: ZipInfo) -> Parts:
    name = _name_of(info)
    parts = safe_parts(name)
    if stat.S_ISLNK(info.external_attr >> 16):
        raise StudyError(f"{quoted(name)} is a link. Zip the files themselves, not links to them.")
    if info.flag_bits & _ENCRYPTED:
        raise StudyError(f"{quoted(name)} is encrypted. Make the zip again without a password.")
    if name.endswith(("/", "\\")):
        return ()
    # zipfile inflates the other methods without bound, whatever size the header declares.
    if is_kept(parts) and info.compress_type not in {ZIP_STORED, ZIP_DEFLATED}:
        method = _METHODS.get(info.compress_type, "an unusual method")
        raise StudyError(
            f"{quoted(name)} is packed with {method}, and that cannot be read here. Unpack the "
            "zip and upload its folders, or zip them again with plain Deflate."
        )
    return parts


def _name_of(info: ZipInfo) -> str:
    if info.flag_bits & _UTF8:
        return info.orig_filename
    raw, extra = info.orig_filename.encode("cp437"), info.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        if kind == _UNICODE_PATH and extra[5:9] == struct.pack("<I", zlib.crc32(raw)):
            raw = extra[9 : 4 + size]
        extra = extra[4 + size :]
    try:
        return raw.decode()  # macOS writes UTF-8 and does not say so
    except UnicodeDecodeError:
        return info.orig_filename


@contextmanager
def _damage_named(fault: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise StudyError(f"{fault}. Make the zip again, and upload that.") from error
