"""Which column plays which role."""

import re
from collections.abc import Sequence

from conversion.errors import listing, suggestion
from evalapp.ratings.request import Request
from evalapp.ratings.sheet import Sheet, quoted

_SAMPLE = "stimulus stimuli sample"
_SYSTEM = "system condition model method algorithm codec sys cond"


def _side(*marks: str) -> str:
    words = f"{_SYSTEM} {_SAMPLE} option".split()
    return " ".join([*marks, *(word + mark for word in words for mark in marks)])


# A role's usual headers, then the vaguer ones that count only in their absence.
_WORDS = {
    "listener": (
        "listener rater subject participant worker judge annotator assessor evaluator respondent "
        "prolificpid",
        "user subj sessionuuid",
    ),
    "system": (_SYSTEM, ""),
    "sentence": (
        "sentence utterance utt item excerpt",
        f"{_SAMPLE} trial text file filename audio clip",
    ),
    "score": (
        "score rating mos dmos cmos smos mushra grade vote naturalness quality similarity "
        "opinionscore ratingscore stimulirating",
        "answer response value",
    ),
    "system_a": (_side("a", "1"), "left first"),
    "system_b": (_side("b", "2"), "right second"),
    "choice": ("choice preference preferred chosen winner", "answer response vote"),
    "correct": ("correct iscorrect", "hit accuracy score"),
    "speaker": ("speaker talker truespeaker", ""),
    "answer": ("answer response chosen choice", ""),
    "alternatives": ("alternatives nalternatives", ""),
}
_SYSTEM_OR_SENTENCE = _SAMPLE.split()


def key_of(header: str) -> str:
    return re.sub(r"[\W_]", "", header.casefold())


def _stem(header: str) -> str:
    """Less a remark in brackets, as in "Score (1-5)", and an ending, as in "Worker ID"."""
    key = key_of(re.sub(r"[(\[][^(\[]*[)\]]\s*$", "", header))
    return re.sub(r"(?<=.)(id|name|number|no|code)$", "", key)


def _is_among(header: str, words: Sequence[str]) -> bool:
    return key_of(header) in words or _stem(header) in words


def _candidates(headers: Sequence[str], role: str) -> list[list[int]]:
    """The positions with the role's own name, with a usual header, and with a vague one."""
    plain = [at for at, header in enumerate(headers) if key_of(header) == key_of(role)]
    return [plain] + [
        [at for at, header in enumerate(headers) if _is_among(header, words.split())]
        for words in _WORDS.get(role, ("", ""))
    ]


def roles_named(cells: Sequence[str], request: Request) -> int:
    """How much a row looks like the headers."""
    chosen = {key_of(str(header)) for header in request.headers.values() if header}
    familiar = sum(any(_candidates(cells, role)) for role in request.own)
    return familiar + len(chosen.intersection(map(key_of, cells)))


def find_roles(sheet: Sheet, request: Request, known: dict[str, str]) -> dict[str, int]:
    """The position of each role that has a column. The user's choices overrule `known`."""
    given = {**known, **request.headers}
    found = {role: _position(sheet, role, str(name)) for role, name in given.items() if name != ""}
    for role, at in found.items():
        if len(twice := [other for other in found if found[other] == at]) > 1:
            raise sheet.error(
                f"{quoted(sheet.headers[at])} cannot be both the {role} and the {twice[1]}. "
                "Give each its own header with --column ROLE=HEADER."
            )
    for role in (role for role in request.roles if role not in given):
        tiers = [
            [at for at in tier if at not in found.values()]
            for tier in _candidates(sheet.headers, role)
        ]
        if role == "system" and not any(tiers):
            tiers.append(_stimulus_as_system(sheet, found))
        if best := next(filter(None, tiers), None):
            found[role] = _only(sheet, role, best)
            if rivals := [quoted(sheet.headers[at]) for at in tiers[1] if at not in best]:
                sheet.notes.append(
                    f"The {role} is the column of that name, and not {listing(rivals)}."
                )
    taken = [
        f"{quoted(sheet.headers[at])} as the {role}"
        for role, at in found.items()
        if key_of(sheet.headers[at]) != key_of(role)
    ]
    if taken:
        sheet.notes.append(f"Took {', '.join(taken)}.")
    return found


def _position(sheet: Sheet, role: str, name: str) -> int:
    headers = list(enumerate(sheet.headers))
    matches = [at for at, header in headers if header == name] or [
        at for at, header in headers if key_of(header) == key_of(name) != ""
    ]
    if not matches:
        raise sheet.error(
            f"there is no column {quoted(name)} to take as the {role}. "
            + suggestion(name, filter(None, sheet.headers))
        )
    return _only(sheet, role, matches)


def _only(sheet: Sheet, role: str, positions: Sequence[int]) -> int:
    if len(positions) > 1:
        names = [quoted(sheet.headers[at]) for at in positions]
        remedy = f"Choose with --column {role}=HEADER" if len(set(names)) > 1 else "Rename one"
        raise sheet.error(f"the {role} could be {' or '.join(names)}. {remedy}.")
    return positions[0]


def _stimulus_as_system(sheet: Sheet, found: dict[str, int]) -> list[int]:
    """A stimulus is a system only if another column has the sentences, and it comes with many."""
    vague = [
        at
        for at, header in enumerate(sheet.headers)
        if _is_among(header, _SYSTEM_OR_SENTENCE) and at not in found.values()
    ]
    if not vague:
        return []
    others = [at for tier in _candidates(sheet.headers, "sentence") for at in tier]
    sentence = found.get("sentence", next((at for at in others if at not in vague), None))
    # Any stimulus comes with many trials, where those are numbered in the order of playing.
    if sentence is not None and ("sentence" in found or _stem(sheet.headers[sentence]) != "trial"):
        sentences = sheet.column(sentence).groupby(sheet.column(vague[0])).nunique()
        if (sentences > 1).mean() > 0.5:
            return vague
    header = sheet.headers[vague[0]]
    raise sheet.error(
        f"{quoted(header)} could name systems, sentences or files. If it names systems, use "
        f"--column system={quoted(header)}. Otherwise add a column 'system'."
    )


def require_roles(sheet: Sheet, request: Request, found: Sequence[str], hint: str = "") -> None:
    if missing := [role for role in request.needed if role not in found]:
        options = " ".join(f"--column {role}=HEADER" for role in missing)
        headers = listing([quoted(header) for header in sheet.headers if header], 24)
        raise sheet.error(
            f"the type '{request.kind}' needs a column for the {' and the '.join(missing)}. "
            f"The headers are {headers or 'missing'}. Use {options}, or another --type.{hint}"
        )
