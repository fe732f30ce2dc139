"""A consistent copy of a site, taken while it runs."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory

from conversion.errors import counted
from conversion.files import sync_names
from conversion.parallel import Progress
from evalapp.errors import StorageError, StudyError
from evalapp.services.backup_file import Manifest, check_room, pack, read_manifest
from evalapp.services.deletion import sweep_audio
from evalapp.services.uploads.catalogue import Upload, list_uploads
from evalapp.store import builds, transfer
from evalapp.store.databases import DATABASE_FILE
from evalapp.store.engine import Store

_ATTEMPTS = 3


def back_up(store: Store, out: Path, progress: Progress) -> Manifest:
    """`out` becomes a whole backup, or stays as it was."""
    out = out.resolve()
    _check_replaceable(out)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with store.audio.storing():
            for _ in range(_ATTEMPTS):
                with TemporaryDirectory(".partial", ".backup-", out.parent) as scratch:
                    if manifest := _attempt(store, Path(scratch), out, progress):
                        return manifest
    except (OSError, StorageError) as error:
        raise StudyError(
            f"{out} was not written: {str(error).rstrip('.')}. Check that its disk has room and "
            "can be written to. Any earlier backup is as it was."
        ) from error
    finally:
        sweep_audio(store)  # for any study that was deleted meanwhile
    raise StudyError(f"Uploads kept being deleted meanwhile, so {out} was not written. Try again.")


def _attempt(store: Store, scratch: Path, out: Path, progress: Progress) -> Manifest | None:
    """Nothing, if an upload that the snapshot's drafts might use was deleted meanwhile."""
    earlier = list_uploads(store)
    progress("Copying the database", 0, 1)
    transfer.snapshot(store, scratch)
    uploads = list_uploads(store)
    with transfer.file_store(scratch) as copy, copy.read() as connection:
        digests = builds.audio_digests(connection)
    lost = sorted(digest for digest in digests if not _is_intact(store, digest))
    paths = [store.audio.path(digest) for digest in sorted(digests.difference(lost))]
    archive = scratch / "backup.zip"
    try:
        for upload in uploads:
            paths += sorted(p for p in (store.uploads / upload.name).rglob("*") if not p.is_dir())
        check_room(scratch, sum(path.stat().st_size for path in paths))
        files = {DATABASE_FILE: scratch / DATABASE_FILE}
        files |= {path.relative_to(store.folder).as_posix(): path for path in paths}
        manifest = pack(archive, files, lost, progress)
    except FileNotFoundError:
        if _all_remain(store, uploads):
            raise
        return None
    if not _all_remain(store, earlier + uploads):
        return None
    _check_replaceable(out)
    if lost and out.exists() and (held := set(lost) - set(read_manifest(out).lost_audio)):
        raise StudyError(
            f"{store.folder} has lost {counted(len(held), 'audio file')} that {out} may still "
            "hold, so that is not replaced. Back up to another name."
        )
    archive.replace(out)
    sync_names([out], out.parent)
    return manifest


def _check_replaceable(out: Path) -> None:
    if not out.exists():
        return
    refusal = StudyError(f"{out} exists, and is not a backup to replace. Choose another name.")
    if not out.is_file():
        raise refusal
    try:
        read_manifest(out)
    except StudyError as error:
        raise refusal from error


def _is_intact(store: Store, digest: str) -> bool:
    try:
        with store.audio.path(digest).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == digest
    except FileNotFoundError:
        return False


def _all_remain(store: Store, uploads: list[Upload]) -> bool:
    present = {(upload.name, upload.timestamp) for upload in list_uploads(store)}
    return all((upload.name, upload.timestamp) in present for upload in uploads)
