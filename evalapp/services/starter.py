"""Writing a commented study file that builds as it stands."""

import os
import re
import warnings
from collections.abc import Collection, Mapping
from itertools import combinations
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from conversion.corpus import find_sentences, find_speakers, natural_order
from conversion.errors import ConversionWarning, listing
from evalapp.errors import StudyError
from evalapp.resources import bundled
from evalapp.services.split import default_split
from evalapp.services.toml_literals import key_literal, literal
from evalapp.study.keys import check_name

_NEXT_STEPS = (
    "# Build this with 'evalapp build', then run 'evalapp serve'. Paths are relative to this file."
)


def write_starter(
    out: Path, *, corpus: Path | None, samples: Path | None, name: str | None = None
) -> None:
    if out.exists():
        raise StudyError(f"{out} exists. Remove it, or name another file with --out.")
    try:
        check_name(name or "study")
    except ValueError as error:
        raise StudyError(f"--name: {error}.") from error
    folder = (corpus or samples or Path()).resolve()
    text = starter_text(name or name_from(folder.name), out.parent, corpus=corpus, samples=samples)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(f"{_NEXT_STEPS}\n\n{text}", encoding="utf-8")


def name_from(words: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", words.lower())[:64].strip("-") or "study"


def starter_text(
    name: str,
    base: Path,
    *,
    corpus: Path | None,
    samples: Path | None,
    unusable: Mapping[str, Collection[str]] | None = None,
) -> str:
    """For a file in the folder `base`. What is `unusable` in a folder that it uses is skipped."""
    table, skip = _corpus_table(corpus, unusable) if corpus else (None, set())
    systems = _system_folders(samples) if samples else {}
    if unusable:
        skip = skip.union(*(unusable.get(system, ()) for system in systems))
    environment = Environment(
        loader=FileSystemLoader(bundled("templates")), trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {
        "toml": literal,
        "key": key_literal,
        "relative": lambda path: _relative(path, base),
    }
    return environment.get_template("study.toml.jinja").render(
        name=name, corpus=table, systems=systems, skip=sorted(skip, key=natural_order)
    )


def _relative(path: Path, base: Path) -> str:
    """Relative where the two share a folder, so that they can be moved together."""
    path, base = path.resolve(), base.resolve()
    together = path.parts[:2] == base.parts[:2]
    return (Path(os.path.relpath(path, base)) if together else path).as_posix()


def _system_folders(samples: Path) -> dict[str, Path]:
    if systems := find_speakers(samples):
        folders = (f for f in sorted(samples.glob("[!._]*")) if f.is_dir())
        if empty := [folder.name for folder in folders if folder not in systems.values()]:
            warnings.warn(
                f"Left out, with no audio: {listing(empty)}.", ConversionWarning, stacklevel=2
            )
        return systems
    raise StudyError(f"{samples} needs a subfolder of audio for each system, and has none.")


def _corpus_table(
    corpus: Path, unusable: Mapping[str, Collection[str]] | None
) -> tuple[dict[str, object], set[str]]:
    """With the chosen pair's sentences to skip."""
    found = {name: set(find_sentences(folder)) for name, folder in find_speakers(corpus).items()}
    speakers = {name: own - set((unusable or {}).get(name, ())) for name, own in found.items()}
    if len(speakers) < 2:
        raise StudyError(f"{corpus} needs a subfolder of audio for each of two or more speakers.")
    shared = {
        (source, target): len(speakers[source] & speakers[target])
        for source, target in combinations(speakers, 2)
    }
    pair = max(shared, key=shared.__getitem__)
    if shared[pair] < 2:
        raise StudyError(
            f"No two speakers in {corpus} share two sentences. The recordings of one sentence "
            "need the same file name in each speaker's folder."
        )
    train, test = default_split(shared[pair])
    source, target = pair
    skip = (found[source] | found[target]) - (speakers[source] & speakers[target])
    table = {"path": corpus, "speakers": list(speakers), "pair": f"{source}:{target}"}
    return table | {"train": train, "test": test}, set() if unusable is None else skip
