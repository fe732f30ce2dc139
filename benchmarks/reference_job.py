"""The reference job's time against bare WORLD's, its peak memory, and its waveform MCD.

The job trains bdl:slt on sentences 1–20 and converts 21–50, from a cold cache. Each round times the
floor and then every system, so a busy machine slows both sides of a ratio.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.measure import EVALAPP, Cost, run, table

NEEDS = "a folder with data/arctic/{bdl,slt}, tools/world_floor.py and tools/waveform_mcd.py"
ROUNDS = 5
TRAIN, LAST = 20, 50
FLOOR = "Bare WORLD"
SYSTEMS = {
    "`kernel-ridge`": [],
    "`kernel-ridge`, `postfilter=none`": ["--set", "postfilter=none"],
    "`dkpls`": ["--method", "dkpls"],
    "`mlgmm-d`": ["--method", "mlgmm-d"],
}


def recordings(speaker: Path) -> list[Path]:
    return sorted(speaker.glob("*.wav"))


def run_job(source: Path, target: Path, options: list[str], work: Path) -> Cost:
    model, data = work / "model.npz", ["--data", str(work / "data")]
    speakers = ["--source", str(source), "--target", str(target), "--sentences", str(TRAIN)]
    files = recordings(source)[TRAIN:LAST]
    train, _ = run(*EVALAPP, "train", *speakers, "--out", model, *options, *data)
    convert, _ = run(*EVALAPP, "convert", model, *files, "--out", work / "out", *data)
    return Cost(train.seconds + convert.seconds, max(train.peak_mb, convert.peak_mb))


def report(shared: Path) -> None:
    floor, yardstick = (shared / "tools" / name for name in ("world_floor.py", "waveform_mcd.py"))
    source, target = (shared / "data" / "arctic" / name for name in ("bdl", "slt"))
    if not all(path.exists() for path in (floor, yardstick, source, target)):
        print(f"Left out: the reference job and bare WORLD. SHARED (--shared) must be {NEEDS}.\n")
        return
    analysed = [*recordings(source)[:TRAIN], *recordings(target)[:TRAIN]]
    bare_job = ["--analyse", *analysed, "--resynthesise", *recordings(source)[TRAIN:LAST]]
    costs: dict[str, list[Cost]] = {name: [] for name in (FLOOR, *SYSTEMS)}
    with tempfile.TemporaryDirectory() as folder:
        for round_ in range(ROUNDS):
            costs[FLOOR].append(run(sys.executable, floor, *bare_job)[0])
            for name, options in SYSTEMS.items():
                work = Path(folder, name, str(round_))
                costs[name].append(run_job(source, target, options, work))
        outputs = {name: Path(folder, name, "0", "out") for name in SYSTEMS}
        mcd = {n: run(sys.executable, yardstick, out, target)[1] for n, out in outputs.items()}

    def row(name: str) -> list[str]:
        seconds, peaks_mb = zip(*costs[name], strict=True)
        ratios = [own / bare.seconds for own, bare in zip(seconds, costs[FLOOR], strict=True)]
        ratio = f"{median(ratios):.2f} ({min(ratios):.2f}–{max(ratios):.2f})"
        against = [ratio, f"{float(mcd[name]):.2f}"] if name in mcd else ["", ""]
        return [name, *Cost(median(seconds), max(peaks_mb)).cells(), *against]

    table(["System", "s", "MB", "× bare WORLD (range)", "Waveform MCD, dB"], map(row, costs))
