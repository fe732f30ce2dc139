"""The commands that make and rehearse a study."""

from pathlib import Path

import click

from evalapp.cli.common import (
    EXISTING_FILE,
    FILE,
    data_option,
    opened_store,
    progress_bar,
    scheduler_option,
)

_EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option(
    "--corpus", type=_EXISTING_FOLDER, help="A folder for each speaker, to be converted here."
)
@click.option("--samples", type=_EXISTING_FOLDER, help="A folder for each system, made elsewhere.")
@click.option(
    "--out",
    type=FILE,
    default="study.toml",
    show_default=True,
)
@click.option("--name", help="The study's name in links. Default: the folder's.")
@data_option
def init(
    corpus: Path | None, samples: Path | None, out: Path, name: str | None, data: Path
) -> None:
    """Write a study file for your folders of audio."""
    from evalapp.services.starter import write_starter

    if not corpus and not samples:
        raise click.UsageError("Give --corpus DIR, --samples DIR, or both.")
    write_starter(out, corpus=corpus, samples=samples, name=name)
    click.echo(f"Wrote {out}. Look it over, then run: evalapp build {out}")


@click.command()
@click.argument("study_file", type=EXISTING_FILE)
@scheduler_option
@data_option
def build(study_file: Path, scheduler: str | None, data: Path) -> None:
    """Convert, level and store a study, open for listeners."""
    name = build_and_report(study_file, data, scheduler)
    click.echo(f"Run 'evalapp serve', and send listeners to /s/{name}.")


def build_and_report(study_file: Path, data: Path, scheduler: str | None = None) -> str:
    from evalapp.services.build import build_study

    with progress_bar() as progress:
        report = build_study(study_file, data, scheduler=scheduler, progress=progress)
    click.echo("\n".join(report.lines))
    return report.name


@click.command()
@click.argument("name")
@click.option("--listeners", type=click.IntRange(1, 10_000), default=20, show_default=True)
@data_option
def simulate(name: str, listeners: int, data: Path) -> None:
    """Rehearse a study with simulated listeners."""
    from evalapp.services.simulate import simulate_listeners

    with progress_bar() as progress:
        simulate_listeners(opened_store(data), name, listeners, progress=progress)
    click.echo(
        f"{listeners} simulated listeners took '{name}'. Their answers are made up, and kept "
        f"apart from real ones. See them with: evalapp results {name} --simulated"
    )


@click.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask for the name to be typed.")
@data_option
def delete(name: str, yes: bool, data: Path) -> None:
    """Erase a study, its answers, and the audio that only it uses."""
    from conversion.errors import counted
    from evalapp.services.console.cards import study_card
    from evalapp.services.deletion import delete_study, real_answer_count

    store = opened_store(data)
    study_card(store, name)
    answers = f"{counted(real_answer_count(store, name), 'answer')} from real listeners"
    question = f"This erases '{name}' for good, with {answers}. Type its name to go on"
    if not yes and click.prompt(question).strip() != name:
        raise click.ClickException("That is not the study's name, so nothing was deleted.")
    delete_study(store, name)
    click.echo(f"'{name}' is deleted, with {answers}.")
