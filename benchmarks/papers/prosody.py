"""F0 and duration conversion on held-out sentences (4.9), and syllables against phone labels.

    python benchmarks/papers/prosody.py DATA [--cache DIR]

DATA holds `arctic/` and `vcc2016/`. Each figure is a mean with its 95% interval over sentences,
and then its paired difference from the first row's.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from conversion.analysis import check_files
from conversion.arrays import serial_blas
from conversion.cache import Cache
from conversion.corpus import find_sentences
from conversion.features import FRAME_MS, FRAMES_PER_SECOND, Parameterisation
from conversion.measures.distortion import scored_pairs
from conversion.measures.errors import frame_errors
from conversion.parallel import parallel_map
from conversion.parts import AlignedSentence, TrainingSet, part_class
from conversion.prosody import DURATIONS, F0_METHODS
from conversion.prosody.phonetics import is_vowel
from conversion.prosody.syllables import SyllableFinder, labelled_spans, lengths
from conversion.settings import Scheme, SystemSettings
from conversion.training import Trainer
from evalapp.stats.objective import compare_systems, summarise

GRID = "SF1:TF1 SF2:TF2 SM1:TM1 SM2:TM2 SF1:TM1 SF2:TM2 SM1:TF1 SM2:TF2"
# A corpus, its pairs, and how many of the first sentences train and of the last test.
JOBS = [("arctic", "bdl:slt", 100, 20), ("arctic", "slt:bdl", 100, 20), ("vcc2016", GRID, 20, 30)]
F0_SYSTEMS = {name: {"f0": name} for name in F0_METHODS} | {
    "syllable-codebook, 8 averaged": {"f0": "syllable-codebook", "f0_averaged": 8}
}
VOWEL_MARGIN_S = 0.02
BOUNDARY_MARGIN_MS = 50

Row = dict[str, Any]


def fit(key: str, keys: Row, data: TrainingSet) -> Any:
    settings = SystemSettings.model_validate(keys)
    return part_class(settings.choice(key).part).fit(data, **settings.options(key))


def prepare(
    corpus: Path, pair: str, train: int, test: int, cache: Cache
) -> tuple[TrainingSet, list[AlignedSentence]]:
    paths = list(zip(*(find_sentences(corpus / s).values() for s in pair.split(":")), strict=True))
    recordings = check_files(path for both in paths for path in both)
    pairs = [(recordings[source], recordings[target]) for source, target in paths]
    trainer = Trainer(pairs[:train], Parameterisation(16_000), cache, None)
    held_out = [
        AlignedSentence(*both, *scored_pairs(trainer.alignment.aligner.path(*both), *both).T)
        for both in parallel_map(trainer.analyse, pairs[-test:])
    ]
    return trainer.data(Scheme()), held_out


def f0_rows(data: TrainingSet, held_out: list[AlignedSentence]) -> Iterator[Row]:
    parts = {name: fit("f0", keys, data) for name, keys in F0_SYSTEMS.items()}
    for n, sentence in enumerate(held_out):
        voiced = sentence.where(sentence.source_voiced & sentence.target_voiced)
        pairs = np.column_stack([voiced.source_frames, voiced.target_frames])
        for name, part in parts.items():
            converted = replace(sentence.source, f0_hz=part.predict(sentence.source))
            yield {
                "system": name,
                "sentence": n,
                "error_cents": frame_errors(converted, sentence.target, pairs)["f0_rmse_cents"],
                "spread_cents": 1200 * np.log2(converted.f0_hz[pairs[:, 0]]).std(),
            }
        spread_cents = 1200 * np.log2(sentence.target.f0_hz[pairs[:, 1]]).std()
        yield {"system": "the target", "sentence": n, "spread_cents": spread_cents}


def duration_rows(data: TrainingSet, held_out: list[AlignedSentence]) -> Iterator[Row]:
    parts = {name: fit("duration", {"duration": name}, data) for name in DURATIONS}
    for n, sentence in enumerate(held_out):
        syllables = SyllableFinder.of(data).pair(sentence)
        for name, part in parts.items():
            times = np.r_[0, np.cumsum(part.predict(sentence.source))]
            errors = lengths(times[syllables.source]) - lengths(syllables.target)
            whole = np.ptp(times[sentence.source_frames]) - np.ptp(sentence.target_frames)
            yield {
                "system": name,
                "sentence": n,
                "syllable_error_ms": FRAME_MS * np.sqrt(np.mean(errors**2)),
                "sentence_error_ms": FRAME_MS * abs(whole),
            }


def syllable_rows(data: TrainingSet, held_out: list[AlignedSentence]) -> Iterator[Row]:
    """Only for a source with labels."""
    finder = SyllableFinder.of(data)
    for n, source in enumerate(sentence.source for sentence in held_out):
        if source.phones:
            peaks_s = finder.nuclei(source, finder.intensity_db(source)) / FRAMES_PER_SECOND
            vowels = [
                (peaks_s >= v.start_s - VOWEL_MARGIN_S) & (peaks_s <= v.end_s + VOWEL_MARGIN_S)
                for v in filter(is_vowel, source.phones)
            ]
            # A peak counts for one vowel, and a vowel for one peak.
            found = len({inside.argmax() for inside in vowels if inside.any()})
            starts = finder.intensity_spans(source)[:, :1] - labelled_spans(source)[:, 0]
            near = FRAME_MS * np.abs(starts).min(axis=1) <= BOUNDARY_MARGIN_MS
            yield {
                "system": "intensity peaks",
                "sentence": n,
                "vowels_found_percent": 100 * found / len(vowels),
                "peaks_in_vowels_percent": 100 * found / len(peaks_s),
                "starts_near_labels_percent": 100 * near.mean(),
            }


def show(table: pd.DataFrame) -> None:
    for measure in table.columns.drop(["system", "pair", "sentence"]):
        print(f"  {measure}")
        first = table["system"][0]
        tests = compare_systems(table, measure) if table["system"].nunique() > 1 else None
        for row in summarise(table.dropna(subset=measure), measure).itertuples():
            line = f"    {row.system:30} {row.mean:6.1f} ± {row.ci_high - row.mean:4.1f}"
            if tests is not None and row.system != first:
                test = tests[(tests.system_a == first) & (tests.system_b == row.system)].iloc[0]
                line += f"   {-test.difference:+7.1f} ± {test.ci_high - test.difference:4.1f}"
            print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps analyses between runs")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch, serial_blas():
        cache = Cache(arguments.cache or scratch)
        for corpus, pairs, train, test in JOBS:
            print(f"{pairs}: {train} training and {test} test sentences")
            tables: dict[Any, list[Row]] = {f0_rows: [], duration_rows: [], syllable_rows: []}
            for pair in pairs.split():
                prepared = prepare(arguments.data / corpus, pair, train, test, cache)
                for measure, rows in tables.items():
                    rows += [row | {"pair": pair} for row in measure(*prepared)]
            for rows in filter(None, tables.values()):
                show(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
