"""Reading a study file."""

import io
import re
import tomllib
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from conversion.errors import abridged
from conversion.validation import explain
from evalapp.errors import StudyError
from evalapp.protocols import PROTOCOLS
from evalapp.study.schema import Study

MOST_BYTES = 1_000_000
MOST_ENTRIES = 10_000
MOST_TABLES = 200
"""Systems, tests, questions or gold samples."""
_MOST_DEPTH = 16

# tomllib takes quadratic time and memory over a key of many parts, and fails on a huge number.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_ENDLESS = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{32}}|\b\d[\dA-Fa-fox_]{{1000}}")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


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
    if endless := _ENDLESS.search(text):
        line = text.count("\n", 0, endless.start()) + 1
        raise StudyError(f"{path}, line {line}: a number or a dotted key is too long. Shorten it.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise StudyError(f"{path} is not valid TOML: {error}{_hint(text, error)}") from error
    except RecursionError as error:
        raise StudyError(f"{path} has brackets nested too deeply for a study file.") from error


def parse_study(text: str, path: Path | str) -> Study:
    """`path` names the file in a message."""
    keys = parse_toml(text, path)
    if fault := next(_excesses(keys, ()), None):
        raise StudyError(f"In {path}:\n  {fault}")
    try:
        return Study.model_validate(keys, context=PROTOCOLS)
    except ValidationError as error:
        raise StudyError("\n  ".join([f"In {path}:", *explain(error).splitlines()])) from error


def _excesses(value: object, keys: tuple[str, ...]) -> Iterator[str]:
    """What is too much under any key, or cannot be stored."""
    place = ".".join(abridged(key, 60) for key in keys if key) or "a key"
    if len(keys) > _MOST_DEPTH:
        yield f"{place}: the brackets are nested too deeply. Remove some."
    elif isinstance(value, str) and (found := _UNSTORABLE.search(value)):
        yield f"{place}: {found[0]!a} is not a character of text. Remove it."
    elif isinstance(value, dict | list):
        tables = isinstance(value, list) and any(isinstance(entry, dict) for entry in value)
        most = MOST_TABLES if tables or keys == ("systems",) else MOST_ENTRIES
        if len(value) > most:
            yield f"{place}: there are {len(value):,} entries. Keep {most:,} at most."
        for key, entry in value.items() if isinstance(value, dict) else product([""], value):
            yield from _excesses(key, keys)
            yield from _excesses(entry, (*keys, key))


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
