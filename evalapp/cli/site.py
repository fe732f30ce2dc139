"""The commands that run the site."""

import ipaddress
import re
from pathlib import Path
from socket import socket as Socket
from typing import TYPE_CHECKING

import click

from evalapp.cli.common import data_option, opened_store
from evalapp.cli.study import build_and_report

if TYPE_CHECKING:
    from evalapp.store.engine import Store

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


def _prefix(_context: click.Context, _option: click.Parameter, text: str) -> str:
    prefix = f"/{text.strip('/')}".rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", prefix, re.ASCII):
        raise click.BadParameter(f"'{text}' should be a plain path, as in /listening.")
    return prefix


def _site(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text and not re.fullmatch(r"https?://[\w.:\[\]-]+/?", text):
        raise click.BadParameter(f"'{text}' should be like https://your.site. A path is --prefix.")
    return text and text.rstrip("/")


def _proxy(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    try:
        return str(ipaddress.ip_address(text)) if text else None
    except ValueError:
        raise click.BadParameter(f"'{text}' should be an IP address, as in 127.0.0.1.") from None


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 admits others.")
@port_option
@click.option(
    "--prefix",
    default="",
    callback=_prefix,
    metavar="PATH",
    envvar="EVALAPP_PREFIX",
    show_envvar=True,
    help="Serve under this path, as in /listening.",
)
@click.option(
    "--trust-proxy",
    "proxy",
    callback=_proxy,
    metavar="ADDRESS",
    envvar="EVALAPP_TRUST_PROXY",
    show_envvar=True,
    help="Believe X-Forwarded-For, -Host and -Proto from this IP address alone.",
)
@click.option(
    "--site",
    callback=_site,
    metavar="URL",
    envvar="EVALAPP_SITE",
    show_envvar=True,
    help="The proxy's public address, as in https://your.site, for the printed links.",
)
@data_option
def serve(
    host: str, port: int, prefix: str, proxy: str | None, site: str | None, data: Path
) -> None:
    """Serve every built study to listeners, and the console to experimenters."""
    from evalapp.web.server import listen_on

    if site and not proxy:
        raise click.UsageError(
            "--site needs --trust-proxy with the proxy's IP address, as in 127.0.0.1. Without it, "
            "cookies are not Secure and all clients share one address."
        )
    with listen_on(host, port) as socket:
        _serve(socket, data, prefix=prefix, proxy=proxy, site=site)


def _serve(
    socket: Socket,
    data: Path,
    *,
    demo: bool = False,
    prefix: str = "",
    proxy: str | None = None,
    site: str | None = None,
) -> None:
    from evalapp.web.server import MOST_CONNECTIONS, address_of, serving

    store = opened_store(data, create=True)
    address = address_of(socket)
    with serving(store, socket, prefix=prefix, proxy=proxy) as server:
        click.echo(f"Serving at {address}{prefix}/ until Ctrl+C.")
        _print_links(store, data, (site or address) + prefix, demo=demo)
        if (limit := server.adj.connection_limit) < MOST_CONNECTIONS // 4:
            click.echo(f"  The system's limit on open files leaves room for {limit} connections.")
        server.run()


def _print_links(store: "Store", data: Path, address: str, *, demo: bool) -> None:
    from evalapp.services.accounts import opening_link
    from evalapp.services.studies import study_names

    names = study_names(store)
    for name in names:
        click.echo(f"  Listeners: {address}/s/{name}")
    if not names:
        click.echo(f"  {data} has no study yet. Make one in the console, or with 'evalapp build'.")
    if key := opening_link(store, demo=demo):
        purpose = "signs you in" if demo else "creates the first account, once"
        click.echo(f"  Console:   {address}/admin/sign-in?key={key} ({purpose})")
    else:
        click.echo(f"  Console:   {address}/admin/")
