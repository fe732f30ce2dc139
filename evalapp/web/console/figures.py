"""What the Results and Listeners pages share: figures that a worker makes while the page waits."""

from typing import Any

from flask import current_app, render_template, request, url_for
from flask.typing import ResponseReturnValue

from evalapp.services.console.cards import StudyCard
from evalapp.services.console.snapshots import Snapshots, Standing
from evalapp.web.console.context import store, workers


def simulated() -> bool:
    return request.args.get("simulated") == "1"


def standing_of(name: str, needs: str, *, simulated: bool) -> Standing:
    """Opening a page renews its figures. Watching it, or fetching an old file, does not."""
    snapshots: Snapshots = current_app.extensions.setdefault(
        "snapshots", Snapshots(store(), workers())
    )
    renew = not request.args.keys() & {"watching", "old"}
    return snapshots.standing(name, simulated=simulated, renew=renew, needs=needs)


def watched_page(
    template: str, study: StudyCard, standing: Standing, *, simulated: bool, **context: Any
) -> ResponseReturnValue:
    """Nothing, if the page that asks already shows this."""
    if request.args.get("watching") == standing.version:
        return "", 204

    def link(endpoint: str, **values: Any) -> str:
        values = {"simulated": 1 if simulated else None} | values
        return url_for(f"console.{endpoint}", name=study.name, **values)

    return render_template(
        template,
        study=study,
        standing=standing,
        stages=standing.snapshot.stages if standing.snapshot else {},
        simulated=simulated,
        link=link,
        **context,
    )
