"""The command that measures how well a few sentences cover a voice."""

import re
from pathlib import Path

import click

from conversion.errors import counted
from evalapp.cli.common import FOLDER, data_option, progress_bar


def _names(_: click.Context, __: click.Parameter, text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _sizes(context: click.Context, option: click.Parameter, text: str) -> list[int]:
    words = re.findall(r"[^,\s]+", text)
    return [click.IntRange(min=1).convert(word, option, context) for word in words]


@click.command()
@click.argument("corpus", type=FOLDER)
@click.option(
    "--speakers",
    default="",
    callback=_names,
    metavar="A,B,…",
    help="The speakers to cover, and to take frames from.  [default: all]",
)
@click.option(
    "--sizes",
    default="",
    callback=_sizes,
    metavar="N,…",
    help="Take frames from the first N shared sentences.  "
    "[default: those of 5,10,20,50,100 that fit]",
)
@click.option(
    "--test",
    type=click.IntRange(min=1),
    metavar="N",
    help="Test on the last N shared sentences.  [default: a fifth, up to 20]",
)
@click.option("--out", type=FOLDER, help="A folder for CSV tables, and plots as SVG and PDF.")
@data_option
def coverage(
    corpus: Path,
    speakers: list[str],
    sizes: list[int],
    test: int | None,
    out: Path | None,
    data: Path,
) -> None:
    """Measure how well a few sentences cover a voice.

    Each frame of a speaker's test sentences is replaced by the nearest in a database of their
    own speech, and of each other speaker's. The distortion that is left bounds any conversion
    that selects frames. CORPUS has a folder for each speaker, or is one speaker's folder.
    """
    from conversion.measures.coverage import measure_coverage
    from evalapp.report.coverage import FILES, coverage_files, print_coverage
    from evalapp.services.out_folder import OutFolder

    folder = OutFolder(out, f"the coverage of {corpus.resolve()}") if out else None
    if folder:
        folder.check(FILES)
    with progress_bar() as progress:
        found = measure_coverage(
            corpus, speakers, sizes=sizes, test=test, cache=data / "cache", progress=progress
        )
    print_coverage(found)
    if folder:
        folder.write(coverage_files(found))
        click.echo(f"\nWrote {counted(len(FILES), 'file')} to {out}.")
