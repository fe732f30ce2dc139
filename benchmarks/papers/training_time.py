"""Every method's CPU time to train on 20 and on 100 sentences of bdl:slt, and to convert.

    python -m benchmarks.papers.training_time DATA

DATA holds `arctic/`. Training is of the whole system with the method's defaults, after the analysis
and alignment that all methods share. Converting runs from audio to audio, and is given as a share
of the audio's length.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from time import process_time

from conversion.align import Alignment
from conversion.analysis import Pair, check_files
from conversion.arrays import serial_blas
from conversion.audio import read_audio
from conversion.cache import Cache
from conversion.corpus import find_sentences
from conversion.features import Features, Parameterisation
from conversion.mappers import METHODS
from conversion.records import Record
from conversion.settings import SystemSettings
from conversion.speaker import F0Range
from conversion.training import Trainer

FEW, MANY, CONVERTED = 20, 100, 3
FORM = Parameterisation(16_000)


class AnalysisCache(Cache):
    """Keeps no fitted part, so that no method gains from the one before it."""

    def record(self, kind: type[Record], key: str, make: Callable[[], Record]) -> Record:
        return super().record(kind, key, make) if kind in (Features, F0Range, Alignment) else make()


def bdl_to_slt(data: Path) -> list[Pair]:
    sources, targets = (find_sentences(data / "arctic" / name).values() for name in ("bdl", "slt"))
    recordings = check_files([*sources, *targets])
    return [(recordings[s], recordings[t]) for s, t in zip(sources, targets, strict=True)]


def costs(method: str, pairs: Sequence[Pair], count: int, cache: Cache) -> tuple[float, float]:
    settings = SystemSettings(method=method)
    trainer = Trainer(pairs[:count], FORM, cache, None)
    trainer.data(settings.scheme)
    sources = [read_audio(source.path) for source, _ in pairs[-CONVERTED:]]
    start = process_time()
    system = trainer.system(settings)
    trained = process_time()
    seconds = sum(system.convert(audio).seconds for audio in sources)
    return trained - start, (process_time() - trained) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    arguments = parser.parse_args()
    pairs = bdl_to_slt(arguments.data)
    print(f"{'':16}train {FEW} s  train {MANY} s  ratio  convert {FEW}  convert {MANY}")
    with tempfile.TemporaryDirectory() as folder, serial_blas():
        cache = AnalysisCache(folder)
        for method in arguments.methods:
            (few, fast), (many, slow) = (costs(method, pairs, n, cache) for n in (FEW, MANY))
            print(
                f"{method:16}{few:10.2f}{many:13.2f}{many / few:7.1f}{fast:12.3f}{slow:13.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
