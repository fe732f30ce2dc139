"""Phone labels, from a `.lab` file beside a recording or in a `lab` folder beside its own."""

from pathlib import Path
from typing import NamedTuple


class Phone(NamedTuple):
    name: str
    start_s: float
    end_s: float


def find_labels(audio: Path) -> Path | None:
    places = audio.with_suffix(".lab"), audio.parent.parent / "lab" / f"{audio.stem}.lab"
    return next((path for path in places if path.is_file()), None)


def read_labels(path: Path) -> list[Phone]:
    rows = [line.split() for line in path.read_text().partition("#\n")[2].splitlines()]
    ends = [float(row[0]) for row in rows]
    return list(map(Phone, [row[-1] for row in rows], [0.0, *ends], ends))
