"""Time the console's Results and Listeners pages with 30,000 answers, against `evalapp export`.

    python -m benchmarks.console_results [FOLDER]

A FOLDER is kept and used again, since simulating the listeners takes a minute or two.
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.study_path import make_folders, timed
from evalapp.services import accounts
from evalapp.services.console.snapshots import STAGES
from evalapp.services.exclusion import exclude_listener, undo_exclusion
from evalapp.store.engine import Store
from evalapp.web.app import create_app

STUDY = "/admin/studies/bench"
LISTENER = "simulated-007"


def make_study(folder: Path) -> None:
    make_folders(folder / "bench", 12, 20)
    timed(folder, "init --samples bench")
    with (folder / "study.toml").open("a") as study:
        study.write("trials = 100\n")
    timed(folder, "build study.toml")
    timed(folder, "simulate bench --listeners 300")


def measure(store: Store) -> None:
    app = create_app(store)
    app.config["WTF_CSRF_METHODS"] = []
    client, form = app.test_client(), {"name": "bench", "password": "for the benchmark"}
    if not accounts.account_names(store):
        accounts.add_account(store, *form.values())
    client.post("/admin/sign-in", data=form)

    def opening(page: str) -> str:
        start = time.perf_counter()
        if client.get(f"{STUDY}/{page}?simulated=1").status_code != 200:
            raise RuntimeError(f"{page} did not open")
        return f"{1000 * (time.perf_counter() - start):.0f} ms"

    with closing(app.extensions["workers"]):
        for worker in "new", "running":
            exclude_listener(store, "bench", LISTENER, f"to renew the figures at {time.time()}")
            start, times = time.perf_counter(), [f"page {opening('results')}"]
            for stage in STAGES:
                while True:
                    found = app.extensions["snapshots"].standing(
                        "bench", simulated=True, renew=False, needs=stage
                    )
                    if found.failure:
                        raise RuntimeError(found.failure)
                    if found.snapshot and stage in found.snapshot.stages:
                        break
                    time.sleep(0.05)
                times.append(f"{stage} {time.perf_counter() - start:.2f} s")
            print(f"cold, with a {worker} worker: {', '.join(times)}")
            time.sleep(0.5)
        for page in "results", "listeners", f"listeners/{LISTENER}":
            print(f"warm, {page}: {opening(page)}")
    undo_exclusion(store, "bench", LISTENER)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        if not (folder / "evalapp-data").exists():
            make_study(folder)
        print(f"export: {timed(folder, f'export bench --simulated --out {scratch}/out')}")
        with closing(Store(folder / "evalapp-data")) as store:
            measure(store)


if __name__ == "__main__":
    main()
