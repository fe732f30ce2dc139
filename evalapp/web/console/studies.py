"""To be written."""

from flask import Blueprint, render_template

routes = Blueprint("studies", __name__)


@routes.get("/")
def index() -> str:
    return render_template("console/layout.html")
