"""A comparison's tables, in rounded figures."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from conversion.errors import counted
from conversion.grid import UNCONVERTED
from evalapp.report.comparison.results import ALL_PAIRS, Comparison, at_size
from evalapp.report.document import Table
from evalapp.report.wording import INTERVAL, NO_DIFFERENCE, UNTESTED, capital, figure, p_value

NAMES = {"mcd": "mel-cepstral distortion", "theta_st": "θst"}
_FEATURES = {
    "variance_ratio": ("Variance ratio", ".2f"),
    "f0_rmse_cents": ("F0 (cents)", ".0f"),
    "aperiodicity_rmse_db": ("Aperiodicity (dB)", ".2f"),
    "voicing_error": ("Voicing", ".1%"),
    "misalignment_ms": ("Misalignment (ms)", ".1f"),
}
_PLUS_MINUS = f"± gives the {INTERVAL} over test sentences."


def trained_on(size: int) -> str:
    return counted(size, "training sentence")


def distortion_table(comparison: Comparison) -> Table:
    """Table 7.2."""
    summary, sizes = comparison.summary, comparison.sizes
    cells = {(row.method, row.train): _estimate(row, "mcd") for row in summary.itertuples()}
    ranked = (method for size in reversed(sizes) for method in comparison.ranking(size))
    return Table(
        "Mel-cepstral distortion in dB, by the amount of training",
        ["Method", *(counted(size, "sentence") for size in sizes)],
        [
            [method, *(cells.get((method, size), "") for size in sizes)]
            for method in [*dict.fromkeys(ranked), UNCONVERTED]
        ],
        range(1, len(sizes) + 1),
        [f"Lower is better, and {UNCONVERTED} is the unconverted source.", _PLUS_MINUS],
    )


def feature_table(comparison: Comparison) -> Table:
    shown = {key: words for key, words in _FEATURES.items() if key in comparison.summary}
    return Table(
        "Variance ratio, and errors in excitation",
        ["Method", *(header for header, _ in shown.values())],
        _by_size(
            comparison,
            comparison.summary,
            lambda own: [figure(own[key].iloc[0], form) for key, (_, form) in shown.items()],
        ),
        range(1, len(shown) + 1),
        ["F0 and aperiodicity are root-mean-square errors where both frames are voiced."],
    )


def identity_table(comparison: Comparison) -> Table:
    """Table 6.5."""
    types = comparison.identity.drop_duplicates("pair_type")
    return Table(
        "θst, by type of speaker pair",
        ["Method", *(f"{capital(row.pair_type)} ({row.pairs})" for row in types.itertuples())],
        _by_size(
            comparison,
            comparison.identity,
            lambda own: [_estimate(row, "theta_st") for row in own.itertuples()],
        ),
        range(1, len(types) + 1),
        [
            "Above 0 is nearer the target than the source. The number of pairs is in brackets.",
            _PLUS_MINUS,
        ],
    )


def brief_identity_table(comparison: Comparison) -> Table:
    """Narrow enough for a terminal."""
    return Table(
        "Speaker identity",
        ["Method", "θst", "Identified"],
        _by_size(
            comparison,
            comparison.summary,
            lambda own: [
                _estimate(next(own.itertuples()), "theta_st"),
                figure(own["identified"].iloc[0], ".1%"),
            ],
        ),
        [1, 2],
        [f"Identified as the target among {len(comparison.voices)} speakers."],
    )


def identification_table(comparison: Comparison) -> Table:
    types = list(comparison.identity["pair_type"].unique())
    return Table(
        f"Sentences identified as the target, among {len(comparison.voices)} speakers",
        ["Method", *map(capital, types), "Of source and target"],
        _by_size(
            comparison,
            comparison.identity,
            lambda own: [
                figure(rate, ".1%")
                for rate in (*own["identified"], *own[own.pair_type == ALL_PAIRS].nearer_target)
            ],
        ),
        range(1, len(types) + 2),
        ["The last column is over all pairs, with only the source and the target to choose from."],
    )


def against_best(comparison: Comparison, size: int, measure: str) -> tuple[str, pd.DataFrame]:
    """The best method, and how far each other one is behind it, with `label` and `pairs_lost`."""
    sign = 1 if measure == "mcd" else -1
    means = at_size(comparison.summary, size).set_index("method")[measure]
    best = str((sign * means.drop(UNCONVERTED)).idxmin())
    tests = at_size(comparison.comparisons, size)
    tests = tests[
        (tests.measure == measure) & ((tests.system_a == best) | (tests.system_b == best))
    ]
    behind = (tests.system_b == best).map({True: sign, False: -sign})
    margin, gap = tests.ci_high - tests.difference, behind * tests.difference
    return best, tests.assign(
        label=tests.system_a.where(tests.system_b == best, tests.system_b),
        mean=gap,
        ci_low=gap - margin,
        ci_high=gap + margin,
        pairs_lost=tests.pairs_a_higher.where(behind > 0, tests.pairs_b_higher),
    ).sort_values("mean", kind="stable")


def gap_table(comparison: Comparison, size: int, measure: str) -> Table:
    best, gaps = against_best(comparison, size, measure)
    return Table(
        f"How far each method is behind {best} in {NAMES[measure]}, with {trained_on(size)}",
        ["Method", "Gap", INTERVAL, "p", "Pairs behind", "Verdict"],
        [
            [
                row.label,
                figure(row.mean, ".3f"),
                " to ".join(filter(None, (figure(row.ci_low, ".3f"), figure(row.ci_high, ".3f")))),
                p_value(row.p_holm),
                f"{row.pairs_lost} of {row.pairs}",
                _verdict(row),
            ]
            for row in gaps.itertuples()
        ],
        range(1, 5),
        [
            "Paired t-tests over test sentences, for the speaker pairs tested. p has Holm's "
            "correction for all the comparisons of two methods, which comparisons.csv lists. "
            "The intervals have none."
        ],
    )


def pair_table(comparison: Comparison, size: int, methods: list[str]) -> Table:
    shown = [*methods, UNCONVERTED]
    own = at_size(comparison.pairs, size).groupby(["source", "target"], sort=False)
    return Table(
        f"Mel-cepstral distortion in dB for each pair, with {trained_on(size)}",
        ["Pair", *shown],
        [
            [":".join(pair), *map(figure, rows.set_index("method")["mcd"][shown])]
            for pair, rows in own
        ],
        range(1, len(shown) + 1),
    )


def _verdict(gap: Any) -> str:
    """The unconverted source can be ahead of the best method."""
    if pd.isna(gap.p):
        return UNTESTED
    return ("worse" if gap.mean > 0 else "better") if gap.significant else NO_DIFFERENCE


def _estimate(row: Any, measure: str) -> str:
    mean, high = getattr(row, measure), getattr(row, f"{measure}_ci_high")
    return figure(mean) + ("" if pd.isna(high) else f" ± {figure(high - mean)}")


def _by_size(
    comparison: Comparison, table: pd.DataFrame, cells: Callable[[pd.DataFrame], list[str]]
) -> list[list[str]]:
    """A row for each method, from its own rows of `table`, under a heading for each size."""
    groups = table.groupby(["train", "method"])
    rows = []
    for size in comparison.sizes:
        rows += [[trained_on(size)]] * (len(comparison.sizes) > 1)
        for method in [*comparison.ranking(size), UNCONVERTED]:
            rows.append([method, *cells(groups.get_group((size, method)))])
    return rows
