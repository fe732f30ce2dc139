"""Writing a commented study file that builds as it stands."""

import json
import os
import re
import warnings
from itertools import combinations
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from conversion.corpus import find_sentences, find_speakers
from conversion.errors import ConversionWarning, listing
from evalapp.errors import StudyError
from evalapp.resources import bundled
from evalapp.services.split import default_split
from evalapp.study.keys import check_name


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
    environment = Environment(
        loader=FileSystemLoader(bundled("templates")), trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {
        "toml": _toml,
        "key": lambda key: key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _toml(key),
        "relative": lambda path: _relative(path, out),
    }
    text = environment.get_template("study.toml.jinja").render(
        name=name or re.sub(r"[^a-z0-9]+", "-", folder.name.lower())[:64].strip("-") or "study",
        corpus=_corpus_table(corpus) if corpus else None,
        systems=_system_folders(samples) if samples else {},
    )
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(text, encoding="utf-8")


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)  # TOML writes these as JSON does


def _relative(path: Path, out: Path) -> str:
    """Relative where the two share a folder, so that they can be moved together."""
    path, base = path.resolve(), out.resolve().parent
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


def _corpus_table(corpus: Path) -> dict[str, object]:
    speakers = {name: find_sentences(folder) for name, folder in find_speakers(corpus).items()}
    if len(speakers) < 2:
        raise StudyError(f"{corpus} needs a subfolder of audio for each of two or more speakers.")
    shared = {
        f"{source}:{target}": len(speakers[source].keys() & speakers[target].keys())
        for source, target in combinations(speakers, 2)
    }
    pair = max(shared, key=shared.__getitem__)
    if shared[pair] < 2:
        raise StudyError(
            f"No two speakers in {corpus} share two sentences. The recordings of one sentence "
            "need the same file name in each speaker's folder."
        )
    train, test = default_split(shared[pair])
    return {"path": corpus, "speakers": list(speakers), "pair": pair, "train": train, "test": test}
