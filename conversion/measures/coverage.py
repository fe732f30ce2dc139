"""How well a few sentences cover a voice: the bound on selecting frames (P4, Table 4.1)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from conversion.analysis import Recording, check_files
from conversion.arrays import Floats, Indices, Mask, serial_blas
from conversion.audio import Audio, read_audio, resample
from conversion.cache import Cache, key_of
from conversion.corpus import find_sentences, find_speakers, holds_audio, lacking, shared_sentences
from conversion.errors import ConversionError, ConversionWarning, counted, listing, suggestion
from conversion.features import FRAMES_PER_SECOND
from conversion.lpc import analyse_lpc, from_lsf, spectra_db, to_lsf, windowed
from conversion.parallel import Progress, parallel_map

SIZES = (5, 10, 20, 50, 100)
TEST_SENTENCES = 20
MOST_COMPARISONS = 10**12
MEASURES = ("sd_db", "percent_over_2_db", "percent_over_4_db")

_RATE = 8000
_ORDER = 10
_FRAME_STEP = 2
# The midpoint rule over 0–3.2 kHz: a sample at 0 Hz, where spectra differ most, would count twice.
_BAND_HZ = (np.arange(256) + 0.5) * 3200 / 256
_LSF_WEIGHTS = np.r_[np.ones(8), 0.64, 0.16]
_MAGNITUDE_EXPONENT = 0.6
# Against the mean power. P4 gives no level: at this one, under a tenth of labelled speech is lost,
# and under a tenth of pauses is kept.
_SILENCE_DB = -30
_BLOCK_FRAMES = 512


@dataclass(frozen=True)
class Coverage:
    speakers: list[str]
    sizes: list[int]
    test_sentences: list[str]
    scores: Floats
    """(covered speaker, database's speaker, size, test sentence, one of `MEASURES`)"""


@dataclass(frozen=True)
class LsfFrames:
    lsf: Floats
    speech: Mask


def measure_coverage(
    corpus: str | Path,
    speakers: Sequence[str] = (),
    *,
    sizes: Sequence[int] = (),
    test: int | None = None,
    cache: str | Path | None = None,
    progress: Progress | None = None,
) -> Coverage:
    """Replace each speaker's last `test` sentences by frames from each speaker's first `sizes`.

    By default that is every speaker, up to 20 test sentences, and those of P4's sizes that fit.
    """
    files = _speakers_files(Path(corpus), speakers)
    databases, tests, sizes = _split(files, sizes, test)
    recordings = check_files(
        (own[s] for own in files.values() for s in databases + tests), progress
    )
    _check_work(
        *([recordings[own[s]] for own in files.values() for s in ids] for ids in (databases, tests))
    )

    def frames_of(recording: Recording) -> LsfFrames:
        key = key_of(recording.digest)
        return Cache(cache).record(LsfFrames, key, lambda: lsf_frames(read_audio(recording.path)))

    def cover(pair: tuple[str, str]) -> Floats:
        wanted = [frames[files[pair[0]][sentence]] for sentence in tests]
        database = [frames[files[pair[1]][sentence]].lsf for sentence in databases]
        distortions_db = selection_distortions_db(
            np.vstack([each.lsf[each.speech] for each in wanted]), database, sizes
        )
        cuts = np.cumsum([each.speech.sum() for each in wanted])[:-1]
        return np.stack([_scores(own) for own in np.split(distortions_db, cuts, axis=1)], axis=1)

    with serial_blas():
        found = parallel_map(frames_of, recordings.values(), label="Analysing", progress=progress)
        frames = dict(zip(recordings, found, strict=True))
        scores = parallel_map(cover, product(files, files), label="Selecting", progress=progress)
    shape = len(files), len(files), *scores[0].shape
    return Coverage(list(files), sizes, tests, np.reshape(scores, shape))


def lsf_frames(audio: Audio) -> LsfFrames:
    """P4's analysis: order 10 at 8 kHz, every 10 ms."""
    narrow = resample(Audio(audio.samples - audio.samples.mean(), audio.rate), _RATE)
    frames = np.arange(0, int(narrow.seconds * FRAMES_PER_SECOND), _FRAME_STEP)
    power = np.concatenate([(rows**2).mean(axis=1) for rows in windowed(narrow, frames)])
    speech = power >= power.mean() * 10 ** (_SILENCE_DB / 10)
    return LsfFrames(to_lsf(analyse_lpc(narrow, frames, _ORDER).reflections), speech)


def selection_distortions_db(
    lsf: Floats, database: Sequence[Floats], sizes: Sequence[int]
) -> Floats:
    """(sizes, frames): P4's (5) for the nearest frame in the first sentences of `database`."""
    candidates = np.vstack(database)
    terms = np.hstack([candidates**2, -2 * candidates])
    stops = np.cumsum([len(sentence) for sentence in database])[np.array(sizes) - 1]
    blocks = []
    for start in range(0, len(lsf), _BLOCK_FRAMES):
        block = lsf[start : start + _BLOCK_FRAMES]
        wanted_db = _spectra_db(block)
        errors = (_spectra_db(candidates[n]) - wanted_db for n in _nearest(block, terms, stops))
        blocks.append([np.sqrt((error**2).mean(axis=1)) for error in errors])
    return np.hstack(blocks)


def _nearest(lsf: Floats, terms: Floats, stops: Indices) -> list[Indices]:
    """By P4's (3) and (4), among the candidates before each of the ascending `stops`."""
    delays = np.exp(-1j * lsf[:, :, None] * np.arange(_ORDER + 1))
    inverse = np.abs(np.einsum("fkn,fn->fk", delays, from_lsf(lsf)))
    weights = _LSF_WEIGHTS * inverse**-_MAGNITUDE_EXPONENT
    # Σ w (x − y)² less the Σ w x² that all candidates share is one product.
    factors, rows = np.hstack([weights, weights * lsf]), np.arange(len(lsf))
    least, nearest, found = np.full(len(lsf), np.inf), np.zeros(len(lsf), np.intp), []
    for first, stop in zip([0, *stops], stops, strict=False):
        for start in range(first, stop, _BLOCK_FRAMES):
            errors = factors @ terms[start : min(start + _BLOCK_FRAMES, stop)].T
            best = errors.argmin(axis=1)
            nearest = np.where(errors[rows, best] < least, start + best, nearest)
            least = np.minimum(least, errors[rows, best])
        found.append(nearest)
    return found


def _spectra_db(lsf: Floats) -> Floats:
    return spectra_db(from_lsf(lsf), _BAND_HZ, _RATE)


def _scores(distortions_db: Floats) -> Floats:
    over_2, over_4 = (100 * (distortions_db > limit_db).mean(axis=1) for limit_db in (2, 4))
    return np.column_stack([distortions_db.mean(axis=1), over_2, over_4])


def _speakers_files(corpus: Path, names: Sequence[str]) -> dict[str, dict[str, Path]]:
    folders = find_speakers(corpus)
    if not folders and holds_audio(corpus):
        folders = {corpus.resolve().name: corpus}
    if not folders:
        raise ConversionError(f"{corpus} has no folder of audio for a speaker. Check the path.")
    for name in names:
        if name not in folders:
            raise ConversionError(f"{corpus} has no speaker '{name}'. {suggestion(name, folders)}")
    return {name: find_sentences(folders[name], tags=[name]) for name in names or folders}


def _split(
    files: dict[str, dict[str, Path]], sizes: Sequence[int], test: int | None
) -> tuple[list[str], list[str], list[int]]:
    """The sentences of the largest database, those to test on, and the sizes in order."""
    shared = shared_sentences(*files.values())
    if test is None:
        test = max(1, min(TEST_SENTENCES, len(shared) // 5))
    if min([test, *sizes]) < 1:
        raise ConversionError("A database, and the test, each need at least 1 sentence.")
    room = len(shared) - test
    chosen = sorted(set(sizes)) or [size for size in SIZES if size <= room] or [max(room, 1)]
    fewest = sorted(files, key=lambda name: len(files[name]))
    counts = listing([f"{name} has {len(files[name])}" for name in fewest])
    stock = f"The speakers share {counted(len(shared), 'sentence')} by file name ({counts})"
    if chosen[-1] > room:
        raise ConversionError(
            f"{stock}, too few for a database of {chosen[-1]} and a test of {test}. "
            "Ask for fewer, or choose other speakers."
        )
    if gaps := lacking(files):
        warnings.warn(
            f"{gaps} Only the {len(shared)} that all have are used.", ConversionWarning, 3
        )
    if not sizes and chosen[-1] < SIZES[-1]:
        warnings.warn(f"{stock}, so databases stop at {chosen[-1]}.", ConversionWarning, 3)
    return shared[: chosen[-1]], shared[-test:], chosen


def _check_work(databases: Sequence[Recording], tests: Sequence[Recording]) -> None:
    stored_s, tested_s = (sum(r.seconds for r in own) for own in (databases, tests))
    if stored_s * tested_s * (FRAMES_PER_SECOND / _FRAME_STEP) ** 2 > MOST_COMPARISONS:
        raise ConversionError(
            f"Matching {tested_s / 60:,.0f} minutes of speech with {stored_s / 60:,.0f} takes over "
            f"{MOST_COMPARISONS:,} comparisons of frames. Choose fewer speakers or sentences."
        )
