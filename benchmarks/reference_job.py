"""The reference job's time against bare WORLD's, its peak memory, and its waveform MCD.

    python benchmarks/reference_job.py SHARED [--rounds N]

SHARED holds `data/arctic/{bdl,slt}`, `tools/world_floor.py` and `tools/waveform_mcd.py`. The job
trains bdl:slt on sentences 1–20 and converts 21–50, from a cold cache. Each round times the
floor and then every system, so a busy machine slows both sides of a ratio. Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

TRAIN, LAST = 20, 50
SYSTEMS = {
    "kernel-ridge": [],
    "kernel-ridge, no postfilter": ["--set", "postfilter=none"],
    "dkpls": ["--method", "dkpls"],
    "mlgmm-d": ["--method", "mlgmm-d"],
}
EVALAPP = ["-c", "from evalapp.cli import main; main()"]
BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def run(*arguments: str | Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("A command failed; its message is above.")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * BYTES_PER_RSS_UNIT / 1e6)


def recordings(speaker: Path) -> list[Path]:
    return sorted(speaker.glob("*.wav"))


def run_job(source: Path, target: Path, options: list[str], work: Path) -> Cost:
    model, data = work / "model.npz", ["--data", str(work / "data")]
    speakers = ["--source", str(source), "--target", str(target), "--sentences", str(TRAIN)]
    files = recordings(source)[TRAIN:LAST]
    train = run(*EVALAPP, "train", *speakers, "--out", model, *options, *data)
    convert = run(*EVALAPP, "convert", model, *files, "--out", work / "out", *data)
    return Cost(train.seconds + convert.seconds, max(train.peak_mb, convert.peak_mb))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    tools = args.shared / "tools"
    source, target = (args.shared / "data" / "arctic" / name for name in ("bdl", "slt"))
    analysed = [*recordings(source)[:TRAIN], *recordings(target)[:TRAIN]]
    floor: list[str | Path] = [
        "--analyse",
        *analysed,
        "--resynthesise",
        *recordings(source)[TRAIN:LAST],
    ]

    floors: list[float] = []
    costs: dict[str, list[Cost]] = {name: [] for name in SYSTEMS}
    with tempfile.TemporaryDirectory() as folder:
        for round_ in range(args.rounds):
            floors.append(run(tools / "world_floor.py", *floor).seconds)
            for name, options in SYSTEMS.items():
                work = Path(folder, name, str(round_))
                costs[name].append(run_job(source, target, options, work))

        print(f"Bare WORLD: {median(floors):.2f} s, the median of {args.rounds} rounds\n")
        print("| System | Seconds | × bare WORLD (range) | Peak MB | Waveform MCD, dB |")
        print("|---|---|---|---|---|")
        for name, rounds in costs.items():
            ratios = [cost.seconds / bare for cost, bare in zip(rounds, floors, strict=True)]
            yardstick = [tools / "waveform_mcd.py", Path(folder, name, "0", "out"), target]
            mcd = float(subprocess.check_output([sys.executable, *yardstick]))
            print(
                f"| {name} | {median(cost.seconds for cost in rounds):.2f} "
                f"| {median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f}) "
                f"| {max(cost.peak_mb for cost in rounds):.0f} | {mcd:.2f} |"
            )


if __name__ == "__main__":
    main()
