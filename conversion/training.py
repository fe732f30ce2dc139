"""Fitting systems for one pair of speakers. Each step is done once, and kept in the cache."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from conversion.align import MAX_ALIGNED_SECONDS, Alignment, Utterances, align
from conversion.analysis import Pair, Recording, f0_range_of, features_of
from conversion.cache import Cache, key_of
from conversion.errors import ConversionError, ConversionWarning, listing
from conversion.features import Features, Parameterisation, working_rate
from conversion.parallel import Progress, parallel_map
from conversion.parts import TrainingSet, part_class
from conversion.settings import SystemSettings
from conversion.speaker import F0Range
from conversion.system import System, part_names


def parameterisation(settings: SystemSettings, lowest_rate: int) -> Parameterisation:
    return Parameterisation(settings.rate or working_rate(lowest_rate), settings.f0_tracker)


def check_alignable(recordings: Iterable[Recording]) -> None:
    if long := [r.path for r in recordings if r.seconds > MAX_ALIGNED_SECONDS]:
        raise ConversionError(
            f"Audio longer than {MAX_ALIGNED_SECONDS} s cannot be aligned: {listing(long)}. "
            "Split it into sentences."
        )


class Trainer:
    """One pair's training sentences in one parameterisation. Call it under `serial_blas`."""

    def __init__(
        self, pairs: Sequence[Pair], form: Parameterisation, cache: Cache, progress: Progress | None
    ) -> None:
        if not pairs:
            raise ConversionError("There is no sentence to train on. At least one is needed.")
        self.form = form
        self.key = key_of(list(pairs), form)
        self._pairs = pairs
        self._cache = cache
        self._progress = progress
        self._parts: dict[str, Any] = {}
        self.source_range, self.target_range = (
            f0_range_of(speaker, cache) for speaker in zip(*pairs, strict=True)
        )
        self.alignment = cache.record(Alignment, self.key, self._align)
        self._report_mismatches()

    def system(self, settings: SystemSettings) -> System:
        names = part_names(settings)
        spectrum = self.spectrum_key(settings)
        parts: dict[str, Any] = {}
        for role, name in names.items():
            if role == "spectrum":
                parts[role] = self._part(name, spectrum, settings.options)
            elif role == "postfilter":
                parts[role] = self._part(name, spectrum, {"mapper": parts["spectrum"]})
            else:
                parts[role] = self._part(name, key_of(self.key, settings.alignment), {})
            if self._progress:
                self._progress(f"Training {settings.method}", len(parts), len(names))
        return System(settings, self.form, self.source_range, **parts)

    def spectrum_key(self, settings: SystemSettings) -> str:
        """Equal for systems that share a spectral mapper."""
        options = sorted(settings.options.items())
        return key_of(self.key, settings.alignment, settings.method, options)

    def _align(self) -> Alignment:
        return align(self._utterances, self._progress)

    def _report_mismatches(self) -> None:
        mismatched = [self._pairs[n] for n in self.alignment.mismatched]
        names = [f"{source.path} and {target.path}" for source, target in mismatched]
        if not len(self.alignment.pairs):
            raise ConversionError(
                f"No pair of recordings seems to be the same sentence: {listing(names, 3)}. "
                "Both speakers must read the same text, in files of the same name."
            )
        for name in names:
            warnings.warn(
                f"{name} align so badly that they are probably not the same sentence. "
                "They are left out of training.",
                ConversionWarning,
                stacklevel=1,
            )

    def _part(self, name: str, inputs: str, options: dict[str, Any]) -> Any:
        key, kind = key_of(name, inputs), part_class(name)
        if key not in self._parts:
            self._parts[key] = self._cache.record(
                kind, key, lambda: kind.fit(self._data, **options)
            )
        return self._parts[key]

    @cached_property
    def _utterances(self) -> list[Utterances]:
        def features(job: tuple[Recording, F0Range]) -> Features:
            return features_of(job[0], self.form, job[1], self._cache)

        ranges = (self.source_range, self.target_range)
        jobs = [job for pair in self._pairs for job in zip(pair, ranges, strict=True)]
        found = parallel_map(features, jobs, label="Analysing", progress=self._progress)
        return list(zip(found[::2], found[1::2], strict=True))

    @cached_property
    def _data(self) -> TrainingSet:
        return TrainingSet.of(self._utterances, self.alignment)
