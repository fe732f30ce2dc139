"""The console's list of a study's listeners: its rows, and their filtering, order and pages."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from evalapp.services.answer_rows import Row
from evalapp.store.listeners import SIMULATED
from evalapp.store.tables import Record

PAGE_ROWS = 50
FILTERS: dict[str, Callable[[Row], object]] = {
    "finished": lambda row: row["outcome"] == "finished",
    "unfinished": lambda row: row["outcome"] == "unfinished",
    "screened_out": lambda row: row["outcome"] == "screened_out",
    "flagged": lambda row: row["flags"],
    "excluded": lambda row: row["excluded"],
    "commented": lambda row: row["comment"],
}
ORDERS = (
    *("listener", "outcome", "progress", "passed", "too_fast", "seconds"),
    *("flags", "excluded", "device", "participant", "comment"),
)

_TEXTS = "listener", "flags", "excluded", "device", "browser", "participant", "comment"


class ListPage(NamedTuple):
    rows: Sequence[Row]
    number: int
    pages: int
    matching: int


def listed(exported: Mapping[str, Any], stored: Record) -> Row:
    """A row of the list, from the listener's row of `listeners.csv` and of the database."""
    texts = {key: value if isinstance(value := exported.get(key), str) else "" for key in _TEXTS}
    checks, failed = exported["checks"], exported["checks_failed"]
    ended_at = None if stored.kind == SIMULATED else stored.finished_at  # they take no real time
    taken = ended_at and ended_at - stored.joined_at
    return texts | {
        "id": stored.id,
        "outcome": stored.outcome or "unfinished",
        "flags": texts["flags"].removeprefix("unfinished").removeprefix("; "),
        "progress": stored.position / stored.last_position,
        "answers": exported["answers"],
        "checks": checks,
        "checks_passed": checks - failed,
        "passed": 1 - failed / checks if checks else None,
        "too_fast": exported["too_fast"],
        "seconds": None if taken is None else taken.total_seconds(),
    }


def list_page(rows: Sequence[Row], show: str, search: str, order: str, number: int) -> ListPage:
    """`order` is one of `ORDERS`, descending after a minus. Empty cells come last either way."""
    wanted, words = FILTERS.get(show, bool), search.strip().casefold()
    rows = [r for r in rows if wanted(r) and any(words in r[key].casefold() for key in _TEXTS)]
    key = order.removeprefix("-")
    key = key if key in ORDERS[1:] else "id"
    filled = sorted(
        (row for row in rows if row[key] not in (None, "")),
        key=lambda row: row[key].casefold() if key in _TEXTS else row[key],
        reverse=order.startswith("-"),
    )
    rows = [*filled, *(row for row in rows if row[key] in (None, ""))]
    pages = max(1, math.ceil(len(rows) / PAGE_ROWS))
    number = min(max(number, 1), pages)
    return ListPage(rows[(number - 1) * PAGE_ROWS : number * PAGE_ROWS], number, pages, len(rows))
