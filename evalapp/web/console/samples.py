"""Checking a study before it opens: its samples, a preview and a rehearsal."""

from pathlib import Path

from flask import Blueprint, Response, flash, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from evalapp.errors import NoSuchError
from evalapp.services.console.pictures import LEVELS_DBFS, drawn_contour, picture_file
from evalapp.services.console.preview import previewed_study, start_preview
from evalapp.services.console.rehearsal import (
    DEFAULT_LISTENERS,
    MOST_LISTENERS,
    latest_rehearsal,
    start_rehearsal,
)
from evalapp.services.console.sample_browser import ALL_SPEAKERS, sample_file, view_item
from evalapp.web.console.context import built_card, store, wants_json, workers
from evalapp.web.listener import listener_page, listening

routes = Blueprint("samples", __name__)


@routes.get("/studies/<name>/samples")
def page(name: str) -> str:
    return render_template(
        "console/samples.html",
        study=built_card(name),
        view=view_item(store(), name, request.args.get("pair"), request.args.get("sentence")),
        rehearsal=latest_rehearsal(store(), name),
        all_speakers=ALL_SPEAKERS,
        levels=LEVELS_DBFS,
        default_listeners=DEFAULT_LISTENERS,
        most_listeners=MOST_LISTENERS,
    )


@routes.get("/studies/<name>/samples/<digest>/audio")
def audio(name: str, digest: str) -> Response:
    return _unchanging(sample_file(store(), name, digest), "audio/wav")


@routes.get("/studies/<name>/samples/<digest>/contour")
def contour(name: str, digest: str) -> ResponseReturnValue:
    path = drawn_contour(store(), workers(), name, digest)
    # Asked for on every visit, so that a spectrogram that has left the cache is drawn again.
    return send_file(path, "application/json") if path else ({}, 202)


@routes.get("/studies/<name>/samples/<digest>/spectrogram")
def spectrogram(name: str, digest: str) -> Response:
    if not drawn_contour(store(), workers(), name, digest):
        raise NoSuchError("This picture is still being drawn. Try again in a moment.")
    return _unchanging(picture_file(store(), name, digest, ".png"), "image/png")


@routes.post("/studies/<name>/preview")
def preview(name: str) -> ResponseReturnValue:
    token = start_preview(listening(), built_card(name).name)
    return redirect(url_for(".previewing", name=name, token=token), 303)


@routes.get("/studies/<name>/preview/<token>")
def previewing(name: str, token: str) -> str:
    return listener_page(previewed_study(listening(), name, token), preview=token)


@routes.post("/studies/<name>/rehearse")
def rehearse(name: str) -> ResponseReturnValue:
    asked = "listeners" in request.form
    count = request.form.get("listeners", type=int) if asked else DEFAULT_LISTENERS
    if not start_rehearsal(store(), workers(), built_card(name).name, count):
        flash("A rehearsal was already under way, so no other was started.", "warning")
    return redirect(url_for(".rehearsal", name=name), 303)


@routes.get("/studies/<name>/rehearsal")
def rehearsal(name: str) -> ResponseReturnValue:
    study, latest = built_card(name), latest_rehearsal(store(), name)
    if wants_json():
        if latest and latest.running:
            return {"html": render_template("console/rehearsal_progress.html", rehearsal=latest)}
        return {"reload": True}
    if latest is None:
        return redirect(url_for(".page", name=name))
    if latest.running or latest.failure:
        return render_template("console/rehearsal.html", study=study, rehearsal=latest)
    return redirect(url_for("console.results.page", name=name, simulated=1))


def _unchanging(path: Path, mimetype: str) -> Response:
    response = send_file(path, mimetype)
    response.headers["Cache-Control"] = "private, max-age=86400"
    return response
