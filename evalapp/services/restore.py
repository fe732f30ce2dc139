"""Returning a backup to a vacant data folder and database."""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from conversion.files import sync_names
from conversion.parallel import Progress
from evalapp.errors import StorageError, StudyError
from evalapp.services import backup_file
from evalapp.services.backup_file import Manifest
from evalapp.store import builds, transfer
from evalapp.store.databases import DATABASE_FILE, URL_VARIABLE
from evalapp.store.engine import Store


def restore_backup(path: Path, data: Path, progress: Progress) -> Manifest:
    """Everything is checked beside its place. The database's one commit then makes it a site."""
    manifest = backup_file.read_manifest(path)
    if (data / DATABASE_FILE).exists():
        with transfer.file_store(data) as existing, existing.read() as connection:
            _check_vacant(connection, existing)
    try:
        with _scratch_in(data) as scratch:
            backup_file.unpack(path, manifest, scratch, progress)
            progress("Restoring the database", 0, 1)
            with backup_file.refusing_damage(path):
                revision = transfer.sound_revision(scratch / DATABASE_FILE)
            if not transfer.is_known(revision):
                raise backup_file.newer(path)
            with transfer.file_store(scratch) as unpacked, unpacked.read() as source:
                for digest in builds.audio_digests(source).difference(manifest.lost_audio):
                    if not unpacked.audio.path(digest).exists():
                        raise backup_file.damaged(path, "it lacks audio that a study plays")
                with closing(Store(data)) as store:
                    _install(unpacked, source, store)
    except (OSError, StorageError) as error:
        raise StudyError(
            f"Nothing was restored: {str(error).rstrip('.')}. Check that the disk of {data} has "
            "room, and that it and the database can be written to."
        ) from error
    return manifest


@contextmanager
def _scratch_in(data: Path) -> Iterator[Path]:
    """Folders that were made only for it go with it."""
    made = [folder for folder in (data, *data.parents) if not folder.exists()]
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".restore-", data) as scratch:
            yield Path(scratch)
    finally:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


def _install(unpacked: Store, source: Connection, store: Store) -> None:
    # The gate keeps out a sweep, a starting build and another restore.
    with store.audio.gate(), ExitStack() as undo:
        with store.read() as target:
            _check_vacant(target, store)
        for upload in list(unpacked.uploads.glob("*")):
            _place_upload(upload, store.uploads / upload.name, undo)
        for clip in list(unpacked.folder.glob("audio/*/*")):
            place = store.audio.path(clip.stem)
            place.parent.mkdir(parents=True, exist_ok=True)
            if not place.exists():
                undo.callback(place.unlink, missing_ok=True)
            clip.replace(place)
        placed = [*store.folder.glob("audio/*/*"), *store.uploads.rglob("*")]
        sync_names(placed, store.folder)
        with store.write() as target:
            _check_vacant(target, store)
            transfer.fill(source, target)
        undo.pop_all()


def _place_upload(upload: Path, place: Path, undo: ExitStack) -> None:
    if not place.exists():
        place.parent.mkdir(exist_ok=True)
        upload.rename(place)
        undo.callback(shutil.rmtree, place, ignore_errors=True)
        return
    # The same upload is there if only the database was lost, or an earlier restore was killed.
    names = [file.relative_to(upload) for file in upload.rglob("*") if file.is_file()]
    if any(filecmp.cmpfiles(upload, place, names, shallow=False)[1:]):
        raise StudyError(f"{place} is another upload of that name. Name a new folder with --data.")


def _check_vacant(connection: Connection, store: Store) -> None:
    if transfer.is_vacant(connection):
        return
    place, remedy = (
        (store.folder, "a new folder with --data")
        if store.is_sqlite
        else ("The database", f"an empty one in {URL_VARIABLE}")
    )
    raise StudyError(
        f"{place} already holds studies or accounts, and a restore replaces nothing. Name {remedy}."
    )
