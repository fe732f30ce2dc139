"""How long a real listener's answer takes to store, alone and during a rehearsal.

Usage: python benchmarks/rehearsal.py DATA NAME, for a study of MOS tests. It works on a copy.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from evalapp.services.arrival import Arrival, Playback
from evalapp.services.console.rehearsal import MOST_LISTENERS, latest_rehearsal, start_rehearsal
from evalapp.services.console.workers import Workers
from evalapp.services.listen import Listening
from evalapp.store.engine import Store

ANSWERS = 200
PAUSE_SECONDS = 0.02


def waits_ms(listening: Listening, name: str) -> str:
    place, waits = listening.join(name, Arrival()), []
    for _ in range(ANSWERS):
        if place.steps[0].kind == "done":
            place = listening.join(name, Arrival())
        value = 3 if place.steps[0].clips else None
        start = time.perf_counter()
        place = listening.answer(place.token, place.step_id, value, Playback())
        waits.append(1000 * (time.perf_counter() - start))
        time.sleep(PAUSE_SECONDS)
    return "median {:.1f} ms, 95% {:.1f}, worst {:.1f}".format(*np.percentile(waits, [50, 95, 100]))


def main(data: str, name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        store, workers = Store(shutil.copytree(data, Path(folder) / "data")), Workers()
        listening = Listening(store)
        print("Alone:", waits_ms(listening, name))
        start_rehearsal(store, workers, name, MOST_LISTENERS)
        while (first := latest_rehearsal(store, name)) and first.running and not first.done:
            time.sleep(PAUSE_SECONDS)
        print("During a rehearsal:", waits_ms(listening, name), latest_rehearsal(store, name))
        workers.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
