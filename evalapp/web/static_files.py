"""Scripts and styles: compressed once, and kept by browsers until any of them changes."""

import gzip
import hashlib
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, abort, request
from werkzeug.http import parse_accept_header

from evalapp.resources import bundled

STATIC_PATH = "/static/"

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
    @app.get(STATIC_PATH + "<version>/<path:filename>")
    def static(version: str, filename: str) -> Response:
        body = files[filename] if filename in files else abort(404)
        headers = {"Vary": "Accept-Encoding"}
        if version == current:
            headers["Cache-Control"] = _FOR_GOOD
        if _takes_gzip(request.environ):
            body, headers["Content-Encoding"] = gzip.compress(body, mtime=0), "gzip"
        return Response(body, headers=headers, mimetype=_TYPES[PurePosixPath(filename).suffix])

    @app.url_defaults
    def add_version(endpoint: str, values: dict[str, Any]) -> None:
        if endpoint == "static":
            values.setdefault("version", current)

    paths = {f"{STATIC_PATH}{current}/{filename}" for filename in files}
    app.wsgi_app = _remembering(app.wsgi_app, paths)  # type: ignore[assignment]


def _remembering(app: WSGIApplication, paths: set[str]) -> WSGIApplication:
    """Repeat the app's first reply for each of `paths`: most of a newcomer's requests."""
    replies: dict[tuple[str, bool], tuple[str, list[tuple[str, str]], bytes]] = {}

    def answer(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] not in paths or environ["REQUEST_METHOD"] != "GET":
            return app(environ, start)
        key = environ["PATH_INFO"], _takes_gzip(environ)
        if not (reply := replies.get(key)):
            first = Response.from_app(app, environ, buffered=True)
            reply = first.status, first.headers.to_wsgi_list(), first.get_data()
            if first.status_code == 200:
                replies[key] = reply
        status, headers, body = reply
        start(status, headers.copy())
        return [body]

    return answer


def _takes_gzip(environ: WSGIEnvironment) -> bool:
    return bool(parse_accept_header(environ.get("HTTP_ACCEPT_ENCODING"))["gzip"])
