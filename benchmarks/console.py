"""Each console page on a real server, and a listener's answers while the console works."""

import json
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from benchmarks.clients import Server
from benchmarks.inputs import STUDY
from benchmarks.measure import children, peak_mb, percentiles_ms, table, table_of_sizes
from benchmarks.visitor import Visitor
from benchmarks.workload import TRIALS, Workload, Workloads
from evalapp.resources import bundled
from evalapp.services import accounts
from evalapp.services.console.cards import study_card
from evalapp.services.console.rehearsal import MOST_LISTENERS, latest_rehearsal
from evalapp.services.console.snapshots import STAGES, snapshots_folder
from evalapp.services.uploads.catalogue import publish
from evalapp.services.uploads.job import survey
from evalapp.store import drafts
from evalapp.store.engine import Store

REPEATS = 5
READING_SECONDS = 3
"""Between signing in and asking for results."""

_ACCOUNT = "bench", "only for this benchmark"
_HOME = f"/admin/studies/{STUDY}"
_PAGES = {
    "Studies": "/admin/",
    "Audio": "/admin/audio",
    "An upload": f"/admin/audio/{STUDY}",
    "New study": "/admin/new",
    "Design": f"{_HOME}/design",
    "Overview": _HOME,
    "Overview's refresh": f"{_HOME}/progress",
    "QR code": f"{_HOME}/qr.svg",
    "Samples": f"{_HOME}/samples",
    "Listeners": f"{_HOME}/listeners",
    "A listener": f"{_HOME}/listeners/L007",
    "Results": f"{_HOME}/results",
    "The export's zip": f"{_HOME}/results/files/export.zip",
    "Delete": f"{_HOME}/delete",
}


def _prepare(work: Workload, data: Path) -> Store:
    """As if the study's audio had been uploaded, and the study designed in the console."""
    store = Store(data)
    shutil.copytree(bundled("demo"), store.uploads)
    tree = shutil.copytree(work.folder / STUDY, data / "tree")
    publish(tree, store.uploads, survey(tree, STUDY, 0, lambda *_: None))
    files = {STUDY: work.folder / f"{STUDY}.toml", "demo": bundled("demo") / "study.toml"}
    with store.write() as connection:
        for name, path in files.items():
            drafts.save(connection, name, path.read_text("utf-8"))
    accounts.add_account(store, *_ACCOUNT)
    return store


def _wait_until(done: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError("The console's work has stalled.")
        time.sleep(0.02)


def _workers_jobs(store: Store, admin: Visitor) -> None:
    """From asking for each until it is ready, with nothing cached."""

    def record(label: str, done: Callable[[], object]) -> None:
        _wait_until(done)
        admin.waits_ms[label].append(1000 * (time.perf_counter() - start))

    start, folder = time.perf_counter(), snapshots_folder(store, STUDY)
    admin.get("Results", _PAGES["Results"])
    for stage in STAGES:
        record(f"Results, until its {stage}", lambda s=stage: any(folder.glob(f"*/*/{s}.json")))
    page = admin.get("Samples", _PAGES["Samples"]).decode()
    contour = re.findall(r'"(/admin/[^"]+/contour)"', page)[0]
    start = time.perf_counter()
    record("Samples, until a spectrogram", lambda: json.loads(admin.get("", contour)))
    del admin.waits_ms[""]


def _pages(store: Store, admin: Visitor, server: Server) -> dict[str, list[str]]:
    time.sleep(READING_SECONDS)
    _workers_jobs(store, admin)
    for _ in range(REPEATS + 1):
        for label, path in _PAGES.items():
            admin.get(label, path)
    rows = {
        label: [*percentiles_ms([first], 50), *(percentiles_ms(rest, 50) if rest else [""])]
        for label, (first, *rest) in admin.waits_ms.items()
    }
    pid = server.process.pid
    return rows | {
        "The server's peak, MB": [f"{peak_mb(pid):.0f}", ""],
        "Its largest worker's, MB": [f"{max(map(peak_mb, children(pid))):.0f}", ""],
    }


@contextmanager
def _watching(admin: Visitor) -> Iterator[None]:
    stop = threading.Event()

    def refresh() -> None:
        while not stop.wait(1):
            admin.get("", _PAGES["Overview's refresh"])

    (thread := threading.Thread(target=refresh)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def _building(store: Store, admin: Visitor) -> Iterator[None]:
    admin.send("", "POST", "/admin/studies/demo/build", "")
    try:
        _wait_until(lambda: study_card(store, "demo").job.done)
        yield
        assert study_card(store, "demo").status == "building"
    finally:
        admin.send("", "POST", "/admin/studies/demo/build/cancel", "")


@contextmanager
def _rehearsing(store: Store, admin: Visitor) -> Iterator[None]:
    admin.send("", "POST", f"{_HOME}/rehearse", f"listeners={MOST_LISTENERS}")
    _wait_until(lambda: latest_rehearsal(store, STUDY).done)
    yield
    assert latest_rehearsal(store, STUDY).running


def _answers_meanwhile(store: Store, admin: Visitor, port: int) -> list[list[str]]:
    doings = {
        "Nothing": nullcontext(),
        "Refreshes the Overview every second": _watching(admin),
        "Builds the demo": _building(store, admin),
        "Rehearses": _rehearsing(store, admin),
    }
    with closing(Visitor(port)) as visitor:
        for number, (label, doing) in enumerate(doings.items()):
            listener, step = visitor.join(f"meanwhile{number}")
            step = visitor.answer(listener, step)
            with doing:
                for _ in range(TRIALS):
                    step = visitor.answer(listener, step, label)
                    time.sleep(0.02)
    return [[label, *percentiles_ms(visitor.waits_ms[label], 50, 95, 100)] for label in doings]


def report(workloads: Workloads) -> None:
    sizes = []
    for work in workloads:
        with (
            closing(_prepare(work, work.fresh_data("console"))) as store,
            Server(store.folder) as server,
            closing(Visitor(server.port)) as admin,
        ):
            admin.sign_in(*_ACCOUNT)
            sizes.append(_pages(store, admin, server))
            if work.tenfold:
                meanwhile = _answers_meanwhile(store, admin, server.port)
    table_of_sizes("Page", ("first ms", "again ms"), *sizes)
    table(["What the console does", "An answer: median ms", "95% ms", "Worst ms"], meanwhile)
