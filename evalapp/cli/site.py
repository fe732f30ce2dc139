"""The commands that run the site."""

from pathlib import Path
from socket import socket as Socket

import click

from evalapp.cli.common import data_option, opened_store
from evalapp.cli.study import build_and_report

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks one."
)


@click.command()
@port_option
@data_option
def demo(port: int, data: Path) -> None:
    """Build the bundled study and serve it."""
    from evalapp.resources import bundled
    from evalapp.web.server import listen_on

    # Before the build, so that a port in use costs no wait.
    with listen_on("127.0.0.1", port) as socket:
        click.echo("Converting the demo's synthetic speech…")
        build_and_report(bundled("demo") / "study.toml", data)
        _serve(socket, data, demo=True)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 admits others.")
@port_option
@data_option
def serve(host: str, port: int, data: Path) -> None:
    """Serve every built study to listeners, and the console to experimenters."""
    from evalapp.web.server import listen_on

    with listen_on(host, port) as socket:
        _serve(socket, data)


def _serve(socket: Socket, data: Path, *, demo: bool = False) -> None:
    from evalapp.services.accounts import opening_link
    from evalapp.services.studies import study_names
    from evalapp.web.server import address_of, run

    store = opened_store(data, create=True)
    address = address_of(socket)
    names = study_names(store)
    click.echo(f"Serving at {address}/ until Ctrl+C.")
    for name in names:
        click.echo(f"  Listeners: {address}/s/{name}")
    if not names:
        click.echo(f"  {data} has no study yet. Make one in the console, or with 'evalapp build'.")
    if key := opening_link(store, demo=demo):
        purpose = "signs you in" if demo else "creates the first account, once"
        click.echo(f"  Console:   {address}/admin/sign-in?key={key} ({purpose})")
    else:
        click.echo(f"  Console:   {address}/admin/")
    run(store, socket)
