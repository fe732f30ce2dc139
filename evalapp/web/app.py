"""The app factory, with the headers and error replies that every route shares."""

from typing import Any

from flask import Flask, Request, Response, current_app, jsonify, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from evalapp.errors import ListenerError, StorageError
from evalapp.resources import bundled
from evalapp.services.listen import Listening
from evalapp.services.studies import study_names
from evalapp.store.engine import Store
from evalapp.web import listener
from evalapp.web.console import add_console
from evalapp.web.console.context import MOST_CONSOLE_BYTES, store, wants_json
from evalapp.web.static_files import add_static_files

MOST_REQUEST_BYTES = 256 * 1024

_STATUS = {"not-admitted": 403, "unknown": 404, "conflict": 409, "rebuilt": 410, "invalid": 422}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class _Site(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """By its route, since a request's own path may hold a listener's token."""
        self.logger.error("Fault in %s %s", request.method, request.url_rule, exc_info=exc_info)


def create_app(data: Store) -> Flask:
    app = _Site("evalapp", template_folder=bundled("templates"), static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
    app.extensions["listening"] = Listening(data)
    app.register_blueprint(listener.routes)
    add_console(app, data)
    add_static_files(app)
    app.add_url_rule("/", view_func=front_page)
    app.add_url_rule("/health", view_func=health)
    app.after_request(_add_headers)
    app.register_error_handler(ListenerError, _refused)
    app.register_error_handler(StorageError, _unavailable)
    app.register_error_handler(RequestEntityTooLarge, _too_large)
    app.register_error_handler(HTTPException, _failed)
    return app


def body_limit(app: Flask, path: str, cookies: str) -> int:
    """The most bytes worth receiving, as far as a request's headers tell without the database."""
    asking = Request({"PATH_INFO": path, "HTTP_COOKIE": cookies})
    session = app.session_interface.open_session(app, asking)
    signed_in = "/admin/" in path and session and "pass" in session
    return MOST_CONSOLE_BYTES if signed_in else MOST_REQUEST_BYTES


def front_page() -> str:
    return render_template(
        "notice.html",
        title="Listening tests",
        text="To take part in a test, open the link that you were sent.",
    )


def health() -> dict[str, str]:
    """For a monitor: 200 while the database can be read, and 503 otherwise."""
    study_names(store())
    return {"status": "ok"}


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _refused(error: ListenerError) -> ResponseReturnValue:
    return _error_reply(_STATUS[error.code], error.code, str(error))


def _unavailable(error: StorageError) -> ResponseReturnValue:
    current_app.logger.error("Cannot use the database: %s", error)
    return _error_reply(503, "unavailable", "Nothing can be saved just now. Try again.")


def _too_large(_: RequestEntityTooLarge) -> ResponseReturnValue:
    limit_kb = (request.max_content_length or 0) // 1024
    return _error_reply(413, "request", f"A request may hold {limit_kb:,} KB at most. Send less.")


def _failed(error: HTTPException) -> ResponseReturnValue:
    return _error_reply(error.code or 500, "request", error.description or error.name)


def _error_reply(status: int, code: str, message: str) -> ResponseReturnValue:
    if request.path.startswith("/api/") or wants_json():
        return jsonify(error=code, message=message), status
    if status == 404:
        title, message = "Nothing here", "Check that you have the whole link, as it was sent."
    else:
        title = "Something went wrong"
    return render_template("notice.html", title=title, text=message), status
