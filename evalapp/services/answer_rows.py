"""Stored answers as plain rows, for the export and for a listener's page alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, cast

from evalapp.services.studies import BuiltStudy
from evalapp.store import steps
from evalapp.store.tables import Record
from evalapp.store.trials import Trial

FORMS = ("questions", "comment")
BY_HAND = "by hand: "

Row = dict[str, Any]


def _timestamp(time: datetime | None) -> str:
    return time.isoformat(timespec="milliseconds") if time else ""


def _passed(trial: Trial) -> int | None:
    return steps.passed(cast(Record, trial))


def too_fast(study: BuiltStudy, trial: Trial) -> bool:
    seconds = [clip.seconds for clip in trial.step.clips]
    whole = study.tests[trial.step.test or ""].plays_whole_clips
    needed = sum(seconds) if whole else min(*seconds, 1)
    # The margin covers a browser's coarse clock.
    return trial.response_ms is not None and trial.response_ms < 950 * needed


def trial_rows(study: BuiltStudy, trial: Trial) -> list[Row]:
    """One, or one for each MUSHRA slider."""
    step = trial.step
    details = {
        "position": step.number,
        "answered_at": _timestamp(trial.answered_at),
        "response_ms": trial.response_ms,
        "audio_ms": round(1000 * sum(clip.seconds for clip in step.clips)),
        "plays": " ".join(map(str, trial.plays or ())),
        "faults": " ".join(trial.faults or ()),
        "check": "",
        "passed": _passed(trial),
        "audio": " ".join(clip.digest for clip in step.clips),
    }
    return [details | row for row in study.tests[step.test or ""].rows(step, trial.value)]


def listener_rows(
    study: BuiltStudy,
    people: Mapping[str, Record],
    invitation_labels: Mapping[int, str],
    trials: Sequence[Trial],
    forms: Iterable[Record],
) -> list[Row]:
    """Before the study's screening rules, and the flags that need the whole panel."""
    tally = Counter((trial.listener_id, _passed(trial)) for trial in trials)
    hasty = Counter(trial.listener_id for trial in trials if too_fast(study, trial))
    said: dict[int, Row] = defaultdict(dict)
    for form in forms:
        said[form.listener_id] |= {
            name: "; ".join(value) if isinstance(value, list) else value
            for name, value in form.value.items()
        }
    return [
        said[row.id]
        | {
            "listener": name,
            "answers": tally[row.id, None] + tally[row.id, 1] + tally[row.id, 0],
            "excluded": "; ".join(
                filter(None, [row.reason, row.excluded and BY_HAND + row.excluded])
            ),
            "flags": "" if row.outcome else "unfinished",
            "outcome": row.outcome or "",
            "checks": tally[row.id, 1] + tally[row.id, 0],
            "checks_failed": tally[row.id, 0],
            "too_fast": hasty[row.id],
            "participant": row.participant or invitation_labels.get(row.invitation_id),
            "browser": row.browser,
            "device": row.device,
            "slot": row.slot,
            "joined_at": _timestamp(row.joined_at),
            "finished_at": _timestamp(row.finished_at),
        }
        for name, row in people.items()
    ]
