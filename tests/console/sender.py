"""Making zips, and sending files as the drop zone's script does."""

import io
import json
import time
import warnings
from concurrent.futures import Future
from pkgutil import resolve_name
from zipfile import ZIP_DEFLATED, ZipFile

from conversion.audio import Audio, encode_wav
from evalapp.services.uploads import rules as upload_rules
from evalapp.services.uploads import staging as upload_staging
from tests.support import tone


def wav(seconds=0.1):
    file = io.BytesIO()
    encode_wav(file, Audio(tone(440, seconds), 16000))
    return file.getvalue()


WAV = wav()


def zipped(*members, method=ZIP_DEFLATED, **changes):
    """A member is a name, or a name and its bytes. `changes` go to the last directory entry."""
    file = io.BytesIO()
    with ZipFile(file, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for member in members:
            archive.writestr(*(member if isinstance(member, tuple) else (member, WAV)))
        for field, value in changes.items():
            setattr(archive.filelist[-1], field, value)
    return file.getvalue()


class InlineWorkers:
    """Does a job at once, in this process."""

    def submit(self, job, *arguments, lane="pages"):
        future = Future()
        future.set_result(resolve_name(job)(*arguments))
        return future

    def close(self):
        pass


def begin(console, files):
    size = sum(map(len, files.values()))
    return console.send("/admin/incoming", json={"files": len(files), "bytes": size})


def requests(url, files):
    entries = [[path, len(content)] for path, content in files.items()]
    for part, whole, each, encode in (
        ("listing", entries, upload_staging.LISTED_AT_ONCE, json.dumps),
        ("pieces", b"".join(files.values()), upload_rules.PIECE_BYTES, bytes),
    ):
        for number, at in enumerate(range(0, len(whole), each)):
            yield f"{url}/{part}/{number}", "PUT", encode(whole[at : at + each])
    yield url, "POST", b""


def upload(console, files):
    """The last state: an `upload`, or a `refusal`."""
    reply = begin(console, files)
    if reply.status_code != 200:
        return {"refusal": reply.json["message"]}
    url = reply.json["url"]
    try:
        for address, method, body in requests(url, files):
            if (reply := console.send(address, method, data=body)).status_code != 200:
                return {"refusal": reply.json["message"]}
        while "stage" in (state := console.get(url).json):
            time.sleep(0.05)
        return state
    finally:
        console.send(url, "DELETE")
