"""A study, a real server and simulated listeners over HTTP, for load and fault runs.

data = build_study(folder)
with Server(data) as server, answering(server.port) as crowd:
    ...
assert not crowd.errors and not crowd.differences(exported(data))
"""

import asyncio
import csv
import itertools
import json
import random
import re
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, Self

from benchmarks.inputs import STUDY, write_study
from benchmarks.measure import EVALAPP

HOST = "127.0.0.1"
# As in static/listen/server.js.
TIMEOUT_SECONDS, FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 10, 0.3, 4

Scores = dict[str, list[int]]
"""Each listener's scores in the order given, by participant ID."""


def command(data: Path, *words: object) -> str:
    line = [*EVALAPP, *map(str, words), "--data", str(data)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout


def build_study(folder: Path, systems: int = 4, sentences: int = 30) -> Path:
    """Returns the data folder."""
    command(folder / "data", "build", write_study(folder, STUDY, systems, sentences))
    return folder / "data"


def exported(data: Path) -> Scores:
    with tempfile.TemporaryDirectory() as out:
        command(data, "export", STUDY, "--out", out)
        return scores_in(Path(out))


def scores_in(export: Path) -> Scores:
    people, rows = (
        list(csv.DictReader((export / name).read_text("utf-8-sig").splitlines()))
        for name in ("listeners.csv", "quality/responses.csv")
    )
    participants = {person["listener"]: person["participant"] for person in people}
    scores = defaultdict(list)
    for row in sorted(rows, key=lambda row: int(row["position"])):
        scores[participants[row["listener"]]].append(int(row["score"]))
    return dict(scores)


class Server:
    """`evalapp serve` on loopback. Started again, it keeps its port."""

    def __init__(
        self,
        data: Path,
        *options: str,
        command: str = "serve",
        program: Sequence[str] = EVALAPP,
        **popen_options: Any,
    ) -> None:
        self._line = [*program, command, "--data", str(data), *options]
        self._popen_options = popen_options
        self.port = 0

    def start(self) -> Self:
        line = [*self._line, "--port", str(self.port)]
        self.process = subprocess.Popen(
            line, stdout=subprocess.PIPE, text=True, **self._popen_options
        )
        addresses = (re.search(rf"{HOST}:(\d+)", line) for line in self.process.stdout)
        self.port = int(next(filter(None, addresses))[1])
        return self

    def kill(self) -> None:
        with self.process:
            self.process.kill()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()


class Connection:
    """One keep-alive connection. A general client would take the server's share of the machine."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._writer: asyncio.StreamWriter | None = None

    async def send(self, method: str, path: str, body: object = None) -> tuple[int, bytes]:
        if not self._writer or self._reader.at_eof():
            self.close()
            self._reader, self._writer = await asyncio.open_connection(
                HOST, self._port, limit=2**20
            )
        payload = "" if body is None else json.dumps(body)
        self._writer.write(
            f"{method} {path} HTTP/1.1\r\nHost: {HOST}:{self._port}\r\nAccept-Encoding: gzip\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(payload)}\r\n\r\n"
            f"{payload}".encode()
        )
        head = await self._reader.readuntil(b"\r\n\r\n")
        length = int(re.findall(rb"Content-Length: (\d+)", head)[0])
        return int(head.split()[1]), await self._reader.readexactly(length)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer = None


class RefusedError(Exception):
    """A reply that the page would not send again."""


class Crowd:
    """Listeners who retry as the page does, and the record of what they saw."""

    def __init__(self, port: int, pause_seconds: float = 0, *, audio: bool = True) -> None:
        self.port, self._pause_seconds, self._audio = port, pause_seconds, audio
        self.acknowledged: Scores = {}
        self.waits_ms: dict[str, list[float]] = defaultdict(list)
        self.errors: Counter[str] = Counter()
        """Every failed attempt, even one that a retry made good."""
        self.refusals: list[str] = []
        self.stopping = False
        self._numbers = itertools.count()

    @property
    def answers(self) -> int:
        return sum(map(len, list(self.acknowledged.values())))

    def wait_for(self, more_answers: int, patience_seconds: float = 60) -> None:
        wanted, deadline = self.answers + more_answers, time.monotonic() + patience_seconds
        while self.answers < wanted:
            if time.monotonic() > deadline:
                raise TimeoutError(f"The listeners have stalled: {dict(self.errors)}")
            time.sleep(0.01)

    def differences(self, stored: Scores) -> list[str]:
        """The listeners with an answer lost, doubled, changed or never given."""
        return [
            f"{name} gave {self.acknowledged.get(name)}, and has {stored.get(name)}"
            for name in sorted(self.acknowledged.keys() | stored.keys())
            if self.acknowledged.get(name) != stored.get(name)
        ]

    @contextmanager
    def running(self, listeners: int) -> Iterator[Self]:
        """Keep listeners answering, in another thread, until the block ends."""

        async def listener() -> None:
            with closing(Connection(self.port)) as connection:
                await self.listen(connection, connection)

        async def everyone() -> None:
            await asyncio.gather(*(listener() for _ in range(listeners)))

        self.stopping = False
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(asyncio.run, everyone())
            try:
                yield self
            finally:
                self.stopping = True
            running.result()

    async def request(
        self, connection: Connection, route: str, method: str, path: str, body: object = None
    ) -> bytes:
        start, wait_seconds = time.perf_counter(), FIRST_WAIT_SECONDS
        give_up = start + 6 * TIMEOUT_SECONDS
        while time.perf_counter() < give_up:
            try:
                async with asyncio.timeout(TIMEOUT_SECONDS):
                    status, reply = await connection.send(method, path, body)
            except (OSError, EOFError) as error:
                self.errors[f"{route}: {type(error).__name__}"] += 1
                connection.close()
            else:
                if status < 300:
                    self.waits_ms[route].append(1000 * (time.perf_counter() - start))
                    return reply
                self.errors[f"{route}: {status}"] += 1
                if status < 500 and status != 429:
                    raise RefusedError(f"{route}: {status} {reply.decode()}")
            await asyncio.sleep(wait_seconds)
            wait_seconds = min(2 * wait_seconds, LONGEST_WAIT_SECONDS)
        raise RefusedError(f"{route}: no reply")

    async def listen(self, api: Connection, clips: Connection) -> None:
        """One listener after another, until `stopping`. No answer is left in doubt."""
        try:
            while not self.stopping:
                await self._take_test(api, clips, f"p{next(self._numbers)}")
        except RefusedError as error:
            self.refusals.append(str(error))

    async def _take_test(self, api: Connection, clips: Connection, name: str) -> None:
        rng, path = random.Random(name), f"/api/studies/{STUDY}/listeners"
        joined = json.loads(await self.request(api, "join", "POST", path, {"participant": name}))
        step, due = joined["step"], time.monotonic()
        while step["kind"] != "done":
            for url in step["preload"] if self._audio else ():
                await self.request(clips, "audio", "GET", url)
            # By the clock, so that a slow server gets no less load.
            due += self._pause_seconds
            await asyncio.sleep(due - time.monotonic())
            if self.stopping:
                return
            value = rng.choice(step["choices"])["value"] if step["choices"] else None
            path = f"/api/listeners/{joined['token']}/steps/{step['id']}"
            reply = await self.request(api, "answer", "PUT", path, {"value": value})
            if step["kind"] == "trial":
                self.acknowledged.setdefault(name, []).append(value)
            step = json.loads(reply)["step"]


def answering(
    port: int, listeners: int = 16, pause_seconds: float = 0, *, audio: bool = True
) -> AbstractContextManager[Crowd]:
    return Crowd(port, pause_seconds, audio=audio).running(listeners)
