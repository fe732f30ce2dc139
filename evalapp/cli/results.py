"""The commands that turn answers into statistics."""

from collections.abc import Sequence
from pathlib import Path

import click

from evalapp.cli.common import (
    EXISTING_FILE,
    FOLDER,
    column_option,
    data_option,
    opened_store,
    scale_option,
)

_simulated_option = click.option(
    "--simulated", is_flag=True, help="Use the simulated listeners in place of the real ones."
)
_out_option = click.option("--out", type=FOLDER, required=True)


@click.command()
@click.argument("name")
@_simulated_option
@data_option
def results(name: str, simulated: bool, data: Path) -> None:
    """Print a study's findings and tables."""
    from evalapp.report.terminal import print_findings
    from evalapp.services.results import study_results

    print_findings(study_results(opened_store(data), name, simulated=simulated).findings)


@click.command()
@click.argument("name")
@_out_option
@_simulated_option
@data_option
def export(name: str, out: Path, simulated: bool, data: Path) -> None:
    """Write a study's answers and statistics as CSV files, with a report."""
    from evalapp.services.export import export_study

    _report(export_study(opened_store(data), name, out, simulated=simulated), out, simulated)


@click.command()
@click.argument("name")
@click.argument("listener")
@click.option("--reason", metavar="TEXT", help="Why, in words for the report.")
@click.option("--undo", is_flag=True, help="Take back an exclusion by hand.")
@data_option
def exclude(name: str, listener: str, reason: str | None, undo: bool, data: Path) -> None:
    """Leave a listener, such as L007, out of a study's results. Nothing is deleted."""
    from evalapp.services.exclusion import exclude_listener, undo_exclusion

    if undo == (reason is not None):
        raise click.UsageError("Give either --reason TEXT or --undo.")
    if reason is None:
        undo_exclusion(opened_store(data), name, listener)
        click.echo(f"{listener} is no longer excluded by hand. Screening rules still apply.")
    else:
        exclude_listener(opened_store(data), name, listener, reason)
        click.echo(f"{listener} is excluded from every test of '{name}'. --undo takes that back.")


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "--type",
    "kind",
    required=True,
    help="mos, similarity, dcr, mushra, ccr, preference, abx or sinewave.",
)
@_out_option
@column_option
@scale_option
@click.option("--reference", metavar="SYSTEM", help="Exclude listeners by this hidden reference.")
@data_option
def analyze(
    file: Path,
    kind: str,
    out: Path,
    columns: dict[str, str],
    scale: tuple[float, float] | None,
    reference: str | None,
    data: Path,
) -> None:
    """Write the statistics and report for ratings from elsewhere, in CSV or XLSX."""
    from evalapp.report.terminal import print_findings
    from evalapp.services.analyze import analyze_file
    from evalapp.services.export import export_findings

    findings = analyze_file(file, kind.lower(), columns=columns, scale=scale, reference=reference)
    written = export_findings(findings, out)
    print_findings(findings)
    _report(written, out, findings.simulated)


def _report(written: Sequence[Path], out: Path, simulated: bool) -> None:
    names = ", ".join(path.name for path in written if path.parent == out)
    folders = sorted(
        {f"{path.relative_to(out).parts[0]}/" for path in written if path.parent != out}
    )
    whose = ", from simulated listeners" if simulated else ""
    click.echo(f"Wrote to {out}{whose}: {', '.join([names, *folders])}")
    click.echo(f"Start with {out / 'report.html'}")
