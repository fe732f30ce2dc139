"""Making each system's audio, and bringing all of it to one rate and one loudness."""

import io
import math
import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from conversion.audio import AudioInfo, encode_wav, inspect_audio, read_audio, resample
from conversion.errors import ConversionWarning, listing
from conversion.loudness import level, peak_dbfs
from conversion.parallel import Progress, parallel_map
from conversion.settings import SystemSettings
from evalapp.errors import StudyError
from evalapp.services.sources import Sources, is_vocoded, speaker_behind
from evalapp.store.engine import Store
from evalapp.study.material import Clip, Item, Material, Sample
from evalapp.study.schema import Study

CEILING_DBFS = -1.0
MOST_DROP_DB = 10.0


@dataclass(frozen=True)
class Samples:
    material: Material
    mcd: dict[Sample, float]
    rate: int
    loudness_lufs: float


def make_samples(
    study: Study,
    sources: Sources,
    found: Mapping[Path, AudioInfo],
    store: Store,
    progress: Progress | None,
) -> Samples:
    made, mcd = _convert(study, sources, found, store.folder / "cache", progress)
    files = sources.originals | made
    info = {**found, **inspect_audio(made.values())}
    names = {path: _name(sample) if sample in made else str(path) for sample, path in files.items()}
    rate = _common_rate({path: info[path].rate for path in names}, names)
    loudness = _safe_loudness(names, rate, study.loudness, progress)

    def store_clip(path: Path) -> Clip:
        audio = level(resample(read_audio(path), rate), loudness)
        wav = io.BytesIO()
        encode_wav(wav, audio)
        return Clip(store.audio.add(wav.getvalue()), audio.seconds)

    stored = parallel_map(store_clip, names, label="Levelling", progress=progress)
    clips = dict(zip(names, stored, strict=True))
    return Samples(Material({s: clips[path] for s, path in files.items()}), mcd, rate, loudness)


def _name(sample: Sample) -> str:
    return f"{sample.system}'s {sample.item.sentence} ({sample.item.pair})"


def _convert(
    study: Study,
    sources: Sources,
    found: Mapping[Path, AudioInfo],
    cache: Path,
    progress: Progress | None,
) -> tuple[dict[Sample, Path], dict[Sample, float]]:
    """The files of the method and vocoded systems, and the methods' distortion."""
    methods = {name: s for name, s in study.systems.items() if isinstance(s, SystemSettings)}
    vocoded = {name: s for name, s in study.systems.items() if is_vocoded(s)}
    files: dict[Sample, Path] = {}
    mcd: dict[Sample, float] = {}
    if not methods and not vocoded:
        return files, mcd
    from conversion.batch import convert_pair, vocode  # a study of folders needs no vocoder

    rate = min(
        found[p].rate for s in sources.speakers for p in sources.recordings(s, sources.train)
    )
    for pair in sources.pairs:
        items = [Item(pair, sentence) for sentence in sources.test]
        if methods:
            train, test = (
                sources.parallel(pair, sources.train),
                sources.parallel(pair, sources.test),
            )
            outputs = convert_pair(train, test, methods, rate=rate, cache=cache, progress=progress)
            for name, converted in outputs.items():
                for item, output in zip(items, converted, strict=True):
                    files[Sample(name, item)], mcd[Sample(name, item)] = output.path, output.mcd
        for name, system in vocoded.items():
            speaker = speaker_behind(system, pair)
            copies = vocode(
                sources.recordings(speaker, sources.test),
                sources.recordings(speaker, sources.train),
                rate=rate,
                cache=cache,
                progress=progress,
            )
            files |= {Sample(name, item): path for item, path in zip(items, copies, strict=True)}
    return files, mcd


def _common_rate(rates: Mapping[Path, int], names: Mapping[Path, str]) -> int:
    """The lowest rate: above it, bandwidth alone would tell the systems apart."""
    counts = Counter(rates.values())
    lowest = min(counts)
    if len(counts) > 1:
        slowest = [names[path] for path, rate in rates.items() if rate == lowest]
        warnings.warn(
            f"Rates differ, so all audio is served at the lowest, {lowest} Hz, "
            f"which is that of {listing(slowest, 2)}.",
            ConversionWarning,
            stacklevel=2,
        )
    return lowest


def _safe_loudness(
    names: Mapping[Path, str], rate: int, wanted_lufs: float, progress: Progress | None
) -> float:
    """`wanted_lufs`, or as much less as keeps every clip's peak under the ceiling."""

    def excess_db(path: Path) -> float:
        return peak_dbfs(level(resample(read_audio(path), rate), wanted_lufs)) - CEILING_DBFS

    measured = parallel_map(excess_db, names, label="Measuring loudness", progress=progress)
    excesses = dict(zip(names.values(), measured, strict=True))
    if faulty := [name for name, excess in excesses.items() if not excess <= MOST_DROP_DB]:
        raise StudyError(
            f"{listing(faulty)} would clip even {MOST_DROP_DB:.0f} dB below the study's loudness. "
            "Remove the click or rumble, or list the sentence under 'skip'."
        )
    peakiest = max(excesses, key=excesses.__getitem__)
    if excesses[peakiest] <= 0:
        return wanted_lufs
    loudness = math.floor(10 * (wanted_lufs - excesses[peakiest])) / 10
    warnings.warn(
        f"All audio is levelled to {loudness} LUFS, not {wanted_lufs:g}, "
        f"so that the peak of {peakiest} is not clipped.",
        ConversionWarning,
        stacklevel=2,
    )
    return loudness
