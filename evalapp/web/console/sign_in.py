"""Signing in and out, and making the first account."""

import re

from flask import Blueprint, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from evalapp.errors import StorageError, StudyError, TooManyError
from evalapp.services import accounts
from evalapp.web.console.context import store

routes = Blueprint("sign_in", __name__)


@routes.route("/sign-in", methods=["GET", "POST"])
def page() -> ResponseReturnValue:
    key = request.args.get("key", "")
    kind = accounts.link_kind(store(), key) if key else None
    if kind == accounts.DEMO:
        return _admit(key)
    if g.account and request.method == "GET":
        return redirect(_destination())
    fault, status = "This link has been used or has expired." if key and not kind else "", 200
    if request.method == "POST":
        name, password = request.form.get("name", ""), request.form.get("password", "")
        try:
            if kind == accounts.SETUP:
                return _admit(accounts.set_up(store(), key, name, password))
            return _admit(accounts.sign_in(store(), name, password, request.remote_addr or ""))
        except StorageError:
            raise
        except StudyError as error:
            fault, status = str(error), 429 if isinstance(error, TooManyError) else 422
    return render_template(
        "console/sign_in.html",
        first=kind == accounts.SETUP,
        no_accounts=not accounts.account_names(store()),
        shortest=accounts.PASSWORD_LENGTHS[0],
        fault=fault,
    ), status


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    accounts.sign_out(store(), session["pass"])
    session.clear()
    return redirect(url_for(".page"), 303)


def _admit(key: str) -> ResponseReturnValue:
    session.clear()
    session["pass"], session.permanent = key, True
    return redirect(_destination(), 303)


def _destination() -> str:
    """Only ever a page of the console, so that a link cannot send its user elsewhere."""
    wanted = request.args.get("next", "")
    inside = re.fullmatch(r"/admin(/[\w-]+)*/?", wanted, re.ASCII)
    return request.script_root + wanted if inside else url_for("console.studies.index")
