"""The list of a study's listeners, each one's page, and exclusion by hand."""

from flask import Blueprint, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from evalapp.services import exclusion
from evalapp.services.console.listener_list import list_page
from evalapp.services.console.listener_record import listener_record
from evalapp.services.console.snapshots import TABLES
from evalapp.store.listeners import SIMULATED
from evalapp.web.console.context import built_card, store
from evalapp.web.console.figures import simulated, standing_of, watched_page

routes = Blueprint("listeners", __name__)


@routes.get("/studies/<name>/listeners")
def page(name: str) -> ResponseReturnValue:
    study, standing = built_card(name), standing_of(name, TABLES, simulated=simulated())
    rows = standing.snapshot.stages[TABLES]["listeners"] if standing.snapshot else []
    view = {key: request.args.get(key, "") for key in ("show", "search", "order")}
    shown = list_page(rows, number=request.args.get("page", 1, int), **view)
    return watched_page(
        "console/listeners.html", study, standing, simulated=simulated(), view=view, shown=shown
    )


@routes.get("/studies/<name>/listeners/<listener>")
def one(name: str, listener: str) -> ResponseReturnValue:
    study, record = built_card(name), listener_record(store(), name, listener)
    rehearsal = record.stored.kind == SIMULATED
    return watched_page(
        "console/listener.html",
        study,
        standing_of(name, TABLES, simulated=rehearsal),
        simulated=rehearsal,
        record=record,
        most_characters=exclusion.MOST_REASON_CHARACTERS,
    )


@routes.post("/studies/<name>/listeners/<listener>/exclude")
def exclude(name: str, listener: str) -> ResponseReturnValue:
    exclusion.exclude_listener(store(), name, listener, request.form.get("reason", ""))
    flash(f"{listener} is excluded from every test. Their answers are kept.")
    return redirect(url_for(".one", name=name, listener=listener), 303)


@routes.post("/studies/<name>/listeners/<listener>/undo")
def undo(name: str, listener: str) -> ResponseReturnValue:
    exclusion.undo_exclusion(store(), name, listener)
    flash(f"{listener} is no longer excluded by hand.")
    return redirect(url_for(".one", name=name, listener=listener), 303)
