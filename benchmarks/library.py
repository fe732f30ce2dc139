"""The main library calls, each in a new process, timed after the import that names it."""

import sys

from benchmarks.inputs import SOURCE, TARGET
from benchmarks.measure import Cost, run, table_of_sizes
from benchmarks.workload import Workload, Workloads

_SCRIPT = """
import time
from pathlib import Path
from {package} import {name}
source, target = Path("corpus/{source}"), Path("corpus/{target}")
train_count, test_count = {work.train}, {work.test}
files = sorted(source.iterdir())[train_count:]
{before}
start = time.perf_counter()
result = {call}
print(time.perf_counter() - start)
{after}
"""
_LOADED = "import conversion; system = conversion.load('library.npz')"
_JOINED = f"""{_LOADED}
import numpy
clips = [conversion.read_audio(file) for file in files]
audio = conversion.Audio(numpy.concatenate([clip.samples for clip in clips]), clips[0].rate)
"""
_CALLS = {
    "conversion.train": {
        "call": "train(source, target, sentences=train_count)",
        "after": "import conversion; conversion.save(result, 'library.npz')",
    },
    "conversion.save": {"before": _LOADED, "call": "save(system, 'copy.npz')"},
    "conversion.load": {"call": "load('library.npz')"},
    "conversion.convert": {"before": _LOADED, "call": "convert(system, files, 'library')"},
    "conversion.System.convert": {"before": _JOINED, "call": "system.convert(audio)"},
    "conversion.score": {"call": "score('library', target, source)"},
    "evalapp.analyze": {
        "before": "import pandas; ratings = pandas.read_csv('ratings.csv')",
        "call": "analyze(ratings, 'mos')",
    },
    "evalapp.compare": {
        "call": f"compare('corpus', pairs='{SOURCE}:{TARGET}', methods='pls,dkpls', "
        "train=train_count, test=test_count)"
    },
}


def _cost(work: Workload, function: str) -> Cost:
    assert work.corpus and work.ratings
    package, name, *_ = function.split(".")
    parts = {"before": "", "after": "", "source": SOURCE, "target": TARGET} | _CALLS[function]
    script = _SCRIPT.format(package=package, name=name, work=work, **parts)
    whole, printed = run(sys.executable, "-c", script, cwd=work.folder)
    return whole._replace(seconds=float(printed))


def report(workloads: Workloads) -> None:
    sizes = ({f"`{name}`": _cost(work, name).cells() for name in _CALLS} for work in workloads)
    table_of_sizes("Call", ("s", "MB"), *sizes)
