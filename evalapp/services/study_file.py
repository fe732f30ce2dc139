"""Reading a study file."""

import io
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from conversion.validation import explain
from evalapp.errors import StudyError
from evalapp.protocols import PROTOCOLS
from evalapp.study.schema import Study

MOST_BYTES = 1_000_000


def read_study_file(path: Path) -> tuple[Study, str]:
    """The study, and the file's text."""
    with path.open("rb") as file:
        text = study_text(file.read(MOST_BYTES + 1), path)
    return parse_study(text, path), text


def study_text(content: bytes, path: Path | str) -> str:
    if len(content) > MOST_BYTES:
        raise StudyError(f"{path} is over 1 MB, so it is no study file.")
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise StudyError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from error


def parse_toml(text: str, path: Path | str = "The study file") -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise StudyError(f"{path} is not valid TOML: {error}{_hint(text, error)}") from error
    except RecursionError as error:
        raise StudyError(f"{path} has brackets nested too deeply for a study file.") from error


def parse_study(text: str, path: Path | str) -> Study:
    """`path` names the file in a message."""
    try:
        return Study.model_validate(parse_toml(text, path), context=PROTOCOLS)
    except ValidationError as error:
        raise StudyError("\n  ".join([f"In {path}:", *explain(error).splitlines()])) from error


def _hint(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    remedy = ""
    if "\\" in line:
        remedy = "Put a Windows path in single quotes, as in 'C:\\speech', or write it with '/'."
    elif re.search("[“”‘’]", line):
        remedy = 'Use straight quotes ("), not the curly ones of a word processor.'
    elif re.search(r"=\s*[^\W\d]", line):
        remedy = 'Text goes in quotes, as in type = "mos"; true and false are in lower case.'
    elif re.search(r"=\s*-?\d+,\d", line):
        remedy = "Write a number with a decimal point, not a comma."
    elif not line.isascii() or "\0" in line:
        remedy = f"Look for an invisible or unusual character: {line[:60]!a}"
    return f"\n  {line.strip()[:200]}\n{remedy}".rstrip()
