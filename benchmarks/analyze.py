"""Time `evalapp analyze` as a whole, report included, with its peak memory.

    python benchmarks/analyze.py [RATINGS.csv]

It runs on any MOS file given, and on simulated ratings of 180 systems at two sizes.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

SYSTEMS, SENTENCES, RATINGS_EACH = 180, 100, 100


def simulated(path: Path, count: int) -> Path:
    rng = np.random.default_rng(count)
    listener = np.arange(count) // RATINGS_EACH
    system, sentence = (rng.integers(size, size=count) for size in (SYSTEMS, SENTENCES))
    sources = [(listener, 0.5), (system, 0.6), (sentence, 0.3), (np.arange(count), 0.7)]
    score = 3 + sum(rng.normal(0, sd, ids.max() + 1)[ids] for ids, sd in sources)
    table = pd.DataFrame({"listener": listener, "system": system, "sentence": sentence})
    table.assign(score=score.round().clip(1, 5).astype(int)).to_csv(path, index=False)
    return path


def measure(ratings: Path, out: Path) -> float:
    command = [sys.executable, "-m", "evalapp", "analyze", ratings, "--type", "mos", "--out", out]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"analyze failed on {ratings}")
    print(f"{ratings.name}: {seconds:.1f} s, {usage.ru_maxrss / 1024:.0f} MB")
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in sys.argv[1:]:
            measure(Path(file), folder / "given")
        small, large = (
            measure(simulated(folder / f"{count}-ratings.csv", count), folder / str(count))
            for count in (50_000, 500_000)
        )
    print(f"Ten times the ratings take {large / small:.1f} times as long.")


if __name__ == "__main__":
    main()
