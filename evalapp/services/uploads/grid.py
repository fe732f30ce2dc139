"""As much of an upload's grid as a page can show, with the faults first."""

from dataclasses import dataclass

from evalapp.services.uploads.catalogue import Row, Upload

SENTENCES_A_PAGE = 30
MOST_ROWS = 200


@dataclass(frozen=True)
class Line:
    row: Row
    missing: int
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """`reasons` are those of the broken files among `sentences`, which start at number `first`."""

    sentences: list[str]
    lines: list[Line]
    reasons: list[str]
    missing: int
    broken: int
    first: int
    page: int
    pages: int


def grid_of(upload: Upload, page: int) -> Grid:
    broken = {sentence for row in upload.rows for sentence in row.broken}
    unusable = set(upload.unusable)
    ordered = sorted(upload.sentences, key=lambda s: (s not in broken, s not in unusable))
    pages = -(-len(ordered) // SENTENCES_A_PAGE)
    page = min(max(page, 1), pages)
    skipped = (page - 1) * SENTENCES_A_PAGE
    shown = ordered[skipped : skipped + SENTENCES_A_PAGE]
    rows = sorted(upload.rows, key=lambda row: (not row.broken, len(row.usable) == len(ordered)))
    lines = [Line(r, len(ordered) - len(r.usable) - len(r.broken), _cells(r, shown)) for r in rows]
    return Grid(
        sentences=shown,
        lines=lines[:MOST_ROWS],
        reasons=[row.broken[s] for row in rows for s in shown if s in row.broken],
        missing=sum(line.missing for line in lines),
        broken=sum(len(row.broken) for row in rows),
        first=skipped + 1,
        page=page,
        pages=pages,
    )


def _cells(row: Row, sentences: list[str]) -> list[str]:
    usable = set(row.usable)
    return [
        "usable" if s in usable else "broken" if s in row.broken else "missing" for s in sentences
    ]
