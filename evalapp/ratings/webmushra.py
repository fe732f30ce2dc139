"""The result files of webMUSHRA: mushra.csv, and the Likert pages' lms.csv and lss.csv."""

import pandas as pd

from conversion.errors import counted
from evalapp.ratings.headers import key_of
from evalapp.ratings.request import Request
from evalapp.ratings.sheet import Sheet

_TRIAL = "trial_id"
_SESSION = "session_uuid"


def known_headers(sheet: Sheet, request: Request) -> dict[str, str]:
    """The roles' headers if webMUSHRA wrote the sheet, or else nothing."""
    keys = set(map(key_of, sheet.headers))
    if key_of(_TRIAL) not in keys or not {"system", "score"} <= set(request.own):
        return {}
    if {"ratingstimulus", "ratingscore"} <= keys:
        known = {"system": "rating_stimulus", "score": "rating_score"}
    elif "stimuli" in keys and any(key.startswith("stimulirating") for key in keys):
        known = {"system": "stimuli", "score": "stimuli_rating"}
        # A page with several scales numbers their columns.
        if "stimulirating" not in keys and "score" not in request.headers:
            raise sheet.error(
                "there are ratings on several scales. Choose one, as with "
                "--column score=stimuli_rating1."
            )
    else:
        return {}
    known |= {"sentence": _TRIAL} | ({"listener": _SESSION} if key_of(_SESSION) in keys else {})
    chosen = {key_of(str(header)) for header in request.headers.values()}
    return {role: header for role, header in known.items() if key_of(header) not in chosen}


def numbered_sessions(sheet: Sheet, table: pd.DataFrame) -> pd.Series:
    """Listeners for a file that names none.

    A finished session is appended whole, with its questionnaire's answers before the trial's id.
    So another starts wherever those change, or a stimulus of a trial comes round again.
    """
    keys = [key_of(header) for header in sheet.headers]
    trial = keys.index(key_of(_TRIAL))
    stimulus = keys.index("ratingstimulus" if "ratingstimulus" in keys else "stimuli")
    cells = pd.DataFrame({at: sheet.column(at) for at in [*range(trial + 1), stimulus]})
    cells = cells.loc[table.index]
    person = cells.iloc[:, :trial]
    run = (person != person.shift()).any(axis=1).cumsum()
    turn = cells.groupby([run, cells[trial], cells[stimulus]]).cumcount()
    sheet.refuse(
        (turn.diff() < 0) & (run.diff() == 0),
        cells[stimulus].rename("stimulus"),
        "does not fit the order of whole sessions, and no column tells listeners apart. Add one, "
        "or use --column listener=HEADER.",
    )
    session = cells.groupby([run, turn]).ngroup() + 1
    sheet.notes.append(
        f"This webMUSHRA file names no listeners, so its {counted(session.nunique(), 'session')} "
        "were numbered in the order of the rows, as one listener each."
    )
    return "session-" + session.astype(str).str.zfill(3).astype(object)
