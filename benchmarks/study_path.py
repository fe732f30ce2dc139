"""Time the study commands, and the answer route against an empty Flask route, in one run.

    python benchmarks/study_path.py

The studies are folders made from the demo's speech, at a usual size and at ten times it.
"""

import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from evalapp.resources import bundled

EVALAPP = [sys.executable, "-m", "evalapp"]
CLIENTS = 32
STEPS = 100
EMPTY_SITE = """
import logging, flask, waitress
from evalapp.web.server import THREADS
logging.getLogger("waitress.queue").setLevel(logging.ERROR)
app = flask.Flask("empty")
app.put("/")(lambda: {})
server = waitress.create_server(app, host="127.0.0.1", port=0, threads=THREADS)
print(f"http://127.0.0.1:{server.effective_port}", flush=True)
server.run()
"""


def make_folders(root: Path, systems: int, sentences: int) -> None:
    speech = [soundfile.read(path) for path in sorted(bundled("demo").glob("speech/*/*.ogg"))]
    rng = np.random.default_rng(0)
    for system in range(systems):
        (root / f"system{system}").mkdir(parents=True)
        for sentence in range(sentences):
            samples, rate = speech[sentence % len(speech)]
            noisy = samples + rng.normal(0, 1e-3, len(samples))
            soundfile.write(root / f"system{system}" / f"{sentence}.wav", noisy, rate)


def timed(folder: Path, command: str) -> str:
    start = time.perf_counter()
    subprocess.run([*EVALAPP, *command.split()], cwd=folder, check=True, capture_output=True)
    return f"{time.perf_counter() - start:.2f} s"


@contextmanager
def serving(command: list[str], folder: Path) -> Iterator[int]:
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.findall(r"127\.0\.0\.1:(\d+)", server.stdout.readline())[0])
        finally:
            server.kill()


def call(connection: http.client.HTTPConnection, method: str, path: str, body: object) -> Any:
    connection.request(
        method, path, json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    reply = connection.getresponse()
    if reply.status >= 300:
        raise RuntimeError(f"{method} {path}: {reply.status}")
    return json.load(reply)


def knock(connection: http.client.HTTPConnection) -> None:
    for _ in range(STEPS):
        call(connection, "PUT", "/", {"value": 3})


def answer(connection: http.client.HTTPConnection) -> None:
    joined = call(connection, "POST", "/api/studies/bench/listeners", {})
    step = joined["step"]
    for _ in range(STEPS):
        path = f"/api/listeners/{joined['token']}/steps/{step['id']}"
        step = call(connection, "PUT", path, {"value": 3 if step["choices"] else None})["step"]


def per_second(port: int, client: Callable[[http.client.HTTPConnection], None]) -> float:
    connections = [http.client.HTTPConnection("127.0.0.1", port, 30) for _ in range(CLIENTS)]
    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, connections))
    return CLIENTS * STEPS / (time.perf_counter() - start)


def main() -> None:
    for systems, sentences, listeners in [(4, 30, 30), (12, 100, 300)]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            make_folders(folder / "bench", systems, sentences)
            print(f"{systems} systems × {sentences} sentences")
            timed(folder, "init --samples bench")
            with (folder / "study.toml").open("a") as study:
                study.write(f"trials = {STEPS}\n")
            for label, command in {
                "--help": "--help",
                "build": "build study.toml",
                "build, unchanged": "build study.toml",
                f"simulate, {listeners * STEPS} answers": f"simulate bench --listeners {listeners}",
                "results": "results bench --simulated",
                "export": "export bench --simulated --out out",
            }.items():
                print(f"  {label}: {timed(folder, command)}")
            with serving([sys.executable, "-c", EMPTY_SITE], folder) as port:
                floor = per_second(port, knock)
            with serving([*EVALAPP, "serve", "--port", "0"], folder) as port:
                rate = per_second(port, answer)
            print(f"  answers: {rate:.0f}/s; empty route: {floor:.0f}/s; ratio {rate / floor:.2f}")


if __name__ == "__main__":
    main()
