"""To be written."""

from flask import Blueprint, render_template

from evalapp.services.cards import study_card
from evalapp.web.console.context import store

routes = Blueprint("editor", __name__)


@routes.get("/new")
def new() -> str:
    return render_template("console/layout.html")


@routes.get("/studies/<name>/design")
def page(name: str) -> str:
    return render_template("console/study.html", study=study_card(store(), name))


@routes.post("/studies/<name>/duplicate")
def duplicate(name: str) -> str:
    return render_template("console/study.html", study=study_card(store(), name))
