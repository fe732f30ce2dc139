"""The commands that work on audio outside any study."""

from pathlib import Path

import click

from conversion.errors import counted
from conversion.files import written_together
from evalapp.cli.common import (
    FILE,
    FOLDER,
    claimed_cache,
    data_option,
    parse_keys,
    progress_bar,
)


@click.command()
@click.option("--source", type=FOLDER, required=True, help="The source speaker's recordings.")
@click.option("--target", type=FOLDER, required=True, help="The target speaker's recordings.")
@click.option("--out", type=FILE, required=True, help="The model file to write.")
@click.option("--method", metavar="NAME", help="The spectral method.  [default: kernel-ridge]")
@click.option(
    "--sentences",
    type=click.IntRange(min=1),
    metavar="N",
    help="Train on the first N shared sentences.  [default: all]",
)
@click.option(
    "--set",
    "keys",
    multiple=True,
    callback=parse_keys,
    metavar="KEY=VALUE",
    help="One of a system's keys, as in postfilter=none. May be repeated.",
)
@data_option
def train(
    source: Path,
    target: Path,
    out: Path,
    method: str | None,
    sentences: int | None,
    keys: dict[str, str],
    data: Path,
) -> None:
    """Train one system on two speakers' recordings of the same sentences."""
    import conversion

    if method and keys.setdefault("method", method) != method:
        raise click.UsageError("--method and --set name different methods. Give one.")
    replacing = out.exists()
    if replacing:
        try:
            conversion.load(out)
        except conversion.ConversionError as error:
            raise click.ClickException(
                f"{out} exists, and is not a model that can be replaced. "
                "Remove it, or choose another name."
            ) from error
    with progress_bar() as progress:
        system = conversion.train(
            source, target, keys, sentences=sentences, cache=claimed_cache(data), progress=progress
        )
    with written_together([out.parent]):
        conversion.save(system, out)
    verb = "Replaced" if replacing else "Wrote"
    click.echo(f"{verb} {out}: {system.settings.method} at {system.rate} Hz.")


_files_argument = click.argument("files", type=FILE, nargs=-1, required=True)
_out_option = click.option("--out", type=FOLDER, required=True, help="The folder for <stem>.wav.")
_overwrite_option = click.option("--overwrite", is_flag=True, help="Replace files already there.")


@click.command()
@click.argument("model", type=FILE)
@_files_argument
@_out_option
@_overwrite_option
@data_option
def convert(model: Path, files: tuple[Path, ...], out: Path, overwrite: bool, data: Path) -> None:
    """Convert the source speaker's FILES with a trained MODEL."""
    import conversion

    system = conversion.load(model)
    with progress_bar() as progress, written_together([out]):
        written = conversion.convert(
            system, files, out, overwrite=overwrite, cache=claimed_cache(data), progress=progress
        )
    _report(written, out)


@click.command()
@_files_argument
@_out_option
@_overwrite_option
@data_option
def sinewave(files: tuple[Path, ...], out: Path, overwrite: bool, data: Path) -> None:
    """Reduce the speech in FILES to its pure prosody."""
    import conversion

    with progress_bar() as progress, written_together([out]):
        written = conversion.sinewaves(
            files,
            out,
            overwrite=overwrite,
            cache=claimed_cache(data, create=True),
            progress=progress,
        )
    _report(written, out)


def _report(written: list[Path], out: Path) -> None:
    click.echo(f"Wrote {counted(len(written), 'file')} to {out}.")
