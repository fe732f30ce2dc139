"""The command that measures any system's audio."""

from pathlib import Path

import click

from evalapp.cli.common import FOLDER, data_option, progress_bar


@click.command()
@click.option("--converted", type=FOLDER, required=True, help="The audio to measure.")
@click.option("--target", type=FOLDER, required=True, help="The target speaker's recordings.")
@click.option("--source", type=FOLDER, help="The source speaker's, which theta_st needs.")
@click.option("--out", type=FOLDER, required=True, help="The folder for the CSV files.")
@click.option(
    "--seeds",
    type=click.IntRange(1, 20),
    default=1,
    show_default=True,
    help="Average theta_st over this many models of each speaker.",
)
@data_option
def score(
    converted: Path, target: Path, source: Path | None, out: Path, seeds: int, data: Path
) -> None:
    """Measure converted speech from any system against the target's recordings.

    Files are matched by name. The speaker models train on those that were not converted.
    """
    from evalapp.report.terminal import print_table
    from evalapp.services.scoring import FILES, score_folder

    with progress_bar() as progress:
        table = score_folder(
            converted, target, source, out, seeds=seeds, cache=data / "cache", progress=progress
        )
    print_table(table)
    click.echo(f"Wrote to {out}: {', '.join(FILES)}")
