"""Time a listener's answers while the console builds or watches, and its pages, in one run.

    python benchmarks/console_load.py

The study has 12 systems × 100 sentences and 30,000 made-up answers. The build is the demo's.
"""

import http.client
import re
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from sqlalchemy import insert, literal, select, update
from study_path import EVALAPP, call, make_folders, serving, timed

from evalapp.resources import bundled
from evalapp.services import accounts
from evalapp.services.arrival import Arrival
from evalapp.services.console.build_jobs import cancel_build, start_build
from evalapp.services.console.cards import study_card
from evalapp.services.deletion import delete_study
from evalapp.services.listen import Listening
from evalapp.store import drafts
from evalapp.store.engine import Store
from evalapp.store.tables import AnswerRow, ListenerRow, StepRow
from evalapp.web.app import create_app

LISTENERS, TRIALS, ROUNDS = 300, 100, 3
PASSWORD = "only for this benchmark"


def fill(folder: Path) -> Store:
    make_folders(folder / "bench", 12, 100)
    timed(folder, "init --samples bench")
    with (folder / "study.toml").open("a") as study:
        study.write(f"trials = {TRIALS}\n")
    timed(folder, "build study.toml")
    store = Store(folder / "evalapp-data")
    listening = Listening(store)
    for _ in range(LISTENERS):
        listening.join("bench", Arrival())
    values = literal(3), literal(0), literal(datetime.now(UTC))
    made_up = select(StepRow.listener_id, StepRow.position, *values).filter_by(kind="trial")
    columns = "listener_id", "position", "value", "token_id", "answered_at"
    ended = {"position": ListenerRow.last_position, "outcome": "finished", "held_until": None}
    shutil.copytree(bundled("demo"), store.uploads)
    with store.write() as connection:
        connection.execute(insert(AnswerRow).from_select(columns, made_up))
        connection.execute(update(ListenerRow).values(ended))
        drafts.save(connection, "demo", (bundled("demo") / "study.toml").read_text("utf-8"))
    accounts.add_account(store, "bench", PASSWORD)
    return store


def time_pages(store: Store) -> str:
    """Returns the cookie of a signed-in browser."""
    client = create_app(store).test_client()
    token = re.findall(r'csrf-token" content="([^"]+)', client.get("/admin/sign-in").text)[0]
    form = {"name": "bench", "password": PASSWORD, "csrf_token": token}
    cookie = client.post("/admin/sign-in", data=form).headers["Set-Cookie"].partition(";")[0]
    for path in "", "studies/bench", "studies/bench/progress", "studies/bench/delete":
        spent_ms = []
        for _ in range(2):
            start = time.process_time()
            assert client.get(f"/admin/{path}").status_code == 200
            spent_ms.append(1000 * (time.process_time() - start))
        print(f"/admin/{path}: {spent_ms[0]:.0f} ms of processor, then {spent_ms[1]:.0f} ms")
    return cookie


def answer_ms(port: int) -> list[float]:
    connection = http.client.HTTPConnection("127.0.0.1", port, 30)
    joined = call(connection, "POST", "/api/studies/bench/listeners", {})
    step, spent_ms = joined["step"], []
    for _ in range(TRIALS):
        path = f"/api/listeners/{joined['token']}/steps/{step['id']}"
        start = time.perf_counter()
        step = call(connection, "PUT", path, {"value": 3 if step["choices"] else None})["step"]
        spent_ms.append(1000 * (time.perf_counter() - start))
        time.sleep(0.03)
    return spent_ms


@contextmanager
def building(store: Store) -> Iterator[None]:
    shutil.rmtree(store.folder / "cache", ignore_errors=True)
    start_build(store, "demo")
    try:
        while (job := study_card(store, "demo").job) and job.active and not job.done:
            time.sleep(0.2)
        yield
        assert study_card(store, "demo").status == "building"
    finally:
        cancel_build(store, "demo")


@contextmanager
def repeating(action: Callable[[], object], seconds: float) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            action()

    threading.Thread(target=repeat).start()
    try:
        yield
    finally:
        stop.set()


def main() -> None:
    with tempfile.TemporaryDirectory() as name, closing(fill(Path(name))) as store:
        cookie = {"Cookie": time_pages(store)}
        with serving([*EVALAPP, "serve", "--port", "0"], Path(name)) as port:

            def refresh() -> None:
                with closing(http.client.HTTPConnection("127.0.0.1", port, 30)) as connection:
                    connection.request("GET", "/admin/studies/bench/progress", headers=cookie)
                    assert b"Coverage" in connection.getresponse().read()

            refresh()
            alone, built, watched = [], [], []
            for _ in range(ROUNDS):
                alone += answer_ms(port)
                with building(store):
                    built += answer_ms(port)
                with repeating(refresh, 1):
                    watched += answer_ms(port)
        for label, spent_ms in ("alone", alone), ("build", built), ("three Overviews", watched):
            median, slow = np.percentile(spent_ms, [50, 95])
            ratio = median / np.median(alone)
            print(f"answer, {label}: median {median:.1f} ms ({ratio:.2f}×), 95% {slow:.1f} ms")
        start = time.perf_counter()
        delete_study(store, "bench")
        print(f"delete: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
