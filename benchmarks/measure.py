"""Timing a process, reading its memory, and printing tables. Memory is read as Linux gives it."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

EVALAPP = [sys.executable, "-m", "evalapp"]
ROOT = Path(__file__).resolve().parent.parent

# A child's peak memory starts from its parent's, so a small process stands between.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss}")
sys.exit(bool(status))
"""


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    """Of the largest process, where there are several."""

    def cells(self) -> tuple[str, str]:
        return f"{self.seconds:.{2 if self.seconds >= 0.1 else 3}f}", f"{self.peak_mb:.0f}"


def run(*line: object, cwd: Path = ROOT, typed: str = "") -> tuple[Cost, str]:
    """A whole process's cost, and what it printed."""
    words = [sys.executable, "-S", "-c", _STOPWATCH, *map(str, line)]
    ended = subprocess.run(words, cwd=cwd, input=typed, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(f"{' '.join(words[4:])[:300]} failed:\n{ended.stderr}")
    printed, _, figures = ended.stdout.rstrip().rpartition("\n")
    seconds, peak_kb = map(float, figures.split())
    return Cost(seconds, peak_kb / 1024), printed


def peak_mb(pid: int) -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def children(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for path in lists for child in path.read_text().split()]


def processor_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def percentiles_ms(waits_ms: Iterable[float], *percents: float) -> list[str]:
    found = np.percentile(list(waits_ms), percents)
    return [f"{ms:,.{1 if ms < 10 else 0}f}" for ms in found]


def table(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    headers = list(headers)
    lines = [f"| {' | '.join(map(str, row))} |" for row in (headers, *rows)]
    print(lines[0], "|---" * len(headers) + "|", *lines[1:], "", sep="\n", flush=True)


def table_of_sizes(
    subject: str, units: tuple[str, str], usual: Mapping[str, tuple], tenfold: Mapping[str, tuple]
) -> None:
    """Two cells for each size. What has no size is measured only as `usual`."""
    headers = [subject, *(f"{size}: {unit}" for size in ("Usual", "×10") for unit in units)]
    table(headers, ([name, *own, *tenfold.get(name, ("", ""))] for name, own in usual.items()))
