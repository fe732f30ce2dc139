"""A test's estimates, labelled, grouped and in the order in which they are shown."""

import pandas as pd

from evalapp.stats.analysis import Analysis

MOST_LABELLED = 60

_CONDITIONS = {
    "text_shown": ("without the text", "with the text"),
    "own_voice": ("with other people's voices", "with the listener's own voice"),
    "taught": ("with voices already known", "with voices taught in the test"),
}


def numbered(rows: pd.DataFrame) -> bool:
    """Whether a plot has too many rows to name, so that it and its table number them."""
    return bool(rows["group"].value_counts().max() > MOST_LABELLED)


def versus(table: pd.DataFrame) -> list[str]:
    return [f"{a} vs {b}" for a, b in zip(table["system_a"], table["system_b"], strict=True)]


def labelled(estimates: pd.DataFrame, group: str = "") -> pd.DataFrame:
    """With `label` and `group`. Systems come best first."""
    if "alternatives" in estimates:
        labels = [f"{count:g} alternatives" for count in estimates["alternatives"]]
        return estimates.assign(label=labels, group=group)
    labels = list(map(str, estimates["system"])) if "system" in estimates else versus(estimates)
    rows = estimates.assign(label=labels, group=group)
    return rows.sort_values("mean", ascending=False, kind="stable")


def _split(analysis: Analysis, split: str) -> list[tuple[object, pd.DataFrame]]:
    return list(analysis.breakdown[analysis.breakdown["split"] == split].groupby("value"))


def _pair_types(analysis: Analysis) -> list[pd.DataFrame]:
    return [labelled(rows, f"{value} pairs") for value, rows in _split(analysis, "pair_type")]


def main_rows(analysis: Analysis) -> pd.DataFrame:
    """The summary, with the splits that an identification rate means little without."""
    splits, whole = [], "overall"
    if analysis.kind == "abx":
        splits, whole = _pair_types(analysis), "all pairs"
        if len(splits) == 1 and splits[0]["n"].sum() == analysis.summary["n"].sum():
            return splits[0]
    elif analysis.kind == "sinewave":
        splits = [
            labelled(rows, names[bool(value)])
            for split, names in _CONDITIONS.items()
            for value, rows in _split(analysis, split)
        ]
    return pd.concat([labelled(analysis.summary, whole if splits else ""), *splits])


def pair_rows(analysis: Analysis) -> pd.DataFrame:
    """Each speaker pair, after the types of pair if the main rows leave those out."""
    types = [] if analysis.kind == "abx" else _pair_types(analysis)
    pairs = [labelled(rows, f"pair {value}") for value, rows in _split(analysis, "pair")]
    return pd.concat([*(types if len(types) > 1 else []), *pairs]) if pairs else pd.DataFrame()


def worth_rows(analysis: Analysis) -> pd.DataFrame:
    return labelled(analysis.worths.rename(columns={"worth": "mean"}))


def ranking(analysis: Analysis) -> list[str]:
    """The systems, best first. Those with no score to rank them by come last."""
    ranked = analysis.scores().sort_values(ascending=False, kind="stable").index
    compared = analysis.comparisons
    return list(dict.fromkeys([*ranked, *compared["system_a"], *compared["system_b"]]))
