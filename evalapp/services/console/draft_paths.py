"""The paths in a draft, which can only be those of uploaded audio."""

import os
from pathlib import PureWindowsPath

from evalapp.errors import StudyError
from evalapp.services.console.form.controls import Control
from evalapp.services.console.form.edits import Put, edited
from evalapp.services.console.form.layout import form_of
from evalapp.services.console.form.offers import Holdings, list_at, table_at
from evalapp.services.sources import Base
from evalapp.services.study_file import parse_toml
from evalapp.services.uploads.catalogue import list_uploads
from evalapp.store.engine import Store

_NOTHING = Holdings({}, [])
_DEEPEST = 8


def holdings_of(store: Store) -> Holdings:
    speakers = {upload.name: upload.folders for upload in list_uploads(store)}
    folders = [
        f"{name}/{folder.name}"
        for name in speakers
        for folder in sorted((store.uploads / name).glob("[!.]*/"))
    ]
    return Holdings(speakers, folders)


def path_fault(store: Store, path: str) -> str | None:
    """What to do about `path`, unless it is that of something uploaded."""
    if not path:
        return "choose the audio, or upload it first."
    try:
        if os.path.exists(Base(store.uploads, confined=True).locate(path)):  # noqa: PTH110
            return None
    except StudyError as error:
        return f"{error} Upload it, and then choose it here."
    return f"'{path}' is not in the uploaded audio. Upload it, and then choose it here."


def without_server_paths(store: Store, message: str) -> str:
    inside = message.replace(f"{store.uploads}{os.sep}", "")
    return inside.replace(str(store.folder), "the data folder")


def matched_to_uploads(store: Store, text: str) -> str:
    """With the corpus, and the systems' folders, moved to the one upload that has them, if any."""
    study, holdings, paths = parse_toml(text), holdings_of(store), _paths(text)
    pairs = list_at(table_at(study, "corpus"), "pairs")
    speakers = {name.strip() for pair in pairs for name in str(pair).split(":")}

    def place(control: Control, upload: str) -> str | None:
        parts = PureWindowsPath(control.value).parts[-_DEEPEST:]
        tails = ("/".join([upload, *parts[start:]]) for start in range(len(parts)))
        found = next((tail for tail in tails if not path_fault(store, tail)), None)
        if control.offers != "uploads":
            return found
        named = speakers <= {*holdings.speakers[upload]} if speakers else upload in parts[-1:]
        return upload if named else found

    edits, homes = [], []
    for offers in "uploads", "folders":
        own = [control for control in paths if control.offers == offers]
        if any(path_fault(store, control.value) for control in own):
            fits = [name for name in holdings.speakers if all(place(c, name) for c in own)]
            if len(fits) == 1:
                homes += fits
                edits += [Put(control.path, place(control, fits[0])) for control in own]
    for control in paths:
        if control.offers in {"files", "audio"} and path_fault(store, control.value):
            for uploads in homes, holdings.speakers:
                if len(places := {*filter(None, (place(control, name) for name in uploads))}) == 1:
                    edits.append(Put(control.path, places.pop()))
                    break
    return edited(text, edits)


def without_audio(text: str) -> str:
    """With its folders left to choose, and only the names of its files."""
    return edited(
        text,
        [
            Put(c.path, "" if c.offers in {"uploads", "folders"} else PureWindowsPath(c.value).name)
            for c in _paths(text)
        ],
    )


def _paths(text: str) -> list[Control]:
    return [c for c in form_of(parse_toml(text), _NOTHING).controls() if c.holds_path]
