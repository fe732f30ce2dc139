"""The commands that read a study's results."""

from pathlib import Path

import click

from evalapp.cli.common import data_option

simulated_option = click.option(
    "--simulated", is_flag=True, help="Use the simulated listeners in place of the real ones."
)


@click.command()
@click.argument("name")
@simulated_option
@data_option
def results(name: str, simulated: bool, data: Path) -> None:
    """Print a study's tables."""
    from evalapp.report.terminal import print_document
    from evalapp.services.results import describe, study_results
    from evalapp.services.studies import open_store

    print_document(describe(study_results(open_store(data), name, simulated=simulated)))


@click.command()
@click.argument("name")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@simulated_option
@data_option
def export(name: str, out: Path, simulated: bool, data: Path) -> None:
    """Write a study's answers and statistics as CSV files, with a report."""
    from evalapp.services.export import export_study
    from evalapp.services.studies import open_store

    written = export_study(open_store(data), name, out, simulated=simulated)
    click.echo("Wrote, from simulated listeners:" if simulated else "Wrote:")
    for path in written:
        click.echo(f"  {path}")
