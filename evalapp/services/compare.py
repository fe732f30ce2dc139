"""Comparing conversion methods on a corpus, by objective measures."""

import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from conversion.analysis import check_files
from conversion.boundaries import check_labelled
from conversion.cache_versions import claimed
from conversion.errors import ConversionError, ConversionWarning, listing
from conversion.executors import InTurn, executor, inner_progress, share_count, slices
from conversion.grid import Cell, Grid, score_grid
from conversion.grid_identity import identify, vocode_sources
from conversion.measures.samples import train_speaker_models
from conversion.pair_scores import AUDIO_ONLY, FEATURE_MEASURES, Outcome
from conversion.parallel import Progress
from conversion.scheduler import on_cluster
from conversion.training import check_alignable
from evalapp.errors import StudyError
from evalapp.report.comparison.results import Comparison, Example
from evalapp.report.comparison.tables import trained_on
from evalapp.services.compare_output import check_output, write_output
from evalapp.services.compare_plan import Plan, plan_comparison
from evalapp.services.compare_voices import check_categories, find_voices
from evalapp.stats.objective import summarise


def compare(
    corpus: str | Path,
    *,
    pairs: str | Iterable[str] = "all",
    methods: str | Iterable[str] = "thesis",
    train: int | str | Iterable[int] | None = None,
    test: int | None = None,
    out: str | Path | None = None,
    audio: bool = False,
    categories: Mapping[str, str] | None = None,
    cache: str | Path | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """What `evalapp compare` does, with the same options. Files are written if `out` is given.

    With a `cache` folder, finished work is kept there and used again. A method that cannot be
    trained is left out, with a warning and an entry in `failures`.
    """
    if scheduler and not cache:
        raise StudyError("A cluster needs a cache that its workers share. Give 'cache' too.")
    plan = plan_comparison(Path(corpus), pairs, methods, train, test)
    check_categories(categories or {}, plan.speakers)
    if out:
        check_output(Path(out), plan, audio=audio)
    grid = _checked_grid(plan, progress)
    cautions = _cautions(plan, grid, audio)
    for caution in cautions:
        warnings.warn(caution, ConversionWarning, stacklevel=2)
    inputs = [r.path for own in (*grid.train.values(), *grid.test.values()) for r in own]
    with (
        TemporaryDirectory() as scratch,
        claimed(kept := Path(cache or scratch).absolute()) as claim,
        on_cluster(scheduler, inputs, claim),
    ):
        found = score_grid(grid, cache=kept, audio=audio, progress=progress)
        outcomes, failures = _successes(plan, found)
        sentences, samples = _sentence_rows(plan, outcomes), {}
        if audio:
            sources = vocode_sources(grid, cache=kept, progress=progress)
            samples = {c: o.audio or sources[c.size, c.source] for c, o in outcomes.items()}
            sentences = sentences.join(_identity_rows(grid, samples, kept, progress))
        comparison = Comparison(
            plan.corpus.resolve().name,
            plan.train,
            plan.test,
            sentences.assign(train=sentences.pop("train")),
            _variance_rows(outcomes),
            _example(plan, outcomes),
            find_voices(plan, categories or {}) if audio else {},
            failures,
            cautions,
        )
        if out:
            if progress:
                progress("Writing the report", 0, 1)
            write_output(Path(out), plan, comparison, samples)
    return comparison


def _checked_grid(plan: Plan, progress: Progress | None) -> Grid:
    used = [*plan.train, *plan.test]
    found = check_files((p for name in plan.speakers for p in plan.files(name, used)), progress)
    check_alignable(found.values())
    train, test = (
        {name: [found[path] for path in plan.files(name, ids)] for name in plan.speakers}
        for ids in (plan.train, plan.test)
    )
    learnt = {recording.digest: recording.path for own in train.values() for recording in own}
    for copy in (r for own in test.values() for r in own if r.digest in learnt):
        raise StudyError(
            f"{copy.path} is to be tested, but is a copy of {learnt[copy.digest]}, which is "
            "trained on. Remove one."
        )
    if any(settings.alignment == "labels" for settings in plan.systems.values()):
        for source, target in plan.pairs:
            check_labelled(list(zip(train[source], train[target], strict=True)))
    return Grid(train, test, plan.pairs, plan.sizes, plan.systems)


def _cautions(plan: Plan, grid: Grid, audio: bool) -> list[str]:
    """Why the ranking could mislead."""
    cautions = [
        f"'{key}' changes only the audio, which is not measured without --audio."
        for key in AUDIO_ONLY
        if not audio and any(f":{key}=" in label for label in plan.systems)
    ]
    if len({form.rate for form in grid.by_form}) > 1:
        cautions.append("The methods work at different rates, so their distortions do not compare.")
    all_pole = [name for name, system in plan.systems.items() if system.choice("method").fixed]
    if 0 < len(all_pole) < len(plan.systems):
        cautions.append(
            f"Distortion is harsh on the all-pole envelopes of {listing(all_pole, 3)}. "
            "For a fair ranking, run 'evalapp score' on the audio that --audio writes."
        )
    return cautions


def _successes(
    plan: Plan, found: Mapping[Cell, Outcome | ConversionError]
) -> tuple[dict[Cell, Outcome], list[str]]:
    """A method that fails for one pair loses them all, or its mean would be over easier ones."""
    faults: dict[tuple[int, str], dict[str, ConversionError]] = {}
    outcomes = {}
    for cell in plan.cells():
        if isinstance(result := found[cell], ConversionError):
            faults.setdefault((cell.size, cell.system), {})[f"{cell.source}:{cell.target}"] = result
        else:
            outcomes[cell] = result
    failures = [
        f"{name} is left out with {trained_on(size)}, since it failed for "
        f"{listing(list(errors), 3)}. {next(iter(errors.values()))}"
        for (size, name), errors in faults.items()
    ]
    sizes = {s for s in plan.sizes if any((s, name) not in faults for name in plan.systems)}
    if not sizes:
        raise StudyError("\n".join(["No method could be trained.", *failures]))
    for failure in failures:
        warnings.warn(failure, ConversionWarning, stacklevel=3)
    kept = (c for c in outcomes if c.size in sizes and (c.size, c.system) not in faults)
    return {cell: outcomes[cell] for cell in kept}, failures


def _sentence_rows(plan: Plan, outcomes: Mapping[Cell, Outcome]) -> pd.DataFrame:
    rows = pd.DataFrame(
        [(*cell, sentence) for cell in outcomes for sentence in plan.test],
        columns=["train", "source", "target", "method", "sentence"],
    )
    rows[list(FEATURE_MEASURES)] = np.vstack([o.scores.errors for o in outcomes.values()])
    misalignments = np.array([o.misalignment_ms for o in outcomes.values()], dtype=float)
    if np.isfinite(misalignments).any():
        rows["misalignment_ms"] = misalignments.repeat(len(plan.test))
    return rows


def _identity_rows(
    grid: Grid, samples: Mapping[Cell, list[Path]], cache: Path, progress: Progress | None
) -> pd.DataFrame:
    pool = executor(InTurn)
    runs = slices(list(samples.values()), share_count(pool, 1))
    if len(runs) > 1:  # or each job would train them
        files = {name: [recording.path for recording in own] for name, own in grid.train.items()}
        train_speaker_models(files, cache=cache, progress=progress)
    work = partial(identify, grid, cache=cache, progress=inner_progress(pool, progress))
    fits = chain(*pool.map(work, runs, label="Identifying speakers", progress=progress))
    rows: list[tuple[float, int, int, str]] = []
    for cell, fit in zip(samples, fits, strict=True):
        theta, best = fit[cell.target] - fit[cell.source], pd.DataFrame(fit).idxmax(axis=1)
        rows += zip(theta, (theta > 0) * 1, (best == cell.target) * 1, best, strict=True)
    return pd.DataFrame(rows, columns=["theta_st", "nearer_target", "identified", "identified_as"])


def _variance_rows(outcomes: Mapping[Cell, Outcome]) -> pd.DataFrame:
    by_method: dict[tuple[int, str], list[Outcome]] = {}
    for cell, outcome in outcomes.items():
        by_method.setdefault((cell.size, cell.system), []).append(outcome)
    tables = []
    for (size, method), own in by_method.items():
        ratios = np.array([outcome.scores.variance_ratios for outcome in own])
        pair, sentence, index = np.indices(ratios.shape).reshape(3, -1)
        items = {"pair": pair, "sentence": sentence, "system": index + 1, "ratio": ratios.ravel()}
        tables.append(summarise(pd.DataFrame(items), "ratio").assign(method=method, train=size))
    table = pd.concat(tables, ignore_index=True)
    table = table.rename(columns={"system": "coefficient", "mean": "variance_ratio"})
    return table[["method", "coefficient", "variance_ratio", "ci_low", "ci_high", "train"]]


def _example(plan: Plan, outcomes: Mapping[Cell, Outcome]) -> Example:
    """The first pair's first test sentence, after the most training."""
    place = (max(cell.size for cell in outcomes), *plan.pairs[0])
    traces = {c.system: o.scores.trajectories for c, o in outcomes.items() if c[:3] == place}
    return Example(":".join(plan.pairs[0]), plan.test[0], traces)
