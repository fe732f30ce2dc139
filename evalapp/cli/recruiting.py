"""The commands that control who takes a study."""

from pathlib import Path
from typing import Literal

import click

from evalapp.cli.common import data_option, opened_store


@click.command()
@click.argument("name")
@click.argument("new", type=click.Choice(["open", "paused", "closed"]), required=False)
@data_option
def state(name: str, new: Literal["open", "paused", "closed"] | None, data: Path) -> None:
    """Show a study's state, or open, pause or close it.

    A paused study admits nobody new. A closed one also stops those under way.
    """
    from evalapp.services.admission import change_state

    click.echo(f"'{name}' is {change_state(opened_store(data), name, new)}.")


@click.command()
@click.argument("name")
@click.argument("labels", nargs=-1)
@click.option("--count", type=click.IntRange(0), default=0, help="Add this many numbered ones.")
@click.option(
    "--site", default="http://127.0.0.1:8000", show_default=True, help="The links' start."
)
@data_option
def invite(name: str, labels: tuple[str, ...], count: int, site: str, data: Path) -> None:
    """Print a personal link for each of LABELS, or all the links so far."""
    from evalapp.services import admission

    codes = admission.invite(opened_store(data), name, labels, count)
    page = f"{site.rstrip('/')}/s/{name}"
    for label, code in codes.items():
        click.echo(f"{label}\t{admission.personal_link(page, code)}")
    if not codes:
        click.echo(f"'{name}' has no invitations. Give some labels, or --count.", err=True)
