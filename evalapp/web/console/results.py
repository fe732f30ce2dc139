"""A study's results, their plots, and the export's files."""

from pathlib import Path

from flask import Blueprint, abort, flash, redirect, request, send_from_directory, url_for
from flask.typing import ResponseReturnValue
from flask.wrappers import Response

from evalapp.errors import NoSuchError
from evalapp.services.console.snapshots import ARCHIVE, FILES, PLOTS, TABLES, showable_folder
from evalapp.web.console.context import built_card, store
from evalapp.web.console.figures import simulated, standing_of, watched_page

routes = Blueprint("results", __name__)


@routes.get("/studies/<name>/results")
def page(name: str) -> ResponseReturnValue:
    study, standing = built_card(name), standing_of(name, PLOTS, simulated=simulated())
    return watched_page("console/results.html", study, standing, simulated=simulated())


@routes.get("/studies/<name>/results/plots/<stamp>/<file>")
def plot(name: str, stamp: str, file: str) -> ResponseReturnValue:
    built_card(name)
    folder = showable_folder(store(), name, stamp, simulated=simulated()) or abort(404)
    return _unkept(send_from_directory(folder / PLOTS, file))


@routes.get("/studies/<name>/results/files/<path:file>")
def download(name: str, file: str) -> ResponseReturnValue:
    """An out-of-date file must be asked for as such, and then its name says so."""
    built_card(name)
    snapshot = standing_of(name, FILES, simulated=simulated()).snapshot
    if not (snapshot and FILES in snapshot.stages and (snapshot.current or "old" in request.args)):
        flash("The files were not up to date, so nothing was downloaded. Try again.", "warning")
        return redirect(url_for(".page", name=name, simulated=1 if simulated() else None), 303)
    if file != ARCHIVE and file not in snapshot.stages[FILES]:
        raise NoSuchError(f"The export has no file '{file}'.")
    words = [name, *["simulated"] * simulated(), *Path(file).with_suffix("").parts]
    if not snapshot.current:
        words.append(f"as-of-{snapshot.stages[TABLES]['time'][:19].replace(':', '')}Z")
    folder = snapshot.folder if file == ARCHIVE else snapshot.folder / FILES
    saved_as = "-".join(words) + Path(file).suffix
    return _unkept(send_from_directory(folder, file, as_attachment=True, download_name=saved_as))


def _unkept(response: Response) -> Response:
    """A browser's cache would outlive a withdrawal."""
    response.headers["Cache-Control"] = "no-store"
    return response
