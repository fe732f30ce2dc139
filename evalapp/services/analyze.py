"""The same statistics for ratings that were gathered elsewhere."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from conversion.errors import suggestion
from evalapp.errors import StudyError
from evalapp.ratings import Ratings, clean_ratings, read_ratings
from evalapp.report.findings import Findings, TestFindings
from evalapp.stats import screening
from evalapp.stats.analyse import analyse
from evalapp.stats.analysis import Analysis


def analyze(
    ratings: pd.DataFrame,
    type: str,
    *,
    columns: Mapping[str, str] | None = None,
    scale: tuple[float, float] | None = None,
    reference: str | None = None,
) -> Analysis:
    """The statistics of a table with a row for each answer, as `evalapp analyze` gives them.

    `columns` maps roles to headers. `reference` names the hidden reference, for the MUSHRA rule.
    """
    if not isinstance(ratings, pd.DataFrame):
        raise StudyError("Give the ratings as a DataFrame. For a file, use 'evalapp analyze'.")
    return _analysed(clean_ratings(ratings, type, columns=columns, scale=scale), type, reference)


def analyze_file(
    path: Path,
    kind: str,
    *,
    columns: Mapping[str, str] | None = None,
    scale: tuple[float, float] | None = None,
    reference: str | None = None,
) -> Findings:
    ratings = read_ratings(path, kind, columns=columns, scale=scale)
    analysis = _analysed(ratings, kind, reference)
    rules = (
        ["were marked as excluded in the file"]
        if ratings.table.get("excluded", pd.Series()).any()
        else []
    )
    return Findings(
        path.name,
        [TestFindings(kind, analysis, ratings.scale)],
        analysis.listeners,
        simulated=bool(ratings.table.get("simulated", pd.Series()).any()),
        rules=rules + [screening.HIDDEN_REFERENCE_RULE] * bool(reference),
    )


def _analysed(ratings: Ratings, kind: str, reference: str | None) -> Analysis:
    table = ratings.table
    if reference is not None:
        if kind != "mushra":
            raise StudyError("A hidden reference screens only the type 'mushra'.")
        if reference not in (systems := list(table["system"].unique())):
            raise StudyError(f"No system is called '{reference}'. {suggestion(reference, systems)}")
        earlier = table.get("excluded", pd.Series("", table.index))
        missed = screening.missed_hidden_reference(table, reference)
        table = table.assign(excluded=screening.with_reasons(earlier, table["listener"], missed))
    analysis = analyse(table, kind)
    analysis.notes[:0] = ratings.notes
    return analysis
