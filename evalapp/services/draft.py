"""What a study will play, worked out before any of it is made, so that mistakes show at once.

A draft is a `Material` whose clips stand for files. The first knows only their names, which tells
what the tests need; the second has those files' lengths, rate and speakers, which fixes defaults.
"""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from conversion.audio import MAX_RATE, AudioInfo, read_audio
from conversion.errors import ConversionWarning, listing
from conversion.features import working_rate
from conversion.parallel import parallel_map
from conversion.settings import SystemSettings
from evalapp.errors import StudyError
from evalapp.protocols.base import Protocol
from evalapp.services.sources import Sources, needs_training
from evalapp.study.hearing import hearing_checks
from evalapp.study.material import FILE, SYSTEM, Clip, Material, Sample, Speaker, recording
from evalapp.study.schema import Script, Study
from evalapp.study.texts import Texts

MOST_CLIP_SECONDS = 120
# Adult men mostly average under the first, and adult women under the second.
_CATEGORY_CEILINGS_HZ = {"male": 160, "female": 270}
_F0_SENTENCES = 10

Guess = Callable[[Sequence[Path]], tuple[str, float | None]]


def first_draft(study: Study, sources: Sources) -> Material:
    clips = {
        sample: Clip(repr(sample) if needs_training(study.systems[sample.name]) else str(path), 1)
        for sample, path in sources.originals.items()
    }
    for speaker, sentences in sources.speakers.items():
        clips |= {recording(speaker, s): Clip(str(path), 1) for s, path in sentences.items()}
    speakers = {name: Speaker(name, "any", 100) for name in sources.speakers}
    return Material(clips, MAX_RATE, speakers, sources.prompts)


def resolve(study: Study, draft: Material) -> Script:
    """The study's script, with its defaults filled in."""
    texts = Texts(study.texts)
    return study.script([cast(Protocol, test).resolve(draft, texts) for test in study.tests])


def wanted_samples(script: Script, sources: Sources, draft: Material) -> list[Sample]:
    needed = (sample for test in script.tests for sample in cast(Protocol, test).needs(draft))
    checks = (s for check in hearing_checks(script, draft).values() for s in check.samples())
    return list(dict.fromkeys([*sources.originals, *needed, *checks]))


def second_draft(
    study: Study,
    sources: Sources,
    first: Material,
    played: Mapping[Sample, Path],
    audio: Mapping[Path, AudioInfo],
    script: Script,
    guess: Guess | None = None,
) -> Material:
    if long := [p for p in dict.fromkeys(played.values()) if audio[p].seconds > MOST_CLIP_SECONDS]:
        raise StudyError(f"A clip may last {MOST_CLIP_SECONDS} s at most. Cut {listing(long)}.")
    # Conversion keeps a recording's length.
    timed = {
        s: first.clips[s]._replace(seconds=audio[p].seconds) for s, p in sources.originals.items()
    }
    guess = guess or guess_category
    hummed = dict.fromkeys(name for test in script.tests for name in test.sinewave_speakers())
    speakers = {
        name: _speaker(
            study, name, *guess([p for p in sources.speakers[name].values() if p in audio])
        )
        for name in sources.speakers
        if name in hummed or name in sources.paired_speakers
    }
    # Without a corpus, the file's word is all that tells a pair's type.
    stated = {name: Speaker(name, keys.category or "", 0) for name, keys in study.speakers.items()}
    speakers = speakers if study.corpus else stated
    rate = _common_rate(study, played, audio, corpus_rate(sources, audio))
    return replace(first, clips={**first.clips, **timed}, rate=rate, speakers=speakers)


def corpus_rate(sources: Sources, audio: Mapping[Path, AudioInfo]) -> int:
    return min((audio[path].rate for path in sources.training_files()), default=MAX_RATE)


def guess_category(paths: Sequence[Path]) -> tuple[str, float | None]:
    """With the mean F0 that it is guessed from."""
    from conversion.speaker import mean_f0_hz
    from conversion.vocoder import survey_f0

    contours = parallel_map(lambda path: survey_f0(read_audio(path)), paths[:_F0_SENTENCES])
    f0_hz = mean_f0_hz(contours) if contours else None
    guesses = (category for category, hz in _CATEGORY_CEILINGS_HZ.items() if f0_hz and f0_hz < hz)
    return next(guesses, "child" if f0_hz else "unknown"), f0_hz


def _speaker(study: Study, name: str, guess: str, f0_hz: float | None) -> Speaker:
    keys = study.speakers.get(name)
    return Speaker(
        (keys and keys.label) or name, (keys and keys.category) or guess, round(f0_hz or 100, 1)
    )


def _common_rate(
    study: Study, played: Mapping[Sample, Path], audio: Mapping[Path, AudioInfo], corpus: int
) -> int:
    """The lowest rate: above it, bandwidth alone would tell the systems apart."""
    rates = {}
    for sample, path in played.items():
        system = study.systems[sample.name] if sample.origin == SYSTEM else None
        if system and needs_training(system):
            own = system.rate if isinstance(system, SystemSettings) else None
            rates[f"system '{sample.name}'"] = own or working_rate(corpus)
        elif sample.origin != FILE:  # a gold sample may be poor on purpose
            rates[str(path)] = audio[path].rate
    lowest = min(rates.values())
    if max(rates.values()) > lowest:
        slowest = [name for name, rate in rates.items() if rate == lowest]
        warnings.warn(
            f"Rates differ, so all audio is served at the lowest, {lowest} Hz, "
            f"which is that of {listing(slowest, 2)}.",
            ConversionWarning,
            stacklevel=2,
        )
    return lowest
