"""32 listeners who answer flat out, against an empty route with the same server and client."""

import os
import sys
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

import pytest

from benchmarks.clients import Connection, Crowd, Server, command, exported
from benchmarks.inputs import STUDY
from benchmarks.measure import ROOT, peak_mb, percentiles_ms, table
from benchmarks.workload import Workloads
from evalapp.store.databases import URL_VARIABLE

LISTENERS, SECONDS, ROUNDS = 32, 3, 3
_EMPTY_SITE = [sys.executable, "-m", "benchmarks.empty_site"]


class _Knocking(Crowd):
    async def listen(self, api: Connection, clips: Connection) -> None:
        while not self.stopping:
            await self.request(api, "answer", "PUT", "/", {"value": 3})


def _per_second(crowd: Crowd) -> float:
    """Once everyone has joined."""
    waits_ms = crowd.waits_ms["answer"]
    with crowd.running(LISTENERS):
        time.sleep(0.5)
        start, before = time.perf_counter(), len(waits_ms)
        time.sleep(SECONDS)
        return (len(waits_ms) - before) / (time.perf_counter() - start)


def _row(database: str, study_file: Path) -> list[object]:
    data = study_file.with_name(database)
    command(data, "build", study_file)
    with Server(data) as site, Server(data, program=_EMPTY_SITE, cwd=ROOT) as empty:
        crowd = Crowd(site.port, audio=False)
        rounds = [(_per_second(crowd), _per_second(_Knocking(empty.port))) for _ in range(ROUNDS)]
        memory_mb = peak_mb(site.process.pid)
    if wrong := crowd.differences(exported(data)):
        sys.exit("\n".join(wrong))
    ratios = [answers / floor for answers, floor in rounds]
    return [
        database,
        *(f"{median(rates):,.0f}" for rates in zip(*rounds, strict=True)),
        f"{median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})",
        *percentiles_ms(crowd.waits_ms["answer"], 99),
        crowd.errors.total(),
        f"{memory_mb:.0f}",
    ]


def report(workloads: Workloads) -> None:
    from tests.postgres import postgres_server

    assert workloads[0].making_costs
    study_file = workloads[0].folder / f"{STUDY}.toml"
    rows = [_row("SQLite", study_file)]
    try:
        with postgres_server() as database, patch.dict(os.environ, {URL_VARIABLE: database()}):
            rows.append(_row("PostgreSQL", study_file))
    except pytest.skip.Exception as reason:
        print(f"PostgreSQL is left out: {reason}.\n")
    headers = "Database", "Answers/s", "Empty route/s", "Ratio (range)", "99% ms", "Errors", "MB"
    table(headers, rows)
