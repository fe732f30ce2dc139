"""The experimenter's console. Every route is behind one guard, which no area can forget."""

import hashlib

from flask import (
    Blueprint,
    Flask,
    Request,
    abort,
    current_app,
    g,
    redirect,
    render_template,
    request,
    session,
    url_for,
)
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError, CSRFProtect

from conversion.errors import ConversionError, counted
from evalapp.errors import NoSuchError, StorageError, StudyError
from evalapp.services import accounts
from evalapp.services.console.workers import Workers
from evalapp.store.engine import Store
from evalapp.web.console import (
    building,
    editor,
    listeners,
    results,
    running,
    samples,
    sign_in,
    studies,
    uploads,
)
from evalapp.web.console.context import MOST_CONSOLE_BYTES, store, wants_json, workers

WARM_UP = "WARM_UP"
"""A setting: start a worker at the first signed-in request, before any page waits for it."""

_AREAS = (sign_in, studies, uploads, editor, building, samples, running, listeners, results)
_SIGN_IN = "console.sign_in.page"

_csrf = CSRFProtect()
_console = Blueprint("console", __name__, url_prefix="/admin")
for _area in _AREAS:
    _console.register_blueprint(_area.routes)


class _ConsoleCookie(SecureCookieSessionInterface):
    """Sent only to the console, and only over HTTPS where the site is reached by it."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """None for a listener's request, which would pay for a signer that it never uses."""
        return super().open_session(app, request) if "/admin" in request.path else None

    def get_cookie_path(self, app: Flask) -> str:
        return f"{request.script_root}/admin"

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def add_console(app: Flask, data: Store) -> None:
    app.secret_key = accounts.cookie_secret(data)
    # Cookies ignore ports, so two sites on one machine need different names.
    tag = hashlib.sha256(app.secret_key.encode()).hexdigest()[:8]
    app.config.update(
        SESSION_COOKIE_NAME=f"evalapp-{tag}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=accounts.LIFETIMES[accounts.SESSION],
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_SSL_STRICT=False,  # our pages send no referrer
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.session_interface = _ConsoleCookie()
    app.extensions |= {"store": data, "workers": Workers()}
    app.add_template_filter(counted)
    _csrf.init_app(app)
    app.register_blueprint(_console)


@_console.before_request
def _guard() -> ResponseReturnValue | None:
    g.account = accounts.signed_in_as(store(), session["pass"]) if "pass" in session else None
    if not g.account and request.endpoint != _SIGN_IN:
        if request.method not in {"GET", "HEAD"} or wants_json():
            abort(401, "You are signed out. Sign in again in another tab, and then try again.")
        return redirect(url_for(_SIGN_IN, next=request.path))
    if g.account:
        request.max_content_length = request.max_form_memory_size = MOST_CONSOLE_BYTES
        if current_app.config.pop(WARM_UP, False):
            workers().submit("evalapp.services.console.snapshot_job:warm_up")
    _csrf.protect()
    return None


@_console.errorhandler(CSRFError)
def _stale_form(_: CSRFError) -> ResponseReturnValue:
    return _refusal(400, "That page was out of date. Open it afresh, and try again.")


@_console.errorhandler(ConversionError)
@_console.errorhandler(StudyError)
def _mistake(error: Exception) -> ResponseReturnValue:
    statuses: dict[type, int] = {NoSuchError: 404, StorageError: 503}
    return _refusal(statuses.get(type(error), 422), str(error))


def _refusal(status: int, message: str) -> ResponseReturnValue:
    if wants_json():
        return {"message": message}, status
    return render_template("console/refused.html", message=message, status=status), status
