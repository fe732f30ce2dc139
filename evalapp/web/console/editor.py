"""Starting a study, and its Design tab."""

import io
from typing import Any

from flask import (
    Blueprint,
    current_app,
    flash,
    redirect,
    render_template,
    request,
    send_file,
    url_for,
)
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, ValidationError

from conversion.errors import counted, listing
from evalapp.errors import StudyError
from evalapp.services.console import editing
from evalapp.services.console.build_jobs import start_build
from evalapp.services.console.cards import study_card
from evalapp.services.console.draft_paths import holdings_of
from evalapp.services.console.form.changes import changed_text
from evalapp.services.console.form.layout import form_of
from evalapp.services.console.review import Reviewer, problems_in
from evalapp.services.study_file import parse_toml, study_text
from evalapp.services.uploads.catalogue import list_uploads
from evalapp.study.schema import UNPINNED
from evalapp.web.console.context import store, workers

routes = Blueprint("editor", __name__)


class _Sent(BaseModel):
    """The page's study file, and what has been done in its form since."""

    text: str
    entries: dict[str, list[str]] = {}
    action: str | None = None
    version: str | None = ""
    build: bool = False


@routes.get("/new")
def new() -> str:
    return render_template("console/new.html", uploads=list_uploads(store()))


@routes.post("/new")
def create() -> ResponseReturnValue:
    upload, kind = request.form.get("upload", ""), request.form.get("kind")
    name = editing.create_from_upload(store(), upload, kind)
    if skip := parse_toml(editing.design_of(store(), name).text).get("skip"):
        left_out = counted(len(skip), "sentence")
        flash(
            f"Left out, as missing or broken in some folder: {left_out} ({listing(skip)}).",
            "warning",
        )
    return _to_design(name)


@routes.post("/new/file")
def create_from_file() -> ResponseReturnValue:
    return _to_design(editing.create_from_file(store(), request.files["file"].read()))


@routes.get("/studies/<name>/design")
def page(name: str) -> str:
    design = editing.design_of(store(), name)
    try:
        form = _form(design, design.text) if design.editable else ""
    except StudyError:
        form = ""  # the page opens on the text, beside its fault
    return render_template(
        "console/design.html",
        study=study_card(store(), name),
        design=design,
        form=form,
        version=editing.version_of(design.text),
    )


@routes.post("/studies/<name>/design/form")
def change(name: str) -> dict[str, str]:
    """Nothing is kept until `save`."""
    text = _received().text
    return {"text": text, "html": _form(editing.design_of(store(), name), text)}


@routes.post("/studies/<name>/design/file")
def import_file(name: str) -> dict[str, str]:
    return {"text": editing.imported_text(store(), request.get_data(), name)}


@routes.post("/studies/<name>/design/review")
def review(name: str) -> dict[str, Any]:
    reviewer = current_app.extensions.setdefault("reviewer", Reviewer(store(), workers()))
    found = reviewer.review(_received().text)
    return {
        "html": render_template("console/design_review.html", review=found),
        "faulty": [problem.control for problem in found.problems] if found else [],
        "pending": found is None,
    }


@routes.post("/studies/<name>/design")
def save(name: str) -> ResponseReturnValue:
    sent = _received()
    try:
        saved_as = editing.save_draft(store(), name, sent.text, sent.version)
    except editing.StaleError as error:
        return {"message": str(error)}, 409
    reply = {"text": sent.text, "version": editing.version_of(sent.text), "message": "Saved."}
    if sent.build and not problems_in(store(), sent.text):
        start_build(store(), saved_as)
        return reply | {"location": url_for("console.running.page", name=saved_as)}
    if sent.build:
        reply["message"] = "Saved, but not built: there is something to put right first."
    if saved_as != name:
        flash(reply["message"] if sent.build else f"Renamed from '{name}'.")
        reply["location"] = url_for(".page", name=saved_as)
    return reply


@routes.route("/studies/<name>/study.toml", methods=["GET", "POST"])
def download(name: str) -> ResponseReturnValue:
    """The saved file, or the page's own text with what is not saved yet."""
    saved = editing.design_of(store(), name).text
    text = request.form.get("text", saved).replace("\r\n", "\n")
    file = io.BytesIO(text.encode())
    return send_file(file, "application/toml", as_attachment=True, download_name=f"{name}.toml")


@routes.post("/studies/<name>/duplicate")
def duplicate(name: str) -> ResponseReturnValue:
    copy = editing.duplicate_study(store(), name)
    flash(f"This is a copy of '{name}', without its answers.")
    return _to_design(copy)


def _to_design(name: str) -> ResponseReturnValue:
    return redirect(url_for(".page", name=name), 303)


def _received() -> _Sent:
    """With the form's changes carried into its text."""
    try:
        sent = _Sent.model_validate_json(request.get_data())
    except ValidationError as error:
        raise StudyError("That could not be read. Look for a broken character in it.") from error
    text = study_text(sent.text.encode(), "The text")
    text = changed_text(text, sent.entries, sent.action, holdings_of(store()))
    return sent.model_copy(update={"text": study_text(text.encode(), "The text")})


def _form(design: editing.Design, text: str) -> str:
    form = form_of(parse_toml(text), holdings_of(store()))
    if design.built:
        form.lock(lambda key: key not in UNPINNED if design.answered else key == "name")
    return render_template("console/design_form.html", form=form)
