"""The commands that manage the console's accounts."""

import sys
from pathlib import Path

import click

from evalapp.cli.common import data_option, opened_store


@click.group()
def user() -> None:
    """Add, reset, remove or list the console's accounts.

    A password is asked for on a terminal, and otherwise read from standard input.
    """


@user.command()
@click.argument("name")
@data_option
def add(name: str, data: Path) -> None:
    """Add an account."""
    from evalapp.services.accounts import add_account

    add_account(opened_store(data, create=True), name, _password())
    click.echo(f"Added '{name}'.")


@user.command()
@click.argument("name")
@data_option
def reset(name: str, data: Path) -> None:
    """Set an account's password, and sign it out everywhere."""
    from evalapp.services.accounts import reset_password

    reset_password(opened_store(data), name, _password())
    click.echo(f"'{name}' has a new password.")


@user.command()
@click.argument("name")
@data_option
def remove(name: str, data: Path) -> None:
    """Remove an account. Its studies stay."""
    from evalapp.services.accounts import remove_account

    remove_account(opened_store(data), name)
    click.echo(f"Removed '{name}'.")


@user.command("list")
@data_option
def list_accounts(data: Path) -> None:
    """Print the accounts' names."""
    from evalapp.services.accounts import account_names

    for name in account_names(opened_store(data)):
        click.echo(name)


def _password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")
