"""How often the 95% intervals hold the truth, and how often equal systems are told apart.

    python -m benchmarks.coverage [RUNS]

Each cell is the share of RUNS simulated panels, 2,500 by default.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np

from tests.stats.panels import DESIGNS, Model, false_finding, mean_and_difference, proportion

MODELS = {
    "each system's own": Model(),
    "shared, so they cancel": Model(shared=1),
    "absent": Model(0, 0),
}
COLUMNS = ["Mean", "Plain", "Difference", "Rate 50%", "Rate 75%", "False, 2 systems", "False, 12"]


def row(effects: str, design: tuple[int, int, int], runs: int) -> str:
    model, rng = MODELS[effects], np.random.default_rng([*design, list(MODELS).index(effects)])
    outcomes = [
        [
            *mean_and_difference(rng, design, model),
            *(proportion(rng, design, model, rate) for rate in (0.5, 0.75)),
            *(false_finding(rng, design, model, systems) for systems in (2, 12)),
        ]
        for _ in range(runs)
    ]
    shares = " | ".join(f"{100 * share:.1f}" for share in np.mean(outcomes, axis=0))
    return f"| {effects} | {design[0]} × {design[1]}, {design[2]} | {shares} |"


def main() -> None:
    runs = int(sys.argv[1]) if sys.argv[1:] else 2500
    print(f"| Effects | Design | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 2)}")
    with ProcessPoolExecutor() as pool:
        for job in [pool.submit(row, *case, runs) for case in product(MODELS, DESIGNS)]:
            print(job.result(), flush=True)


if __name__ == "__main__":
    main()
