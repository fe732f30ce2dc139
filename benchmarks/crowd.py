"""Time a crowd of simulated listeners who each fetch a clip and answer every 5 s.

    python -m benchmarks.crowd [--listeners 1000] [--seconds 120] [--arrival-seconds 30]

Each comes with an empty cache, loads the page and its files over six connections as a browser
does, and keeps all six open. The clock starts when the last has come. `--arrival-seconds 0` brings
them all at once, after which they also answer in step. Memory is read from Linux's /proc.
"""

import argparse
import asyncio
import gc
import os
import re
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks.clients import STUDY, Connection, Crowd, Server, build_study, exported
from evalapp.web.server import allow_open_files

PAUSE_SECONDS = 5
BROWSER_CONNECTIONS = 6


async def load_page(crowd: Crowd, connections: list[Connection]) -> None:
    page = await crowd.request(connections[0], "page", "GET", f"/s/{STUDY}")
    files = iter(dict.fromkeys(re.findall(r'"(/static/[^"]+)"', page.decode())))

    async def fetch(connection: Connection) -> None:
        for path in files:
            await crowd.request(connection, "static file", "GET", path)

    await asyncio.gather(*map(fetch, connections))


async def visit(crowd: Crowd, delay_seconds: float, *, page: bool) -> None:
    await asyncio.sleep(delay_seconds)
    with ExitStack() as stack:
        connections = [
            stack.enter_context(closing(Connection(crowd.port))) for _ in range(BROWSER_CONNECTIONS)
        ]
        if page:
            await load_page(crowd, connections)
        await crowd.listen(*connections[:2])


async def gather(crowd: Crowd, options: argparse.Namespace) -> None:
    delays = np.random.default_rng(0).uniform(0, options.arrival_seconds, options.listeners)
    visits = asyncio.gather(*(visit(crowd, delay, page=options.page) for delay in delays))
    await asyncio.sleep(options.arrival_seconds + options.seconds)
    crowd.stopping = True
    await visits


def peak_mb(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def report(crowd: Crowd) -> None:
    print("| Route | Requests | Median, ms | 95%, ms | 99%, ms | Worst, ms |")
    print("|---|---|---|---|---|---|")
    everything = np.concatenate(list(crowd.waits_ms.values()))
    for route, waits_ms in (crowd.waits_ms | {"all": everything}).items():
        figures = " | ".join(f"{ms:.0f}" for ms in np.percentile(waits_ms, [50, 95, 99, 100]))
        print(f"| {route} | {len(waits_ms)} | {figures} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--listeners", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--arrival-seconds", type=float, default=30)
    parser.add_argument("--page", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = build_study(Path(folder), sentences=10)
        with Server(data) as server:
            allow_open_files(BROWSER_CONNECTIONS * options.listeners + 100)
            crowd = Crowd(server.port, PAUSE_SECONDS)
            gc.disable()  # the client's pauses would count against the server
            asyncio.run(gather(crowd, options))
            memory_mb, busy_s = peak_mb(server.process.pid), processor_seconds(server.process.pid)
        report(crowd)
        wrong = crowd.differences(exported(data))
    print(f"\n{crowd.errors.total()} errors.")
    print(f"The server took {memory_mb:.0f} MB at most, and {busy_s:.0f} s of processor time.")
    print(
        f"{crowd.answers} scores were acknowledged; the export differs for {len(wrong)} listeners."
    )
    errors = [f"{count} × {error}" for error, count in crowd.errors.items()]
    sys.exit("\n".join([*errors, *wrong]) or None)


if __name__ == "__main__":
    main()
