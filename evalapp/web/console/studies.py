"""The list of studies, and deleting one."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from evalapp.services.console.cards import study_card, summaries
from evalapp.services.deletion import delete_study, real_answer_count
from evalapp.web.console.context import store

routes = Blueprint("studies", __name__)


@routes.get("/")
def index() -> str:
    return render_template("console/studies.html", studies=summaries(store()))


@routes.get("/studies/<name>/delete")
def confirm(name: str, mistyped: bool = False) -> str:
    return render_template(
        "console/delete.html",
        study=study_card(store(), name),
        answers=real_answer_count(store(), name),
        mistyped=mistyped,
    )


@routes.post("/studies/<name>/delete")
def delete(name: str) -> ResponseReturnValue:
    if request.form.get("name", "").strip() != name:
        return confirm(name, mistyped=True), 422
    delete_study(store(), name)
    flash(f"'{name}' is deleted.")
    return redirect(url_for(".index"), 303)
