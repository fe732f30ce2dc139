"""To be written."""

from flask import Blueprint, render_template

from evalapp.services.cards import study_card
from evalapp.web.console.context import store

routes = Blueprint("building", __name__)


@routes.post("/studies/<name>/build")
def start(name: str) -> str:
    return render_template("console/study.html", study=study_card(store(), name))
