"""Starting, following and cancelling a study's build."""

from flask import Blueprint, redirect, url_for
from flask.typing import ResponseReturnValue

from evalapp.errors import NoSuchError
from evalapp.services.console.build_jobs import cancel_build, start_build
from evalapp.services.console.cards import study_card
from evalapp.web.console.context import store
from evalapp.web.console.running import overview_part

routes = Blueprint("building", __name__)


@routes.post("/studies/<name>/build")
def start(name: str) -> ResponseReturnValue:
    start_build(store(), name)
    return redirect(url_for("console.running.page", name=name), 303)


@routes.get("/studies/<name>/build")
def progress(name: str) -> dict[str, object]:
    try:
        study = study_card(store(), name)
    except NoSuchError:
        return {"reload": True}
    return overview_part("build", study.job) if study.status == "building" else {"reload": True}


@routes.post("/studies/<name>/build/cancel")
def cancel(name: str) -> ResponseReturnValue:
    cancel_build(store(), study_card(store(), name).name)
    return redirect(url_for("console.running.page", name=name), 303)
