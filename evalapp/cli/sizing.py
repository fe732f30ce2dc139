"""The command that sizes a study."""

from pathlib import Path

import click

from evalapp.cli.common import EXISTING_FILE, column_option, data_option, scale_option

_SEVERAL = click.IntRange(2, 100_000)


@click.command()
@click.option(
    "--difference", type=click.FloatRange(0, 100, min_open=True), help="The least to find."
)
@click.option("--listeners", type=_SEVERAL, help="How many you can have.")
@click.option("--sentences", type=_SEVERAL, help="Default: several counts.")
@click.option("--type", "kind", default="mos", show_default=True)
@click.option("--systems", type=_SEVERAL, default=2, show_default=True)
@click.option("--trials", type=_SEVERAL, default=40, show_default=True, help="For each listener.")
@click.option("--power", type=click.FloatRange(0.5, 0.999), default=0.8, show_default=True)
@click.option(
    "--pilot",
    type=EXISTING_FILE,
    help="Ratings to take the variances from. Default: typical ones.",
)
@column_option
@scale_option
@data_option
def plan(
    difference: float | None,
    listeners: int | None,
    sentences: int | None,
    kind: str,
    systems: int,
    trials: int,
    power: float,
    pilot: Path | None,
    columns: dict[str, str],
    scale: tuple[float, float] | None,
    data: Path,
) -> None:
    """Tell how many listeners and sentences a difference needs, or what a design can find."""
    from evalapp.services.sizing import advise, pilot_variances

    if (columns or scale) and not pilot:
        raise click.UsageError("--column and --scale describe a --pilot, and none is given.")
    lines = advise(
        kind.lower(),
        pilot=pilot_variances(pilot, kind.lower(), columns, scale) if pilot else None,
        difference=difference,
        listeners=listeners,
        sentences=sentences,
        systems=systems,
        trials=trials,
        power=power,
    )
    click.echo("\n".join(lines))
