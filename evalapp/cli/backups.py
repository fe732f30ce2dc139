"""The commands that back a site up, and restore it."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from conversion.errors import counted
from evalapp.cli.common import EXISTING_FILE, FILE, data_option, opened_store, progress_bar

if TYPE_CHECKING:
    from evalapp.services.backup_file import Manifest


@click.command()
@click.argument("file", type=FILE, required=False)
@click.option("--out", type=FILE, help="Another way to give FILE.")
@data_option
def backup(file: Path | None, out: Path | None, data: Path) -> None:
    """Copy the database, audio and uploads to one file, even while the site runs."""
    from evalapp.services.backup import back_up
    from evalapp.services.uploads.rules import in_units

    if (file and out) or not (path := file or out):
        raise click.UsageError("Name one file to write, as in: evalapp backup site.zip")
    with progress_bar() as progress:
        manifest = back_up(opened_store(data), path, progress)
    click.echo(f"Wrote {path} ({in_units(path.stat().st_size)}): {_contents(manifest)}.")
    _note_lost_audio(manifest)


@click.command()
@click.argument("file", type=EXISTING_FILE)
@data_option
def restore(file: Path, data: Path) -> None:
    """Return a backup to a new data folder, or a new database."""
    from evalapp.services.restore import restore_backup

    with progress_bar() as progress:
        manifest = restore_backup(file, data, progress)
    moment = f"{manifest.made_at:%Y-%m-%d %H:%M} UTC"
    click.echo(f"Restored the backup of {moment} to {data}: {_contents(manifest)}.")
    _note_lost_audio(manifest)


def _contents(manifest: "Manifest") -> str:
    clips = sum(name.startswith("audio/") for name in manifest.files)
    uploads = {name.split("/")[1] for name in manifest.files if name.startswith("uploads/")}
    return f"the database, {counted(clips, 'audio file')} and {counted(len(uploads), 'upload')}"


def _note_lost_audio(manifest: "Manifest") -> None:
    if manifest.lost_audio:
        click.echo(
            f"Note: the backup lacks {counted(len(manifest.lost_audio), 'audio file')}, missing "
            "or damaged in the data folder. After a restore, building a study remakes its audio.",
            err=True,
        )
