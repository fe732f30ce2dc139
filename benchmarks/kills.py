"""Kill the server again and again under load, and look for every acknowledged answer.

python -m benchmarks.kills [--kills 20] [--listeners 32]
"""

import argparse
import random
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.clients import Crowd, Server, answering, build_study, exported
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--listeners", type=int, default=32)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = build_study(Path(folder))
        crowd = kill_under_load(data, options.kills, options.listeners)
        verdict, stored = integrity(data), exported(data)
    wrong = crowd.differences(stored)
    print(
        "| Kills | Retries | Refused | Acknowledged | Exported | Listeners who differ | Integrity |"
    )
    print("|---|---|---|---|---|---|---|")
    figures = options.kills, crowd.errors.total(), len(crowd.refusals), crowd.answers
    figures += sum(map(len, stored.values())), len(wrong), verdict
    print("|", " | ".join(map(str, figures)), "|")
    sys.exit("\n".join([*crowd.refusals, *wrong, *[verdict] * (verdict != "ok")]) or None)


if __name__ == "__main__":
    main()
