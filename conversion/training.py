"""Fitting systems for one pair of speakers. Each step is done once, and kept in the cache."""

import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from conversion.align import (
    MAX_ALIGNED_SECONDS,
    Alignment,
    Utterances,
    align,
    align_by,
    split_steps,
)
from conversion.analysis import Pair, Recording, f0_range_of, features_of
from conversion.arrays import Indices
from conversion.boundaries import Misalignment, check_labelled, find_boundaries
from conversion.cache import Cache, key_of
from conversion.errors import ConversionError, ConversionWarning, listing
from conversion.features import Parameterisation, working_rate
from conversion.parallel import Progress, parallel_map
from conversion.parts import TrainingSet, part_class
from conversion.settings import REGISTRIES, Scheme, SystemSettings
from conversion.system import Smoothed, System, part_names


def parameterisation(settings: SystemSettings, lowest_rate: int) -> Parameterisation:
    return Parameterisation(settings.rate or working_rate(lowest_rate), settings.f0_tracker)


def check_alignable(recordings: Iterable[Recording]) -> None:
    if long := [r.path for r in recordings if r.seconds > MAX_ALIGNED_SECONDS]:
        raise ConversionError(
            f"Audio longer than {MAX_ALIGNED_SECONDS} s cannot be aligned: {listing(long)}. "
            "Split it into sentences."
        )


def warn_of_mismatch(pair: Pair, consequence: str) -> None:
    warnings.warn(
        f"{pair[0].path} and {pair[1].path} are a likely mismatch: they align so badly that "
        f"they are probably not the same sentence. {consequence}",
        ConversionWarning,
        stacklevel=2,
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
        self._data: dict[Scheme, TrainingSet] = {}
        self.source_range, self.target_range = (
            f0_range_of(speaker, cache) for speaker in zip(*pairs, strict=True)
        )
        self.alignment = cache.record(Alignment, self.key, self._align)
        self._alignments = {Scheme(): self.alignment}

    def warn_of_mismatches(self) -> None:
        mismatched = [self._pairs[n] for n in self.alignment.mismatched]
        consequence = "They are left out of training."
        if len(mismatched) == len(self._pairs):
            consequence = "No pair does better, so all are used: check that the texts are the same."
        for pair in mismatched:
            warn_of_mismatch(pair, consequence)

    def analyse(self, pair: Pair) -> Utterances:
        """Any sentence by these speakers, within the F0 ranges of their training sentences."""
        return (
            features_of(pair[0], self.form, self.source_range, self._cache),
            features_of(pair[1], self.form, self.target_range, self._cache),
        )

    def system(self, settings: SystemSettings) -> System:
        names = part_names(settings)
        parts: dict[str, Any] = {}
        for role, name in names.items():
            key = "method" if role == "spectrum" else role
            options = settings.options(key) if key in REGISTRIES else {}
            inputs = key_of(self.key, settings.scheme, options)
            if role == "smoother":
                inputs = self.spectrum_key(settings)
                options["mapper"] = parts["spectrum"]
            elif role == "postfilter":
                inputs = key_of(inputs, self.spectrum_key(settings))
                options["mapper"] = Smoothed(parts["spectrum"], parts["smoother"])
            parts[role] = self._part(name, inputs, settings.scheme, options)
            if self._progress:
                self._progress(f"Training {settings.method}", len(parts), len(names))
        return System(settings, self.form, self.source_range, **parts)

    def spectrum_key(self, settings: SystemSettings) -> str:
        """Equal for systems that share a spectral mapper and its smoother."""
        chosen = [(settings.choice(k).part, settings.options(k)) for k in ("method", "smoother")]
        return key_of(self.key, settings.scheme, chosen)

    def data(self, scheme: Scheme) -> TrainingSet:
        if scheme not in self._data:
            alignment = self._aligned(scheme)
            self._data[scheme] = TrainingSet.of(self._utterances, alignment, self.form, scheme)
        return self._data[scheme]

    def misalignment(self, scheme: Scheme) -> Misalignment | None:
        """P3's Table 1, over the training sentences with usable labels for both speakers."""
        usable = {}
        for n in np.unique(self.alignment.steps[:, 0]).tolist():
            with suppress(ConversionError):
                usable[n] = find_boundaries(self._pairs[n])
        if not usable:
            return None
        try:
            paths = split_steps(self._aligned(scheme).steps, len(self._pairs))
        except ConversionError:  # the scheme needs the labels that some sentences lack
            return None
        return Misalignment.of(np.concatenate([b.errors_ms(paths[n]) for n, b in usable.items()]))

    def misalignment_ms(self, scheme: Scheme) -> float | None:
        found = self.misalignment(scheme)
        return found.mean_ms if found else None

    def _aligned(self, scheme: Scheme) -> Alignment:
        # Dropping pairs changes no path, and only plain DTW has an end that could be free.
        free_end = scheme.alignment == "dtw" and not scheme.forced_ends
        scheme = scheme._replace(forced_ends=not free_end, drop_pairs=True)
        if scheme not in self._alignments:
            self._alignments[scheme] = self._cache.record(
                Alignment, key_of(self.key, scheme), partial(self._realign, scheme)
            )
        return self._alignments[scheme]

    def _realign(self, scheme: Scheme) -> Alignment:
        """Every scheme has the default's silence levels, linear conversion and sentences."""
        if scheme.alignment == "labels":
            check_labelled(self._pairs)
        aligner, sentences, trim = self.alignment.aligner, self._utterances, scheme.trim_silence

        def path_of(n: int) -> Indices:
            if scheme.alignment == "linear":
                return aligner.linear_path(*sentences[n], trim=trim)
            if scheme.alignment == "labels":
                boundaries = find_boundaries(self._pairs[n])
                return aligner.labelled_path(*sentences[n], boundaries, trim=trim)
            return aligner.path(*sentences[n], trim=trim, forced_end=scheme.forced_ends)

        mismatched = self.alignment.mismatched.tolist()
        return align_by(path_of, sentences, aligner, mismatched, progress=self._progress)

    def _align(self) -> Alignment:
        return align(self._utterances, self._progress)

    def _part(self, name: str, inputs: str, scheme: Scheme, options: dict[str, Any]) -> Any:
        key, kind = key_of(name, inputs), part_class(name)
        if key not in self._parts:
            self._parts[key] = self._cache.record(
                kind, key, lambda: kind.fit(self.data(scheme), **options)
            )
        return self._parts[key]

    @cached_property
    def _utterances(self) -> list[Utterances]:
        return parallel_map(self.analyse, self._pairs, label="Analysing", progress=self._progress)
