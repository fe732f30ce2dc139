"""Uploaded audio. An upload is a folder with a folder per speaker or system, and their survey."""

import json
import re
import secrets
import shutil
import threading
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import count
from pathlib import Path, PureWindowsPath

from conversion.errors import listing
from evalapp.errors import NoSuchError, StudyError
from evalapp.store import drafts
from evalapp.store.engine import Store

SPEAKERS, SYSTEMS = "speakers", "systems"
STAGING = ".staging"

_SURVEY = ".survey.json"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_PATH_KEYS = {"path", "folder", "prompts"}


@dataclass(frozen=True)
class Row:
    """A folder's files, or those of one of its speaker pairs. `broken` has each one's reason."""

    folder: str
    pair: str
    usable: list[str]
    broken: dict[str, str]


@dataclass(frozen=True)
class Upload:
    """`kind` is a guess. `notes` tell of audio that is in no row."""

    name: str
    kind: str
    sentences: list[str]
    rows: list[Row]
    mean_seconds: float
    size_bytes: int
    notes: list[str]
    timestamp: float

    @property
    def uploaded_at(self) -> datetime:
        return datetime.fromtimestamp(self.timestamp, UTC)

    @property
    def folders(self) -> list[str]:
        return list(dict.fromkeys(row.folder for row in self.rows))

    @property
    def pairs(self) -> list[str]:
        return list(dict.fromkeys(row.pair for row in self.rows if row.pair))

    @cached_property
    def unusable(self) -> list[str]:
        """The sentences that are missing or broken in some folder."""
        return self._lacking(self.rows)

    @cached_property
    def unusable_by_folder(self) -> dict[str, list[str]]:
        return {f: self._lacking([r for r in self.rows if r.folder == f]) for f in self.folders}

    def _lacking(self, rows: list[Row]) -> list[str]:
        whole = set(rows[0].usable).intersection(*(row.usable for row in rows[1:]))
        return [sentence for sentence in self.sentences if sentence not in whole]


def list_uploads(store: Store) -> list[Upload]:
    """Newest first."""
    surveys = store.uploads.glob(f"[!.]*/{_SURVEY}")
    found = filter(None, (_read(store, survey.parent.name) for survey in surveys))
    return sorted(found, key=lambda upload: -upload.timestamp)


def find_upload(store: Store, name: str) -> Upload:
    if upload := _read(store, name):
        return upload
    raise NoSuchError(f"There is no upload called '{name}'. It may have been deleted.")


def _read(store: Store, name: str) -> Upload | None:
    if not _NAME.fullmatch(name):
        return None
    try:
        survey = json.loads((store.uploads / name / _SURVEY).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    return Upload(**survey | {"name": name, "rows": [Row(**row) for row in survey["rows"]]})


def publish(tree: Path, uploads: Path, upload: Upload) -> str:
    """Move a whole upload into place, and return the free name that it took."""
    (tree / _SURVEY).write_text(json.dumps(asdict(upload)), encoding="utf-8")
    letters = unicodedata.normalize("NFKD", upload.name).encode("ascii", "ignore").decode()
    stem = re.sub(r"[^a-z0-9_]+", "-", letters.lower())[:48].strip("-_") or "audio"
    numbers, name = count(2), stem
    while True:
        try:
            # Renaming never replaces a folder with files in it, so two cannot take one name.
            return tree.rename(uploads / name).name
        except OSError:
            if not (uploads / name).exists():
                raise
        name = f"{stem}-{next(numbers)}"


def studies_using(store: Store, name: str) -> list[str]:
    with store.read() as connection:
        saved = drafts.every(connection)
    return [draft.name for draft in saved if name in _uploads_in(draft.study_file)]


def delete_upload(store: Store, name: str) -> None:
    find_upload(store, name)
    if users := studies_using(store, name):
        raise StudyError(
            f"'{name}' is used by {listing(users, 24)}. Delete "
            f"{'that study' if len(users) == 1 else 'those studies'}, or choose other audio there."
        )
    discard(store.uploads, store.uploads / name)


def discard(uploads: Path, folder: Path) -> None:
    """Take `folder` away at once. A large one is erased after this returns."""
    bin_ = uploads / STAGING / f"deleted-{secrets.token_hex(8)}"
    bin_.parent.mkdir(exist_ok=True)
    try:
        folder.rename(bin_)
    except FileNotFoundError:
        return
    eraser = threading.Thread(target=shutil.rmtree, args=(bin_, True), daemon=True)
    eraser.start()
    eraser.join(timeout=0.5)


def _uploads_in(study_file: str) -> set[str]:
    try:
        paths = list(_paths(tomllib.loads(study_file)))
    except tomllib.TOMLDecodeError:
        paths = re.split("[\"']", study_file)  # a draft with a slip in it still needs its audio
    return {part.lower() for path in paths for part in PureWindowsPath(path).parts[:1]}


def _paths(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _paths(inner, inner_key)
    elif isinstance(value, list):
        for inner in value:
            yield from _paths(inner, key)
    elif isinstance(value, str) and (key in _PATH_KEYS or "/" in value or "\\" in value):
        yield value
