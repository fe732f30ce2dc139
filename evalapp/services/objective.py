"""A study's stored objective measures, and their statistics."""

from collections.abc import Mapping, Sequence

import pandas as pd

from evalapp.report.findings import ObjectiveFindings
from evalapp.stats.measured import analyse_measures
from evalapp.store.tables import Record
from evalapp.study.material import Material

_MEASURES = ["theta_st", "mcd", "feature_mcd"]


def objective_findings(
    build: Record, samples: Sequence[Record], material: Material, scores: Mapping[str, pd.Series]
) -> ObjectiveFindings:
    """`scores` has each test's figure for each system."""
    table = pd.DataFrame(
        [
            (
                *(s.name, s.pair, s.sentence),
                *(material.pair_type(s.pair), _direction(material, s.pair)),
                *(s.theta_st, s.mcd, s.feature_mcd, s.identified or "", s.note or ""),
            )
            for s in samples
            if s.note is not None or s.feature_mcd is not None
        ],
        columns=[
            *("system", "pair", "sentence", "pair_type", "direction"),
            *(*_MEASURES, "identified", "note"),
        ],
    ).astype(dict.fromkeys(_MEASURES, float))
    unmeasured = ""
    if not build.measures_digest:
        unmeasured = (
            "There is no θst or MCD. They need a [corpus] with 'pairs' in the study file, and are "
            "then added by 'evalapp build'."
        )
    measured = analyse_measures(table, scores)
    return ObjectiveFindings(
        measured, scores, build.model_sentences or {}, build.mcd_band_hz or 0, unmeasured
    )


def _direction(material: Material, pair: str) -> str:
    """As in `male-to-female`, or empty if the speakers' categories do not tell."""
    speakers = [material.speakers.get(name) for name in pair.split(":")]
    known = [s.category for s in speakers if s and s.category not in {"", "unknown"}]
    return "-to-".join(known) if len(known) == 2 else ""
