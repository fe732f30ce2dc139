"""How `pf-pls` approaches the exact optimum as particles grow, as in P5's Figure 2.

    python -m benchmarks.papers.particles DATA

DATA holds `arctic/`. It trains bdl:slt on the first 20 sentences and converts the last 10.
"""

import argparse
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.papers.training_time import FORM, bdl_to_slt
from conversion.arrays import Floats, serial_blas
from conversion.cache import Cache
from conversion.features import FRAMES_PER_SECOND
from conversion.mappers.clusters import KMeansPls
from conversion.mappers.smoothers import ExactSmoother
from conversion.measures.distortion import mel_cepstral_distortion, scored_pairs
from conversion.particles import exact_sequence, particle_sequence
from conversion.settings import Scheme
from conversion.training import Trainer

TRAIN, TEST = 20, 10
PARTICLES = (5, 10, 25, 50, 100, 150, 400, 1000)


def report(data: Path) -> None:
    pairs = bdl_to_slt(data)
    trainer = Trainer(pairs[:TRAIN], FORM, Cache(None), None)
    mapper = KMeansPls.fit(trainer.data(Scheme()), clusters=None)
    smoother = ExactSmoother.fit(trainer.data(Scheme()), mapper=mapper)
    tests = [trainer.analyse(pair) for pair in pairs[-TEST:]]
    scored = [scored_pairs(trainer.alignment.aligner.path(*test), *test) for test in tests]
    costs = [smoother.cost(source, mapper) for source, _ in tests]
    best = [exact_sequence(cost) for cost in costs]
    seconds = sum(map(len, best)) / FRAMES_PER_SECOND

    def total_cost(sequences: list[Floats]) -> float:
        return sum(cost(sequence) for cost, sequence in zip(costs, sequences, strict=True))

    def row(name: str, sequences: list[Floats]) -> str:
        mcd = [
            mel_cepstral_distortion(sequence[frames[:, 0]], target.mcep[frames[:, 1]])
            for sequence, frames, (_, target) in zip(sequences, scored, tests, strict=True)
        ]
        gap_db = mel_cepstral_distortion(np.vstack(sequences), np.vstack(best))
        excess = total_cost(sequences) / total_cost(best) - 1
        return f"{name:10}{np.mean(mcd):8.3f}{gap_db:13.3f}{100 * excess:15.2f}"

    print("particles   MCD dB  to exact dB  excess cost %  CPU s per s")
    print(row("none", [cost.converted for cost in costs]))
    for particles in PARTICLES:
        start = process_time()
        found = [particle_sequence(cost, particles) for cost in costs]
        print(f"{row(str(particles), found)}{(process_time() - start) / seconds:13.3f}", flush=True)
    print(row("exact", best))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with serial_blas():
        report(parser.parse_args().data)


if __name__ == "__main__":
    main()
