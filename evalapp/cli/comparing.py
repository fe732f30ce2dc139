"""The commands that list the conversion methods, and compare them on a corpus."""

from pathlib import Path

import click

from conversion.errors import counted
from evalapp.cli.common import (
    FOLDER,
    data_option,
    parse_keys,
    progress_bar,
    scheduler_option,
)


@click.command()
@click.argument("corpus", type=FOLDER)
@click.option(
    "--pairs",
    default="all",
    show_default=True,
    metavar="A:B,…",
    help="Pairs of speakers as source:target, or 'all' for every pair both ways.",
)
@click.option(
    "--methods",
    default="thesis",
    show_default=True,
    metavar="M,…",
    help="Methods, each perhaps with settings, as in dkpls:centres=100:alignment=linear. "
    "'thesis' is the ten from pls to dkpls that the thesis compares, and 'all' is every method.",
)
@click.option(
    "--train",
    metavar="N,…",
    help="Train on the first N shared sentences. May be several, as in 5,20.  [default: up to 20]",
)
@click.option(
    "--test",
    type=click.IntRange(min=1),
    metavar="N",
    help="Test on the last N shared sentences.  [default: up to 10]",
)
@click.option("--out", type=FOLDER, required=True, help="The folder for the tables and report.")
@click.option("--audio", is_flag=True, help="Also write the converted audio, and measure θst.")
@click.option(
    "--category",
    "categories",
    multiple=True,
    callback=parse_keys,
    metavar="SPEAKER=CATEGORY",
    help="female, male or child, where the guess from F0 is wrong. May be repeated.",
)
@scheduler_option
@data_option
def compare(
    corpus: Path,
    pairs: str,
    methods: str,
    train: str | None,
    test: int | None,
    out: Path,
    audio: bool,
    categories: dict[str, str],
    scheduler: str | None,
    data: Path,
) -> None:
    """Compare conversion methods on pairs of speakers, by objective measures.

    CORPUS has a folder for each speaker. After an interruption, run the command again: finished
    work is not repeated.
    """
    from evalapp.report.comparison.tables import brief_identity_table, distortion_table
    from evalapp.report.terminal import print_table
    from evalapp.services.compare import compare

    with progress_bar() as progress:
        comparison = compare(
            corpus,
            pairs=pairs,
            methods=methods,
            train=train,
            test=test,
            out=out,
            audio=audio,
            categories=categories,
            cache=data / "cache",
            scheduler=scheduler,
            progress=progress,
        )
    print_table(distortion_table(comparison))
    if audio:
        print_table(brief_identity_table(comparison))
    click.echo(f"\nWrote to {out}. Start with {out / 'report.html'}")
    if failed := comparison.failures:
        raise click.ClickException(
            f"{counted(len(failed), 'result')} could not be made: see the notes above."
        )


@click.command()
@click.argument("name", required=False)
@data_option
def methods(name: str | None, data: Path) -> None:
    """List the conversion methods and their settings, or explain the one called NAME."""
    from conversion.catalogue import catalogue

    page = click.HelpFormatter()
    for section in catalogue(name):
        page.write_paragraph()
        page.write_text(section.title)
        if section.rows:
            with page.indentation():
                page.write_dl(section.rows)
    if name is None:
        page.write_paragraph()
        page.write_text(
            "A choice's own settings are in brackets, and 'evalapp methods NAME' explains them. "
            "Give keys in a study file, to 'train' as --set KEY=VALUE, or to 'compare' as "
            "METHOD:KEY=VALUE."
        )
    click.echo(page.getvalue(), nl=False)
