"""The `evalapp` command. Commands import what they need when they run, so `--help` is quick."""

import atexit
import gc
import io
import sys
import warnings
from typing import Any

import click

from conversion.errors import ConversionError, ConversionWarning
from evalapp.cli import (
    accounts,
    backups,
    comparing,
    conversion,
    coverage,
    recruiting,
    results,
    scoring,
    site,
    sizing,
    study,
)
from evalapp.errors import StudyError

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _Commands(click.Group):
    """Shows a user's mistake as one message, and a warning as a note."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # a Windows code page lacks some signs
        with warnings.catch_warnings():
            warnings.simplefilter("default", ConversionWarning)
            warnings.showwarning = lambda message, *_: click.echo(f"Note: {message}", err=True)
            try:
                return super().invoke(ctx)
            except (StudyError, ConversionError) as error:
                raise click.ClickException(str(error)) from error
            except BrokenPipeError:
                raise
            except OSError as error:
                place = f"{error.filename}: " if error.filename else ""
                raise click.ClickException(f"{place}{error.strerror or error}") from error


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    commands=[
        site.demo,
        study.init,
        study.build,
        site.serve,
        study.simulate,
        accounts.user,
        recruiting.state,
        recruiting.invite,
        study.delete,
        backups.backup,
        backups.restore,
        results.results,
        results.exclude,
        results.export,
        results.analyze,
        sizing.plan,
        conversion.train,
        conversion.convert,
        conversion.sinewave,
        scoring.score,
        comparing.compare,
        comparing.methods,
        coverage.coverage,
    ],
)
@click.version_option(package_name="evalapp")
def main() -> None:
    """Listening tests and evaluation for voice conversion."""
    # Looking for garbage among the imported modules, as they load and again at exit, would take
    # a third of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
