"""The result of analysing one test."""

from typing import NamedTuple

import pandas as pd

ALPHA = 0.05


class Analysis(NamedTuple):
    """The rows of `summary.csv` and `comparisons.csv`. A `note` says why a figure is empty."""

    summary: pd.DataFrame
    comparisons: pd.DataFrame
