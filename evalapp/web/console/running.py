"""A study's Overview: what to do next, its links, and how the listening goes."""

import io
from typing import cast, get_args

import segno
from flask import (
    Blueprint,
    Response,
    current_app,
    flash,
    get_template_attribute,
    redirect,
    render_template,
    request,
    send_file,
    url_for,
)
from flask.typing import ResponseReturnValue

from conversion.errors import counted
from evalapp.errors import NoSuchError, StudyError, UnknownError
from evalapp.services import admission
from evalapp.services.console import links
from evalapp.services.console.cards import study_card
from evalapp.services.console.monitor import Monitor
from evalapp.services.itinerary import expected_minutes
from evalapp.services.listen import Listening
from evalapp.services.studies import BuiltStudy
from evalapp.study.options import State
from evalapp.web.console.context import store

INVITATIONS_SHOWN = 100

routes = Blueprint("running", __name__)


def overview_part(macro: str, *arguments: object) -> dict[str, object]:
    return {"html": get_template_attribute("console/overview_parts.html", macro)(*arguments)}


def _built(name: str) -> BuiltStudy:
    try:
        return cast(Listening, current_app.extensions["listening"]).study(name)[0]
    except UnknownError as error:
        raise NoSuchError(f"No study called '{name}' has been built.") from error


def _monitor() -> Monitor:
    return cast(Monitor, current_app.extensions.setdefault("monitor", Monitor(store())))


def _listeners_page(name: str) -> str:
    return url_for("listener.page", name=name, _external=True)


@routes.get("/studies/<name>")
def page(name: str) -> str:
    study = study_card(store(), name)
    if not study.built:
        return render_template("console/overview.html", study=study)
    built, address = _built(name), _listeners_page(name)
    turnout, coverage = _monitor().look(built)
    return render_template(
        "console/overview.html",
        study=study,
        built=built,
        minutes=expected_minutes(built),
        link=links.public_link(address, built.script.recruiting.participant),
        loopback=links.is_loopback(address),
        invitations=links.list_invitations(store(), name, address, INVITATIONS_SHOWN),
        most_invitations=admission.MOST_INVITATIONS,
        turnout=turnout,
        coverage=coverage,
    )


@routes.get("/studies/<name>/progress")
def progress(name: str) -> dict[str, object]:
    try:
        study, built = study_card(store(), name), _built(name)
    except NoSuchError:
        return {"reload": True}
    if study.state != request.args.get("state", study.state):
        return {"reload": True}
    return overview_part("listening", built, *_monitor().look(built))


@routes.post("/studies/<name>/state")
def change_state(name: str) -> ResponseReturnValue:
    if (state := request.form.get("state")) not in get_args(State):
        raise StudyError("A study can be opened, paused or closed.")
    admission.change_state(store(), name, cast(State, state))
    return redirect(url_for(".page", name=name), 303)


@routes.get("/studies/<name>/qr.svg")
def qr_code(name: str) -> Response:
    link = links.public_link(_listeners_page(name), _built(name).script.recruiting.participant)
    image = io.BytesIO()
    segno.make_qr(link, error="m").save(image, kind="svg", scale=8, light="white")
    return Response(image.getvalue(), mimetype="image/svg+xml")


@routes.post("/studies/<name>/invitations")
def invite(name: str) -> ResponseReturnValue:
    labels = list(filter(None, map(str.strip, request.form.get("labels", "").splitlines())))
    count = request.form.get("count", 0, type=int)
    if count < 0 or not (labels or count):
        flash("Give a number of invitations, or a label for each.", "error")
        return redirect(url_for(".page", name=name), 303)
    codes = admission.invite(store(), name, labels, count)
    flash(f"{counted(len(codes), 'invitation')} ready to send.")
    return redirect(url_for(".page", name=name, _anchor="invitations"), 303)


@routes.get("/studies/<name>/invitations.csv")
def invitation_sheet(name: str) -> Response:
    sheet = io.BytesIO(links.invitation_sheet(store(), name, _listeners_page(name)))
    return send_file(sheet, "text/csv", as_attachment=True, download_name=f"{name}-invitations.csv")
