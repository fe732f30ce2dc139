"""To be written."""

from flask import Blueprint, render_template

from evalapp.services.cards import study_card
from evalapp.web.console.context import store

routes = Blueprint("samples", __name__)


@routes.get("/studies/<name>/samples")
def page(name: str) -> str:
    return render_template("console/study.html", study=study_card(store(), name))


@routes.post("/studies/<name>/preview")
def preview(name: str) -> str:
    return render_template("console/study.html", study=study_card(store(), name))


@routes.post("/studies/<name>/rehearse")
def rehearse(name: str) -> str:
    return render_template("console/study.html", study=study_card(store(), name))
