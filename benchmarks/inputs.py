"""Seeded inputs from the demo's synthetic speech, on which no setting was tuned."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

from evalapp.resources import bundled

STUDY = "bench"
SOURCE, TARGET = "john", "ljspeech"
CORPUS_RATE = 16000
RATED_SYSTEMS, RATED_SENTENCES, RATINGS_EACH = 30, 100, 100


@cache
def _speech(speaker: str) -> list[tuple[np.ndarray, int]]:
    return [soundfile.read(path) for path in sorted(bundled("demo").glob(f"speech/{speaker}/*"))]


def write_corpus(folder: Path, sentences: int) -> None:
    """Past the demo's 25, sentences come again at another speed, so no two files are alike."""
    rng = np.random.default_rng(0)
    for speaker in SOURCE, TARGET:
        (folder / speaker).mkdir(parents=True)
        for number in range(sentences):
            samples, rate = _speech(speaker)[number % len(_speech(speaker))]
            varied = soxr.resample(samples, rate * rng.uniform(0.97, 1.03), CORPUS_RATE)
            noisy = 0.8 * varied + rng.normal(0, 1e-4, len(varied))
            soundfile.write(folder / speaker / f"{number:03}.wav", noisy, CORPUS_RATE)


def write_study(
    folder: Path, name: str = STUDY, systems: int = 4, sentences: int = 30, trials: int = 0
) -> Path:
    """One MOS test, by default of every sample, on folders of 22.05 kHz clips of about 3 s."""
    rng, speech = np.random.default_rng(0), _speech("*")
    lines = [f'name = "{name}"', "withdrawal = true", "[recruiting]", 'participant = "id"']
    lines.append("[systems]")
    for system in (f"system{number}" for number in range(systems)):
        lines.append(f'{system} = {{ folder = "{name}/{system}" }}')
        (folder / name / system).mkdir(parents=True)
        for sentence in range(sentences):
            samples, rate = speech[sentence % len(speech)]
            noisy = samples + rng.normal(0, 1e-3, len(samples))
            soundfile.write(folder / name / system / f"{sentence}.wav", noisy, rate)
    lines += ["[[tests]]", 'type = "mos"', 'name = "quality"']
    lines.append(f"trials = {trials or systems * sentences}")
    path = folder / f"{name}.toml"
    path.write_text("\n".join(lines), "utf-8")
    return path


def write_ratings(path: Path, count: int) -> None:
    rng = np.random.default_rng(count)
    listener = np.arange(count) // RATINGS_EACH
    system, sentence = (rng.integers(n, size=count) for n in (RATED_SYSTEMS, RATED_SENTENCES))
    sources = [(listener, 0.5), (system, 0.6), (sentence, 0.3), (np.arange(count), 0.7)]
    score = 3 + sum(rng.normal(0, sd, ids.max() + 1)[ids] for ids, sd in sources)
    rows = np.column_stack([listener, system, sentence, score.round().clip(1, 5)])
    np.savetxt(path, rows, "%d", ",", header="listener,system,sentence,score", comments="")
