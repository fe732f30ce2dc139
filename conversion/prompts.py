"""The text of a corpus's sentences, from Festival prompts, a CSV file, or `.txt` files."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path

from conversion.errors import ConversionError

_USUAL_FILES = (
    "cmuarctic.data",
    "txt.done.data",
    "etc/txt.done.data",
    "prompts.csv",
    "prompts.tsv",
)
_FESTIVAL = re.compile(r'^[^\S\n]*\(\s*(\S+)\s+"(.*)"\s*\)[^\S\n]*$', re.MULTILINE)
_TEXT_HEADERS = ("text", "prompt", "transcript", "transcription", "sentence")
MOST_BYTES = 20_000_000
MOST_LINES = 500_000


def find_prompts(
    root: Path, speakers: Iterable[Mapping[str, Path]], chosen: Path | None = None
) -> dict[str, str]:
    """Text by sentence id, from the `chosen` file or folder, or from where corpora keep it."""
    recordings = [(sentence, path) for own in speakers for sentence, path in own.items()]
    ids = {_plain(name): s for s, path in recordings for name in (path.stem, s)}
    if chosen and not chosen.is_dir():
        prompts = read_prompts(chosen, ids)
        if not prompts:
            raise ConversionError(
                f"{chosen} has the text of no sentence. Give each a row with its id, such as "
                f"'{recordings[0][0]}', and its text."
            )
        return prompts
    prompts = {}
    if chosen:
        texts = sorted(chosen.rglob("*.txt"))
    else:
        texts = [path.with_suffix(".txt") for _, path in recordings]
        for folder in (root, *sorted(root.iterdir())):
            for name in _USUAL_FILES:
                if (folder / name).is_file():
                    prompts = read_prompts(folder / name, ids) | prompts
    for path in texts:
        sentence = ids.get(_plain(path.stem))
        if sentence and sentence not in prompts and path.is_file():
            prompts[sentence] = _tidy(_read(path))
    return {sentence: text for sentence, text in prompts.items() if text}


def read_prompts(path: Path, ids: Mapping[str, str]) -> dict[str, str]:
    """The text of those sentences in one file that `ids` knows."""
    content = _read(path)
    entries = [(name, text.replace('\\"', '"')) for name, text in _FESTIVAL.findall(content)]
    prompts: dict[str, str] = {}
    for name, text in entries or _table_entries(path, content, ids):
        sentence = ids.get(_plain(name))
        if sentence and prompts.setdefault(sentence, _tidy(text)) != _tidy(text):
            raise ConversionError(f"{path} gives sentence '{sentence}' two texts. Keep one.")
    return {sentence: text for sentence, text in prompts.items() if text}


def _table_entries(path: Path, content: str, ids: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    # The separator and the id column are those that reveal the most known ids.
    try:
        tables = {
            mark: list(csv.reader(io.StringIO(content), delimiter=mark, skipinitialspace=True))
            for mark in ",;\t|"
        }
    except csv.Error as error:
        raise ConversionError(f"{path} cannot be read as CSV: {error}.") from error

    def known(layout: tuple[str, int]) -> list[list[str]]:
        rows, column = tables[layout[0]], layout[1]
        return [row for row in rows if len(row) > max(column, 1) and _plain(row[column]) in ids]

    delimiter, id_column = max(product(tables, range(4)), key=lambda layout: len(known(layout)))
    rows = known((delimiter, id_column))
    if not rows:
        return
    above = tables[delimiter][: tables[delimiter].index(rows[0])]
    headers = [[cell.strip().lower() for cell in row] for row in above]
    named = [
        (row.index(name), len(row)) for name in _TEXT_HEADERS for row in headers if name in row
    ]
    width = min(map(len, rows))
    wordiest = max(
        (column for column in range(width) if column != id_column),
        key=lambda column: sum(len(row[column]) for row in rows),
    )
    column, width = next((found for found in named if found[0] != id_column), (wordiest, width))
    for row in rows:
        # Typed by hand, a text may hold the separator without quotes around it.
        cells = row[column : column + 1 + max(len(row) - width, 0)]
        yield row[id_column], f"{delimiter} ".join(filter(None, cells))


def _read(path: Path) -> str:
    remedy = "too large for prompts. Keep only the corpus's own sentences in it."
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ConversionError(f"{path} is over {MOST_BYTES // 10**6} MB, {remedy}")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ConversionError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise ConversionError(
            f"{path} cannot be read: {error.strerror}. Check the path."
        ) from error
    if "\0" in text:
        raise ConversionError(f"{path} has NUL characters. Save it as UTF-8.")
    if text.count("\n") > MOST_LINES:
        raise ConversionError(f"{path} has over {MOST_LINES:,} lines, {remedy}")
    return text


def _plain(name: str) -> str:
    """An id as spreadsheets and people may change it: in case, zeros, or with a file's ending."""
    name = re.sub(r"\.(wav|flac|mp3|ogg)$", "", unicodedata.normalize("NFKC", name).strip().lower())
    return name.lstrip("0") or name


def _tidy(text: str) -> str:
    return " ".join(text.split())
