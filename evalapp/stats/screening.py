"""The rules by which a study may exclude listeners. Each gives its reasons, by listener."""

import pandas as pd

HIDDEN_REFERENCE_SCORE = 90
HIDDEN_REFERENCE_SHARE = 0.15
HIDDEN_REFERENCE_RULE = (
    f"rated the hidden reference under {HIDDEN_REFERENCE_SCORE} in more than "
    f"{HIDDEN_REFERENCE_SHARE:.0%} of the trials (ITU-R BS.1534)"
)


def missed_hidden_reference(responses: pd.DataFrame, reference: str) -> dict[str, str]:
    """ITU-R BS.1534's rule."""
    own = responses[responses["system"] == reference]
    missed = (own["score"] < HIDDEN_REFERENCE_SCORE).groupby(own["listener"]).agg(["sum", "size"])
    return {
        listener: f"rated the hidden reference under {HIDDEN_REFERENCE_SCORE} in {low} of {n}"
        for listener, low, n in missed.itertuples()
        if low / n > HIDDEN_REFERENCE_SHARE
    }


def failed_checks(listeners: pd.DataFrame, most: int) -> dict[str, str]:
    return {
        row.listener: f"failed {row.checks_failed} of {row.checks} attention checks"
        for row in listeners.itertuples()
        if row.checks_failed > most
    }


def answered_too_fast(listeners: pd.DataFrame, most: int) -> dict[str, str]:
    return {
        row.listener: f"answered {row.too_fast} of {row.answers} trials before the audio could end"
        for row in listeners.itertuples()
        if row.too_fast > most
    }


def with_reasons(earlier: pd.Series, listener: pd.Series, *rules: dict[str, str]) -> pd.Series:
    """The `earlier` reasons of each row's listener, joined by those of `rules`."""
    reasons = earlier.astype(object)
    for rule in rules:
        more = listener.map(rule).astype(object).fillna("")
        reasons = reasons.where(more == "", (reasons + "; ").where(reasons != "", "") + more)
    return reasons
