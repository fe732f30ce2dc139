"""The PCA codebook paper's Figure 5: dynamic programming against `histogram-max`, over N, L and D.

    python benchmarks/papers/codebook.py DATA [--tune]

DATA holds arctic/bdl and arctic/slt. Trains on sentences 1–100 and tests on 101–120, or with
--tune on 1–85 and 86–100. Prints the performance index, with the Bark-weighted distance.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from conversion.analysis import check_files
from conversion.arrays import serial_blas
from conversion.cache import Cache
from conversion.codebook.mappers import HistogramMax, PcaCodebook
from conversion.corpus import find_sentences
from conversion.features import Parameterisation
from conversion.measures.distortion import scored_pairs
from conversion.measures.linear_prediction import performance_index
from conversion.settings import Scheme, SystemSettings
from conversion.training import Trainer

TOLERANCES_DB = (1, 2, 3, 4, 6, 100)
PAPER = [
    {"lpc_rate": 8000, "lsf_components": components, "voiced_codewords": size}
    for size, components in product((64, 96, 128, 256), (4, 6, 8, 10))
]


def mean_distance_db(envelopes, convert, test):
    distances = [
        envelopes.bark_spectra(convert(source)[pairs[:, 0]])
        - envelopes.bark_spectra(envelopes.lsf(target)[pairs[:, 1]])
        for source, target, pairs in test
    ]
    return np.linalg.norm(np.vstack(distances), axis=1).mean()


def indices(data, test, keys):
    """Of the baseline, and then of dynamic programming at each tolerance."""
    settings = partial(SystemSettings, **keys)
    baseline = HistogramMax.fit(data, **settings(method="histogram-max").options("method"))
    searched = PcaCodebook.fit(data, **settings(method="pca-codebook").options("method"))
    mappers = [baseline, *(replace(searched, tolerance_db=db) for db in TOLERANCES_DB)]
    distance_db = partial(mean_distance_db, baseline.envelopes, test=test)
    source_db = distance_db(baseline.envelopes.lsf)
    return [performance_index(distance_db(mapper.convert), source_db) for mapper in mappers]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tune", action="store_true")
    arguments = parser.parse_args()
    trained, last = (85, 100) if arguments.tune else (100, 120)
    speakers = [find_sentences(arguments.data / "arctic" / name) for name in ("bdl", "slt")]
    recordings = [check_files(list(files.values())[:last]).values() for files in speakers]
    sentences = list(zip(*recordings, strict=True))
    with tempfile.TemporaryDirectory() as folder, serial_blas():
        trainer = Trainer(sentences[:trained], Parameterisation(16_000), Cache(folder), None)
        test = [
            (*both, scored_pairs(trainer.alignment.aligner.path(*both), *both))
            for both in map(trainer.analyse, sentences[trained:])
        ]
        print("| Setting | histogram-max |", *(f"D = {db} |" for db in TOLERANCES_DB))
        print("|---" * (len(TOLERANCES_DB) + 2) + "|")
        for keys in [{}, *PAPER]:
            name = "8 kHz, L = {voiced_codewords}, N = {lsf_components}" if keys else "Defaults"
            row = indices(trainer.data(Scheme()), test, keys)
            print(f"| {name.format(**keys)} |", *(f"{index:.3f} |" for index in row), flush=True)


if __name__ == "__main__":
    main()
