"""The data that the sections work on, at the usual size or at ten times it."""

import shutil
from contextlib import closing
from functools import cached_property
from pathlib import Path

from sqlalchemy import update

from benchmarks.inputs import STUDY, write_corpus, write_ratings, write_study
from benchmarks.measure import EVALAPP, Cost, run
from evalapp.store.engine import Store
from evalapp.store.listeners import REAL
from evalapp.store.tables import ListenerRow

TRIALS = 100


class Workload:
    """Each part is made on first use, and then shared by the sections."""

    def __init__(self, folder: Path, *, tenfold: bool) -> None:
        folder.mkdir()
        self.folder, self.tenfold = folder, tenfold
        self.scale = 10 if tenfold else 1
        self.systems, self.sentences = (12, 100) if tenfold else (4, 30)
        self.listeners, self.train, self.test = 30 * self.scale, 20 * self.scale, 10 * self.scale

    def evalapp(self, words: str, typed: str = "") -> Cost:
        return run(*EVALAPP, *words.split(), cwd=self.folder, typed=typed)[0]

    @cached_property
    def corpus(self) -> Path:
        write_corpus(self.folder / "corpus", self.train + self.test)
        return self.folder / "corpus"

    @cached_property
    def ratings(self) -> Path:
        write_ratings(self.folder / "ratings.csv", 15_000 * self.scale)
        return self.folder / "ratings.csv"

    @cached_property
    def making_costs(self) -> dict[str, Cost]:
        """Makes the study. Its simulated listeners are then marked real, for every page to show."""
        write_study(self.folder, STUDY, self.systems, self.sentences, TRIALS)
        costs = {
            "`build`, from folders": self.evalapp(f"build {STUDY}.toml --data data"),
            "`simulate`": self.evalapp(
                f"simulate {STUDY} --listeners {self.listeners} --data data"
            ),
        }
        with closing(Store(self.folder / "data")) as store, store.write() as connection:
            connection.execute(update(ListenerRow).values(kind=REAL, owns_slot=True))
        return costs

    def fresh_data(self, name: str) -> Path:
        """A data folder with the study and its answers, to be changed at will."""
        assert self.making_costs
        return shutil.copytree(self.folder / "data", self.folder / name)


Workloads = tuple[Workload, Workload]
