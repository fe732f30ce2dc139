"""Uploading audio, and seeing what it holds."""

from typing import Any

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from conversion.corpus import AUDIO_SUFFIXES
from evalapp.services.uploads import catalogue as uploads
from evalapp.services.uploads import rules
from evalapp.services.uploads import staging as upload_staging
from evalapp.services.uploads.grid import grid_of
from evalapp.web.console.context import store, workers

routes = Blueprint("uploads", __name__)
routes.add_app_template_filter(rules.in_units)


@routes.app_template_global()
def upload_terms() -> dict[str, Any]:
    return {
        "kept": sorted(rules.KEPT_SUFFIXES),
        "audio": sorted(AUDIO_SUFFIXES),
        "pieceBytes": rules.PIECE_BYTES,
        "listedAtOnce": upload_staging.LISTED_AT_ONCE,
        "mostBytes": rules.MOST_SENT_BYTES,
        "mostFiles": rules.MOST_FILES,
    }


@routes.get("/audio")
def index() -> str:
    upload_staging.sweep(store().uploads)
    return render_template("console/uploads.html", uploads=uploads.list_uploads(store()))


@routes.get("/audio/<upload>")
def page(upload: str) -> str:
    found = uploads.find_upload(store(), upload)
    return render_template(
        "console/upload.html",
        upload=found,
        grid=grid_of(found, request.args.get("page", 1, type=int)),
        used_by=uploads.studies_using(store(), upload),
    )


@routes.post("/audio/<upload>/delete")
def delete(upload: str) -> ResponseReturnValue:
    uploads.delete_upload(store(), upload)
    flash(f"'{upload}' is deleted.")
    return redirect(url_for(".index"), 303)


@routes.post("/incoming")
def begin() -> dict[str, str]:
    amount = request.json if isinstance(request.json, dict) else {}
    staging = upload_staging.begin(store().uploads, amount.get("files"), amount.get("bytes"))
    return {"url": url_for(".state", token=staging.folder.name)}


@routes.put("/incoming/<token>/listing/<int:number>")
def listing(token: str, number: int) -> dict[str, str]:
    _staging(token).take_listing(number, request.get_data())
    return {}


@routes.put("/incoming/<token>/pieces/<int:number>")
def piece(token: str, number: int) -> dict[str, str]:
    _staging(token).take_piece(number, request.get_data())
    return {}


@routes.post("/incoming/<token>")
def finish(token: str) -> dict[str, str]:
    _staging(token).finish(workers())
    return {}


@routes.get("/incoming/<token>")
def state(token: str) -> dict[str, Any]:
    now = _staging(token).state()
    return now | {"url": url_for(".page", upload=now["upload"])} if "upload" in now else now


@routes.delete("/incoming/<token>")
def cancel(token: str) -> dict[str, str]:
    _staging(token).cancel()
    return {}


def _staging(token: str) -> upload_staging.Staging:
    return upload_staging.find_staging(store().uploads, token)
