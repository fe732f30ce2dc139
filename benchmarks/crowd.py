"""Time a crowd of simulated listeners who each fetch a clip and answer every 5 s.

Each comes with an empty cache, loads the page and its files over six connections as a browser
does, and keeps all six open. The clock starts when the last has come. Those who come all at once
also answer in step.
"""

import asyncio
import gc
import re
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks.clients import STUDY, Connection, Crowd, Server, build_study, exported
from benchmarks.measure import peak_mb, percentiles_ms, processor_seconds, table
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


async def visit(crowd: Crowd, delay_seconds: float) -> None:
    await asyncio.sleep(delay_seconds)
    with ExitStack() as stack:
        connections = [
            stack.enter_context(closing(Connection(crowd.port))) for _ in range(BROWSER_CONNECTIONS)
        ]
        await load_page(crowd, connections)
        await crowd.listen(*connections[:2])


async def gather(crowd: Crowd, listeners: int, seconds: float, arrival_seconds: float) -> None:
    delays = np.random.default_rng(0).uniform(0, arrival_seconds, listeners)
    visits = asyncio.gather(*(visit(crowd, delay) for delay in delays))
    await asyncio.sleep(arrival_seconds + seconds)
    crowd.stopping = True
    await visits


def report(listeners: int = 1000, seconds: float = 120, arrival_seconds: float = 30) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data = build_study(Path(folder), sentences=10)
        with Server(data) as server:
            allow_open_files(BROWSER_CONNECTIONS * listeners + 100)
            crowd = Crowd(server.port, PAUSE_SECONDS)
            gc.disable()  # the client's pauses would count against the server
            asyncio.run(gather(crowd, listeners, seconds, arrival_seconds))
            gc.enable()
            memory_mb, busy_s = peak_mb(server.process.pid), processor_seconds(server.process.pid)
        wrong = crowd.differences(exported(data))
    waits_ms = crowd.waits_ms | {"all": np.concatenate(list(crowd.waits_ms.values()))}
    table(
        ["Route", "Requests", "Median ms", "95% ms", "99% ms", "Worst ms"],
        (
            [route.capitalize(), f"{len(ms):,}", *percentiles_ms(ms, 50, 95, 99, 100)]
            for route, ms in waits_ms.items()
        ),
    )
    print(
        f"{crowd.errors.total()} errors. The server took {memory_mb:.0f} MB at most, and "
        f"{busy_s:.0f} s of processor time. {crowd.answers:,} scores were acknowledged; the export "
        f"differs for {len(wrong)} listeners.\n"
    )
    if faults := [*(f"{count} × {error}" for error, count in crowd.errors.items()), *wrong]:
        sys.exit("\n".join(faults))
