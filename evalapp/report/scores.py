"""A folder's objective measures, as a table for reading."""

from collections.abc import Sequence

import pandas as pd

from evalapp.report.document import Table
from evalapp.report.wording import INTERVAL, figure

_NAMES_AND_FORMS = {
    "mcd": ("MCD (dB)", ".2f"),
    "source_mcd": ("  before conversion", ".2f"),
    "theta_st": ("θst", ".2f"),
    "source_theta_st": ("  before conversion", ".2f"),
    "identified_as_target": ("Identified as the target", ".1%"),
    "lp_distortion_db": ("LP spectral distortion (dB)", ".2f"),
    "lp_outliers_2db": ("  frames over 2 dB", ".1%"),
    "lp_outliers_4db": ("  frames over 4 dB", ".1%"),
    "performance_index": ("Performance index", ".2f"),
    "variance_ratio": ("Variance ratio", ".2f"),
    "f0_rmse_cents": ("F0 error (cents)", ".0f"),
    "aperiodicity_rmse_db": ("Aperiodicity error (dB)", ".2f"),
    "voicing_error": ("Voicing error", ".1%"),
}


def span(low: float, high: float, form: str = ".2f") -> str:
    return "" if pd.isna(low) else f"{figure(low, form)} to {figure(high, form)}"


def scores_table(means: pd.DataFrame, notes: Sequence[str]) -> Table:
    """`means` has a row for each measure."""
    rows = []
    for measure, (name, form) in _NAMES_AND_FORMS.items():
        row = means.loc[measure]
        if row["n"]:
            interval = span(row["ci_low"], row["ci_high"], form)
            rows.append([name, figure(row["mean"], form), interval, f"{row['n']:,}"])
    headers = ["Measure", "Mean", INTERVAL, "Sentences"]
    return Table("Objective measures", headers, rows, [1, 2, 3], notes)
