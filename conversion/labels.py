"""Phone labels, from a `.lab` file beside a recording or in a `lab` folder beside its own.

Festival and xwaves give an end time, a colour and a phone, under a header that ends with `#`.
HTK and HTS give a start, an end, and a phone that may be named with its context and its state.
"""

import re
from pathlib import Path
from typing import NamedTuple

from conversion.errors import ConversionError

MOST_BYTES = 10_000_000

_TIME = re.compile(r"(\d{1,15}([.,]\d*)?|[.,]\d+)(e[-+]?\d\d?)?", re.ASCII | re.IGNORECASE)
_COLOUR = re.compile(r"-?\d{1,3}")
_STATE = re.compile(r"\[(\d{1,3})\]$")
_CONTEXT = re.compile(r"[^-+]+-([^-+]+)\+")
_PAUSES = {"pau", "sil", "sp", "spn", "h#", "#", "_", "ssil", "brth", "silb", "sile", "<sil>"}
_HTK_UNITS_PER_SECOND = 10_000_000
# A phone's mean length tells the unit, and rules out milliseconds and samples.
_MEAN_PHONE_LIMITS_S = (0.001, 5.0)
_ROUNDING_S = 0.001
_FORMS = "'end colour phone' (Festival) or 'start end phone' (HTK)"


class Phone(NamedTuple):
    name: str
    start_s: float
    end_s: float


class _Row(NamedTuple):
    line: int
    fields: list[str]


def is_pause(name: str) -> bool:
    return name.lower() in _PAUSES


def find_labels(audio: Path) -> Path | None:
    folders = audio.parent, audio.absolute().parent.parent / "lab"
    places = (folder / (audio.stem + suffix) for folder in folders for suffix in (".lab", ".LAB"))
    return next((path for path in places if path.is_file()), None)


def read_labels(path: Path) -> list[Phone]:
    """At least one phone, in order, each of some length. There may be gaps between them."""
    rows, headed = _rows(path)
    if not any(len(row.fields) > 1 and all(map(_TIME.fullmatch, row.fields[:2])) for row in rows):
        raise ConversionError(
            f"{path} has no phone times{', and may be a transcript' if rows else ''}. Replace it "
            f"with lines of {_FORMS}, move it away, or choose a system that needs no labels."
        )
    festival = _is_festival(rows, headed)
    spans = [_span(path, row, festival) for row in rows]
    per_second = _units_per_second(path, rows[-1], spans)
    phones: list[Phone] = []
    reached_s, last_state = 0.0, None
    for row, (start, end) in zip(rows, spans, strict=True):
        start_s, end_s = reached_s if festival else start / per_second, end / per_second
        if end_s < start_s or start_s < reached_s - _ROUNDING_S:
            raise _fault(path, row, "goes back in time. Put the phones in order, without overlap")
        name, state = _name_and_state(row.fields[2])
        start_s = max(start_s, reached_s)
        if phones and phones[-1].name == name and last_state and state and state > last_state:
            start_s = phones.pop().start_s
        if end_s > start_s:
            phones.append(Phone(name, start_s, end_s))
        reached_s, last_state = max(reached_s, end_s), state
    if not phones:
        raise _fault(path, rows[0], "lasts no time, nor does any other phone. Check the times")
    return phones


def _rows(path: Path) -> tuple[list[_Row], bool]:
    """The lines that should each be a phone, and whether a Festival header stood above them."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise ConversionError(
                f"{path} is over {MOST_BYTES // 10**6} MB, too large for labels. "
                "Keep one recording's phones in each file."
            )
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ConversionError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise ConversionError(f"{path} cannot be read: {error.strerror}.") from error
    rows: list[_Row] = []
    headed = timed = False
    for line, fields in enumerate(map(str.split, text.split("\n")), 1):
        if fields == ["#"] and not timed:
            rows, headed = [], True
        elif fields and not fields[0].startswith("#"):
            rows.append(_Row(line, fields))
            timed = timed or bool(_TIME.fullmatch(fields[0]))
    return rows, headed


def _is_festival(rows: list[_Row], headed: bool) -> bool:
    """With no header, a colour is known by repeating where an end time would have moved on."""
    first, second = ("".join(row.fields[1:2]) for row in (rows[0], rows[:2][-1]))
    repeated = first == second and rows[0].fields[0] != rows[:2][-1].fields[0]
    return bool(_COLOUR.fullmatch(first)) and (headed or repeated)


def _span(path: Path, row: _Row, festival: bool) -> tuple[float, float]:
    """A row's start and end in the file's unit. Festival gives no start, so it is 0."""
    times = ["0", row.fields[0]] if festival else row.fields[:2]
    if len(row.fields) < 3 or not all(map(_TIME.fullmatch, times)):
        raise _fault(path, row, f"is not a phone's label. Write {_FORMS}")
    if festival and not _COLOUR.fullmatch(row.fields[1]):
        raise _fault(path, row, "has no colour. Write 'end colour phone', as the first line does")
    start, end = (float(time.replace(",", ".")) for time in times)
    return start, end


def _units_per_second(path: Path, last: _Row, spans: list[tuple[float, float]]) -> int:
    # The middle row, since one mistyped time must not decide the unit.
    middle = len(spans) // 2
    mean = (sorted(end for _, end in spans)[middle] - min(s for s, _ in spans)) / (middle + 1)
    shortest_s, longest_s = _MEAN_PHONE_LIMITS_S
    for per_second in (1, _HTK_UNITS_PER_SECOND):
        if shortest_s < mean / per_second <= longest_s:
            return per_second
    raise _fault(path, last, "ends at an unlikely time. Give times in seconds or units of 100 ns")


def _name_and_state(label: str) -> tuple[str, int | None]:
    """`ax` and 2, from `dh^s-ax+n=t@1_2/A:0[2]` or `s-ax+n[2]`."""
    label = label.strip('"') or label
    state = _STATE.search(label, 1)
    label = label[: state.start()] if state else label.rstrip(";") or label
    context = _CONTEXT.match(label)
    return context[1] if context else label, int(state[1]) if state else None


def _fault(path: Path, row: _Row, problem: str) -> ConversionError:
    return ConversionError(f"{path}, line {row.line}: {' '.join(row.fields)[:40]!r} {problem}.")
