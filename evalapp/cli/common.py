"""What the commands share: the data folder, kinds of option and the progress bar."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from conversion.parallel import Progress

if TYPE_CHECKING:
    from evalapp.store.engine import Store

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

data_option = click.option(
    "--data",
    type=FOLDER,
    default="evalapp-data",
    envvar="EVALAPP_DATA",
    show_default=True,
    show_envvar=True,
    help="The folder for the database, audio and caches.",
)
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run the heavy work on this Dask cluster, whose workers share the audio and --data.",
)


def parse_keys(_: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    keys: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"'{pair}' should be {option.metavar}.")
        if keys.setdefault(key.strip(), value.strip()) != value.strip():
            raise click.BadParameter(f"'{key.strip()}' is given twice. Keep one.")
    return keys


column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    callback=parse_keys,
    metavar="ROLE=HEADER",
    help="Where a role is in the ratings, as in listener=WorkerId. May be repeated.",
)
scale_option = click.option(
    "--scale", type=(float, float), metavar="LOW HIGH", help="The ratings' scale, if it is unusual."
)


def opened_store(data: Path, *, create: bool = False) -> "Store":
    """The data folder's store, which closes when the command ends."""
    from evalapp.services.disk import explaining_full_disk
    from evalapp.services.studies import open_store

    with explaining_full_disk(data):
        return click.get_current_context().with_resource(closing(open_store(data, create=create)))


def claimed_cache(data: Path, *, create: bool = False) -> Path:
    """The data folder's cache, which is safe from clearing until the command ends.

    Records are made again if they go, so only a command that keeps audio there must `create` it.
    """
    from conversion.cache_versions import claimed

    if create or (data / "cache").exists():
        click.get_current_context().with_resource(claimed(data / "cache"))
    return data / "cache"


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yield a callback that draws a bar on a terminal, and does nothing elsewhere."""
    if not sys.stderr.isatty():
        yield lambda label, done, total: None
        return
    import rich.console
    import rich.markup
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda label, done, total: bar.update(
            task, description=rich.markup.escape(label), completed=done, total=total
        )
