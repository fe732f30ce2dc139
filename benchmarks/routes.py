"""Each listener route, asked by one listener at a time; and the same after a million answers."""

import re
from contextlib import closing
from pathlib import Path

from sqlalchemy import func, insert, select

from benchmarks.clients import Server
from benchmarks.inputs import STUDY
from benchmarks.measure import peak_mb, percentiles_ms, table, table_of_sizes
from benchmarks.visitor import Visitor
from benchmarks.workload import Workloads
from evalapp.store.engine import Store
from evalapp.store.tables import AnswerRow, ListenerRow, StepRow, TokenRow

VISITS, TRIALS_A_VISIT = 100, 10
MANY_ANSWERS = 1_000_000


def _visit(visitor: Visitor, participant: str) -> None:
    page = visitor.get("Page", f"/s/{STUDY}").decode()
    visitor.get("Static file", re.findall(r'"(/static/[^"]+)"', page)[0])
    listener, step = visitor.join(participant)
    step = visitor.answer(listener, step, "First answer, which plans the test")
    for _ in range(TRIALS_A_VISIT):
        visitor.get("Current step", listener)
        for url in step["preload"]:
            visitor.get("Audio", url)
        step = visitor.answer(listener, step)
    visitor.send("Withdraw", "DELETE", listener)


def _waits(data: Path) -> dict[str, list[str]]:
    with Server(data) as server, closing(Visitor(server.port)) as visitor:
        _visit(visitor, "first")  # which loads the study and the templates
        visitor.waits_ms.clear()
        for number in range(VISITS):
            _visit(visitor, f"visitor{number}")
        rows = {route: percentiles_ms(ms, 50, 99) for route, ms in visitor.waits_ms.items()}
        return rows | {"The server's peak, MB": [f"{peak_mb(server.process.pid):.0f}", ""]}


def report(workloads: Workloads) -> None:
    sizes = (_waits(work.fresh_data("routes")) for work in workloads)
    table_of_sizes("Route", ("median ms", "99% ms"), *sizes)


def _copy_listeners(data: Path, answers: int) -> int:
    """Copy listeners, with their steps and answers, until there are that many. Gives the count."""
    with closing(Store(data)) as store, store.write() as connection:
        while (stored := connection.scalar(select(func.count()).select_from(AnswerRow))) < answers:
            last = connection.scalar(select(func.max(ListenerRow.id)))
            copied = min(last, last * (answers - stored) // stored + 1)
            for kind in ListenerRow, TokenRow, StepRow, AnswerRow:
                columns = dict(kind.__table__.columns.items())
                owner = columns["id" if kind is ListenerRow else "listener_id"]
                for name in columns.keys() & {"id", "listener_id", "token_id", "slot"}:
                    columns[name] += last
                if kind is TokenRow:
                    columns["digest"] = func.lower(func.hex(func.randomblob(32)))
                rows = select(*columns.values()).where(owner <= copied)
                connection.execute(insert(kind).from_select(list(columns), rows))
    return stored


def report_million(workloads: Workloads) -> None:
    few, many = (workloads[0].fresh_data(name) for name in ("few", "many"))
    counts = _copy_listeners(few, 0), _copy_listeners(many, MANY_ANSWERS)
    before, after = _waits(few), _waits(many)
    headers = (f"{count:,} answers: {unit}" for count in counts for unit in ("median ms", "99% ms"))
    table(["Route", *headers], ([route, *before[route], *after[route]] for route in before))
