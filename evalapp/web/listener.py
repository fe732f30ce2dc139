"""The listener's page, and the API that it is a client of."""

from typing import Any, cast

from flask import Blueprint, Response, abort, current_app, render_template, request
from flask.sansio.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from evalapp.errors import TooOftenError
from evalapp.services.arrival import Arrival, Playback
from evalapp.services.itinerary import expected_minutes
from evalapp.services.listen import Listening, Place
from evalapp.services.studies import BuiltStudy
from evalapp.services.throttle import JoinThrottle
from evalapp.study.texts import PAGE_TEXTS, direction, paragraphs

routes = Blueprint("listener", __name__)

Reply = dict[str, Any]


@routes.record_once
def _add_throttle(state: BlueprintSetupState) -> None:
    state.app.extensions["joins"] = JoinThrottle()


@routes.errorhandler(TooOftenError)
def _too_often(error: TooOftenError) -> ResponseReturnValue:
    return {"error": error.code, "message": str(error)}, 429, {"Retry-After": "60"}


def listening() -> Listening:
    return cast(Listening, current_app.extensions["listening"])


def _step(place: Place) -> Reply:
    steps = f"{request.script_root}/api/listeners/{place.token}/steps"
    return {"step": place.view(lambda step_id, index: f"{steps}/{step_id}/audio/{index}")}


def _body() -> dict[str, Any]:
    # Requiring JSON's content type also keeps other sites' forms out.
    try:
        body = request.get_json()
    except RecursionError:
        body = None
    if not isinstance(body, dict):
        abort(400, "Send a JSON object.")
    return body


@routes.get("/s/<name>", strict_slashes=False)
def page(name: str) -> str:
    study, state = listening().study(name)
    return listener_page(study, shut=None if state == "open" else study.texts(state))


def listener_page(study: BuiltStudy, *, shut: str | None = None, preview: str | None = None) -> str:
    """`shut` says why nobody can join. `preview` is the token of a preview's listener."""
    return render_template(
        "listen.html",
        name=study.script.name,
        preview=preview,
        title=study.script.title,
        language=study.script.language,
        direction=direction(study.script.language),
        participant=study.script.recruiting.participant,
        withdrawal=study.script.offers_withdrawal,
        shut=shut,
        welcome=paragraphs(study.texts("welcome")),
        duration=study.texts("duration", minutes=expected_minutes(study)),
        texts={key: study.texts(key) for key in PAGE_TEXTS},
    )


@routes.post("/api/studies/<name>/listeners")
def join(name: str) -> tuple[Reply, int]:
    current_app.extensions["joins"].count(request.remote_addr or "")
    arrival = Arrival.model_validate(_body() | {"user_agent": request.user_agent.string})
    place = listening().join(name, arrival)
    return {"token": place.token} | _step(place), 201


@routes.get("/api/listeners/<token>")
def current_step(token: str) -> Reply:
    return _step(listening().place(token))


@routes.delete("/api/listeners/<token>")
def withdraw(token: str) -> Reply:
    return _step(listening().withdraw(token))


@routes.put("/api/listeners/<token>/steps/<step_id>")
def answer(token: str, step_id: str) -> Reply:
    body = _body()
    playback = Playback.model_validate(body)
    return _step(listening().answer(token, step_id, body.get("value"), playback))


@routes.get("/api/listeners/<token>/steps/<step_id>/audio/<int:index>")
def audio(token: str, step_id: str, index: int) -> Response:
    # Not `send_file`: a file's name, date or ETag would tell one sample from another.
    wav = listening().audio(token, step_id, index)
    response = Response(
        wav, mimetype="audio/wav", headers={"Cache-Control": "private, max-age=3600"}
    )
    response.make_conditional(request, accept_ranges=True, complete_length=len(wav))
    return response
