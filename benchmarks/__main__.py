"""Time everything, or the sections named, and print Markdown. Needs Linux.

python -m benchmarks [SECTION...] [--shared FOLDER]
"""

import argparse
import compileall
import os
import platform
import re
import tempfile
import time
from pathlib import Path

from benchmarks import (
    commands,
    console,
    crowd,
    kills,
    library,
    next_clip,
    reference_job,
    routes,
    throughput,
)
from benchmarks.measure import ROOT
from benchmarks.workload import Workload
from evalapp.store.databases import URL_VARIABLE

SECTIONS = {
    "reference": lambda _, shared: reference_job.report(shared),
    "commands": lambda workloads, _: commands.report(workloads),
    "library": lambda workloads, _: library.report(workloads),
    "routes": lambda workloads, _: routes.report(workloads),
    "million": lambda workloads, _: routes.report_million(workloads),
    "throughput": lambda workloads, _: throughput.report(workloads),
    "crowd": lambda *_: crowd.report(),
    "burst": lambda *_: crowd.report(seconds=15, arrival_seconds=0),
    "kills": lambda *_: kills.report(),
    "browser": lambda workloads, _: next_clip.report(workloads),
    "console": lambda workloads, _: console.report(workloads),
}


def _machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {next(iter(models), platform.machine())}, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start."
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--shared", type=Path, default="../shared", help=reference_job.NEEDS)
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"No section is called {min(unknown)}. Choose from: {', '.join(SECTIONS)}.")
    os.environ.pop(URL_VARIABLE, None)  # the made-up studies must never reach a real site
    for package in "evalapp", "conversion":
        compileall.compile_dir(ROOT / package, quiet=1)  # as an installer does
    print(_machine(), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        usual = Workload(Path(folder, "usual"), tenfold=False)
        tenfold = Workload(Path(folder, "tenfold"), tenfold=True)
        for name in options.sections or SECTIONS:
            print(f"## {name}\n", flush=True)
            start = time.perf_counter()
            SECTIONS[name]((usual, tenfold), options.shared.resolve())
            print(f"This section took {time.perf_counter() - start:.0f} s.\n", flush=True)


if __name__ == "__main__":
    main()
