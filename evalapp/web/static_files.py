"""Scripts and styles: compressed once, and kept by browsers until any of them changes."""

import gzip
import hashlib
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from flask import Flask, Response, abort, request

from evalapp.resources import bundled

# Not `mimetypes`, which follows the Windows registry, where a script is often plain text.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FOR_GOOD = "public, max-age=31536000, immutable"


def add_static_files(app: Flask) -> None:
    folder = bundled("static")
    files = {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in sorted(folder.rglob("*"))
        if path.suffix in _TYPES
    }
    current = hashlib.sha256(repr(files).encode()).hexdigest()[:10]

    # The version is in the path, so that a module's relative imports carry it too.
    @app.get("/static/<version>/<path:filename>")
    def static(version: str, filename: str) -> Response:
        body = files[filename] if filename in files else abort(404)
        headers = {"Vary": "Accept-Encoding"}
        if version == current:
            headers["Cache-Control"] = _FOR_GOOD
        if request.accept_encodings["gzip"]:
            body, headers["Content-Encoding"] = _compressed(body), "gzip"
        return Response(body, headers=headers, mimetype=_TYPES[PurePosixPath(filename).suffix])

    @app.url_defaults
    def add_version(endpoint: str, values: dict[str, Any]) -> None:
        if endpoint == "static":
            values.setdefault("version", current)


@cache
def _compressed(body: bytes) -> bytes:
    return gzip.compress(body, mtime=0)
