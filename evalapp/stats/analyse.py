"""All the statistics of one test, for our own studies and for anyone's ratings."""

import pandas as pd

from evalapp.stats.analysis import Analysis
from evalapp.stats.by_type import KINDS, PAIR, Kind
from evalapp.stats.listeners import listener_table, split_half
from evalapp.stats.speaker_pairs import across_pairs
from evalapp.stats.worths import bradley_terry


def analyse(responses: pd.DataFrame, kind: str) -> Analysis:
    """`responses` has the type's columns, and perhaps `pair`, `pair_type`, `check`, `excluded`."""
    form = KINDS[kind]
    absent = {name: "" for name in ("check", "excluded") if name not in responses}
    responses = responses.assign(**absent).reset_index(drop=True)
    notes: list[str] = []
    if form.keys == PAIR:
        responses = _in_one_order(responses)
        itself = (responses["system_a"] == responses["system_b"]) & (responses["check"] == "")
        responses = responses.assign(check=responses["check"].mask(itself, "identical"))
        if itself.any():
            notes.append(
                f"Rows that compare a system with itself enter no score: {itself.sum():,}."
            )
    trials = responses[responses["check"] == ""]
    answers = trials[trials["excluded"] == ""]
    summary, comparisons = form.estimates(answers)
    listeners = listener_table(responses, form)
    kept = trials["listener"].isin(listeners.loc[listeners["excluded"] == "", "listener"])
    if single := (kept & (trials["excluded"] != "")).sum():
        notes.append(f"Single answers excluded, of listeners who otherwise count: {single:,}.")
    across = across_pairs(answers, form, comparisons)
    worths = pd.DataFrame(columns=["system", "worth"])
    if form.no_difference is not None:
        worths, remarks = bradley_terry(answers, form.value(answers) - form.no_difference)
        notes += remarks
    return Analysis(
        kind,
        answers,
        summary,
        comparisons,
        _breakdown(answers, form),
        across,
        worths,
        listeners,
        _checks(responses),
        {
            "agreement": listeners.loc[listeners["excluded"] == "", "agreement"].median(),
            "split_half": split_half(answers, form),
        },
        form.estimates(trials) if len(trials) > len(answers) else None,
        notes,
    )


def _in_one_order(responses: pd.DataFrame) -> pd.DataFrame:
    """Where two systems are listed both ways round, all their rows take the alphabetical order."""
    listed = pd.MultiIndex.from_frame(responses[list(PAIR)])
    swap = listed.isin(listed.swaplevel()) & (responses["system_a"] > responses["system_b"])
    turned = responses[swap].rename(columns=dict(zip(PAIR, PAIR[::-1], strict=True)))
    if "choice" in turned:
        turned = turned.assign(choice=turned["choice"].replace({"a": "b", "b": "a"}))
    else:
        turned = turned.assign(score=-turned["score"])
    return pd.concat([responses[~swap], turned]).sort_index()


def _breakdown(answers: pd.DataFrame, form: Kind) -> pd.DataFrame:
    def summarise(part: pd.DataFrame) -> pd.DataFrame:
        return form.summarise(form.groups(part, before=["split", "value"]))

    parts = [summarise(answers[:0].assign(split="", value=""))]
    for split in (split for split in form.splits if split in answers):
        known = answers[answers[split].notna() & (answers[split] != "")]
        # One pair is the whole result again, but one type of pair is worth naming.
        if known[split].nunique() > (split != "pair_type"):
            parts += (
                summarise(part.assign(split=split, value=value))
                for value, part in known.groupby(split)
            )
    return pd.concat(parts[1:] or parts, ignore_index=True)


def _checks(responses: pd.DataFrame) -> pd.DataFrame:
    checks = responses[responses["check"] != ""].reindex(columns=["check", "passed"])
    grouped = checks["passed"].astype(float).groupby(checks["check"])
    return grouped.agg(n="size", passed="mean").reset_index()
