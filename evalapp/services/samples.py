"""Making all of a study's audio, and bringing it to one rate and one loudness."""

import io
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from conversion.audio import Audio, encode_wav, read_audio, resample
from conversion.errors import ConversionWarning, listing
from conversion.executors import InTurn, executor, inner_progress
from conversion.files import sync_names
from conversion.loudness import level, measure_trim_db, peak_dbfs
from conversion.parallel import Progress, parallel_map
from conversion.settings import SystemSettings
from conversion.stimuli import GENERATORS, low_pass
from evalapp.errors import StudyError
from evalapp.services.sources import Sources, is_vocoded, speaker_behind
from evalapp.store.engine import Store
from evalapp.study.material import GENERATED, SINEWAVE, Clip, Item, Material, Sample
from evalapp.study.schema import Study

CEILING_DBFS = -1.0
MOST_DROP_DB = 10.0


@dataclass(frozen=True)
class Samples:
    clips: dict[Sample, Clip]
    feature_mcd: dict[Sample, float]
    loudness_lufs: float


class _Recipe(NamedTuple):
    """A file with any low-pass cutoff, or a generator with its arguments."""

    start: Path | str
    cutoff_hz: int = 0

    def render(self, rate: int) -> Audio:
        if isinstance(self.start, Path):
            audio = resample(read_audio(self.start), rate)
        else:
            generator, *arguments = self.start.split()
            audio = GENERATORS[generator](*map(int, arguments), rate=rate)
        return low_pass(audio, self.cutoff_hz) if self.cutoff_hz else audio


def make_samples(
    study: Study,
    sources: Sources,
    wanted: Sequence[Sample],
    draft: Material,
    corpus_rate: int,
    store: Store,
    progress: Progress | None,
) -> Samples:
    cache = store.folder / "cache"
    made, mcd = _convert(study, sources, corpus_rate, cache, progress)
    made |= _sinewaves(sources, wanted, cache, progress)
    recipes, names = {}, {}
    for sample in wanted:
        if sample.origin == GENERATED:
            recipe, name = _Recipe(sample.name), f"the check '{sample.name}'"
        else:
            cutoff_hz = int(sample.effect) if sample.effect.isdecimal() else 0
            plain = sample._replace(effect="") if cutoff_hz else sample
            recipe = _Recipe(made.get(plain) or sources.file_of(plain), cutoff_hz)
            name = f"{sample.name}'s {sample.item.sentence}" if plain in made else str(recipe.start)
        recipes[sample], names[recipe] = recipe, name
    loudness, trims_db = _safe_loudness(names, draft.rate, study.loudness, progress)

    def store_clip(recipe: _Recipe) -> Clip:
        audio = level(recipe.render(draft.rate), loudness, trims_db.get(recipe))
        wav = io.BytesIO()
        encode_wav(wav, audio)
        return Clip(store.audio.add(wav.getvalue()), audio.seconds)

    stored = parallel_map(store_clip, names, label="Levelling", progress=progress)
    sync_names((store.audio.path(clip.digest) for clip in stored), store.folder)
    clips = dict(zip(names, stored, strict=True))
    return Samples({sample: clips[recipe] for sample, recipe in recipes.items()}, mcd, loudness)


def _convert(
    study: Study, sources: Sources, rate: int, cache: Path, progress: Progress | None
) -> tuple[dict[Sample, Path], dict[Sample, float]]:
    """The files of the method and vocoded systems, and the methods' distortion."""
    methods = {name: s for name, s in study.systems.items() if isinstance(s, SystemSettings)}
    vocoded = {name: s for name, s in study.systems.items() if is_vocoded(s)}
    files: dict[Sample, Path] = {}
    mcd: dict[Sample, float] = {}
    if not methods and not vocoded:
        return files, mcd
    from conversion.batch import convert_pairs, vocode  # a study of folders needs no vocoder

    outputs = {}
    if methods:
        pairs = [
            (sources.parallel(pair, sources.train), sources.parallel(pair, sources.test))
            for pair in sources.pairs
        ]
        found = convert_pairs(pairs, methods, rate=rate, cache=cache, progress=progress)
        outputs = dict(zip(sources.pairs, found, strict=True))
    for pair in sources.pairs:
        items = [Item(pair, sentence) for sentence in sources.test]
        for name, converted in outputs.get(pair, {}).items():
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


def _sinewaves(
    sources: Sources, wanted: Sequence[Sample], cache: Path, progress: Progress | None
) -> dict[Sample, Path]:
    speakers: dict[str, list[Sample]] = {}
    for sample in wanted:
        if sample.effect == SINEWAVE:
            speakers.setdefault(sample.name, []).append(sample)
    if not speakers:
        return {}
    from conversion.sinewave import sinewave_files

    pool = executor(InTurn)
    signals = pool.map(
        partial(sinewave_files, cache=cache, progress=inner_progress(pool, progress)),
        [[sources.file_of(sample) for sample in own] for own in speakers.values()],
        label="Making sinewaves",
        progress=progress,
    )
    return dict(zip(chain(*speakers.values()), chain(*signals), strict=True))


def _safe_loudness(
    names: Mapping[_Recipe, str], rate: int, wanted_lufs: float, progress: Progress | None
) -> tuple[float, dict[_Recipe, float]]:
    """`wanted_lufs`, or as much less as keeps every clip's peak under the ceiling.

    With the clips' trims, if they were measured at that loudness.
    """

    def measure(recipe: _Recipe) -> tuple[float, float]:
        audio = recipe.render(rate)
        trim_db = measure_trim_db(audio, wanted_lufs)
        return trim_db, peak_dbfs(level(audio, wanted_lufs, trim_db)) - CEILING_DBFS

    measured = parallel_map(measure, names, label="Measuring loudness", progress=progress)
    trims_db, excesses_db = zip(*measured, strict=True)
    excesses = list(zip(excesses_db, names.values(), strict=True))
    if faulty := [name for excess, name in excesses if not excess <= MOST_DROP_DB]:
        raise StudyError(
            f"{listing(faulty)} would clip even {MOST_DROP_DB:.0f} dB below the study's loudness. "
            "Remove the click or rumble, or list the sentence under 'skip'."
        )
    excess, peakiest = max(excesses)
    if excess <= 0:
        return wanted_lufs, dict(zip(names, trims_db, strict=True))
    loudness = math.floor(10 * (wanted_lufs - excess)) / 10
    warnings.warn(
        f"All audio is levelled to {loudness} LUFS, not {wanted_lufs:g}, "
        f"so that the peak of {peakiest} is not clipped.",
        ConversionWarning,
        stacklevel=2,
    )
    return loudness, {}
