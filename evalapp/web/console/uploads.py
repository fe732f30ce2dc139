"""To be written."""

from flask import Blueprint, render_template

routes = Blueprint("uploads", __name__)


@routes.get("/audio")
def index() -> str:
    return render_template("console/layout.html")
