"""Every command as a whole process, start-up included, with nothing cached unless it says so."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.clients import Server
from benchmarks.inputs import SOURCE, STUDY, TARGET
from benchmarks.measure import Cost, peak_mb, table_of_sizes
from benchmarks.workload import Workload, Workloads
from evalapp.cli import main as evalapp

Costs = Iterator[tuple[str, Cost]]

_PASSWORD = "only for this benchmark\n"
_CONVERTING_STUDY = """
name = "converting"
corpus = {{ path = "corpus", pairs = ["{pair}"], train = {train}, test = {test} }}
systems = {{ ours = {{ method = "kernel-ridge" }}, recorded = {{ recording = "target" }} }}
tests = [{{ type = "mos" }}]
"""


def _until_serving(data: Path, command: str) -> Cost:
    start = time.perf_counter()
    with Server(data, command=command) as server:
        return Cost(time.perf_counter() - start, peak_mb(server.process.pid))


def _sizeless(work: Workload) -> Costs:
    for words in "--help", "methods":
        yield f"`{words}`", work.evalapp(words)
    yield "`plan`", work.evalapp("plan --difference 0.3")
    for verb in "add ann", "reset ann", "list", "remove ann":
        yield f"`user {verb.split()[0]}`", work.evalapp(f"user {verb} --data users", _PASSWORD)
    yield "`demo`, until it serves", _until_serving(work.folder / "demo", "demo")


def _studies(work: Workload) -> Costs:
    yield from work.making_costs.items()
    data = work.fresh_data("commands")
    yield "`serve`, until it serves", _until_serving(data, "serve")
    for label, words in {
        "`build`, unchanged": f"build {STUDY}.toml",
        "`init`": f"init --samples {STUDY}",
        "`state`": f"state {STUDY} paused",
        "`invite`": f"invite {STUDY} --count {work.listeners}",
        "`exclude`": f"exclude {STUDY} L007 --reason timing",
        "`results`": f"results {STUDY}",
        "`export`": f"export {STUDY} --out export",
        "`backup`": "backup backup.zip",
        "`delete`": f"delete {STUDY} --yes",
        "`analyze`": f"analyze {work.ratings.name} --type mos --out analysis",
        "`plan --pilot`": f"plan --difference 0.3 --pilot {work.ratings.name}",
    }.items():
        yield label, work.evalapp(f"{words} --data {data.name}")
    yield "`restore`", work.evalapp("restore backup.zip --data restored")


def _conversion(work: Workload) -> Costs:
    held_out = sorted((work.corpus / SOURCE).iterdir())[work.train :]
    files = " ".join(str(path.relative_to(work.folder)) for path in held_out)
    pair, speakers = f"{SOURCE}:{TARGET}", f"--source corpus/{SOURCE} --target corpus/{TARGET}"
    split = f"--train {work.train} --test {work.test}"
    study = _CONVERTING_STUDY.format(pair=pair, train=work.train, test=work.test)
    (work.folder / "converting.toml").write_text(study, "utf-8")
    for label, words in {
        "`train`": f"train {speakers} --sentences {work.train} --out model.npz",
        "`convert`": f"convert model.npz {files} --out converted",
        "`sinewave`": f"sinewave {files} --out sinewaves",
        "`score`": f"score --converted converted {speakers} --out scores",
        "`compare`": f"compare corpus --pairs {pair} --methods pls,dkpls {split} --out compared",
        "`coverage`": f"coverage corpus/{TARGET} --sizes {work.train} --test {work.test}",
        "`build`, converting": "build converting.toml",
        "`build`, converting, unchanged": "build converting.toml",
    }.items():
        yield label, work.evalapp(f"{words} --data cache-of-{words.split()[0]}")


def report(workloads: Workloads) -> None:
    usual, tenfold = (
        {
            label: cost.cells()
            for group in (*[_sizeless] * (not work.tenfold), _studies, _conversion)
            for label, cost in group(work)
        }
        for work in workloads
    )
    table_of_sizes("Command", ("s", "MB"), usual, tenfold)
    if untimed := set(evalapp.commands) - set(re.findall(r"`(\w+)", " ".join(usual))):
        raise SystemExit(f"No benchmark times: {', '.join(sorted(untimed))}.")
