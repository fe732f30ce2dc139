"""Kill the server again and again under load, and look for every acknowledged answer."""

import random
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.clients import Crowd, Server, answering, build_study, exported
from benchmarks.measure import table
from evalapp.store.databases import DATABASE_FILE


def kill_under_load(data: Path, kills: int, listeners: int) -> Crowd:
    rng = random.Random(0)
    with Server(data) as server, answering(server.port, listeners) as crowd:
        for _ in range(kills):
            crowd.wait_for(rng.randint(2 * listeners, 8 * listeners))
            server.kill()
            server.start()
        crowd.wait_for(2 * listeners)
    return crowd


def integrity(data: Path) -> str:
    with closing(sqlite3.connect(f"{(data / DATABASE_FILE).as_uri()}?mode=rw", uri=True)) as file:
        found = [*file.execute("PRAGMA integrity_check"), *file.execute("PRAGMA foreign_key_check")]
    return "; ".join(" ".join(map(str, row)) for row in found)


def report(kills: int = 20, listeners: int = 32) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data = build_study(Path(folder))
        crowd = kill_under_load(data, kills, listeners)
        verdict, stored = integrity(data), exported(data)
    wrong = crowd.differences(stored)
    figures = {
        "Kills": kills,
        "Retries": crowd.errors.total(),
        "Refused": len(crowd.refusals),
        "Acknowledged": crowd.answers,
        "Exported": sum(map(len, stored.values())),
        "Listeners who differ": len(wrong),
        "Integrity": verdict,
    }
    table(figures, [figures.values()])
    if faults := [*crowd.refusals, *wrong, *[verdict] * (verdict != "ok")]:
        sys.exit("\n".join(faults))
