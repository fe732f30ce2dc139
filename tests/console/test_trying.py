"""Preview and rehearsal."""

import os
import time
from concurrent.futures import Future

import pytest

from evalapp.errors import StudyError
from evalapp.services.arrival import Arrival, Playback
from evalapp.services.listen import Listening
from evalapp.services.simulate import simulate_listeners
from evalapp.store import builds, listeners, steps
from tests.support import SYSTEMS, Listener, toml_tests

STUDY = "/admin/studies/trial-run"
RULES = """[recruiting]
quota = 1
participant = "PID"
completion_url = "https://crowd.example/done"
"""


def stored(lab, kind):
    with lab.store.read() as connection:
        return listeners.of_build(connection, builds.current(connection, "trial-run").id, kind)


class Previewer(Listener):
    def __init__(self, console):
        self.client, self.received = console.client, []
        self.address = console.post(f"{STUDY}/preview").location
        self.token = self.address.rpartition("/")[2]
        self.step = self.call("GET", f"/api/listeners/{self.token}").json["step"]


def test_a_preview_is_outside_the_rules_and_leaves_no_trace_in_the_results(lab, console):
    lab.tones().build(RULES)
    lab.run("state", "trial-run", "closed")
    previewer = Previewer(console).skip_to("done")
    assert "redirect" not in previewer.step
    assert "https://crowd.example/done" in previewer.step["text"][-1]
    assert "Preview." in console.get(previewer.address).text
    assert lab.client.get(previewer.address).status_code == 302
    for options in [], ["--simulated"]:
        table = lab.export(*options)
        assert table("listeners").empty and table("mos/responses").empty

    lab.run("state", "trial-run", "open")
    lab.build(RULES, systems=SYSTEMS[:2])
    assert "This preview is over" in console.get(previewer.address).text
    Previewer(console)
    real = lab.listener(participant="p1", kind="preview").skip_to("done")
    assert "redirect" in real.step
    assert [row.slot for row in stored(lab, listeners.REAL)] == [0]
    assert Previewer(console).step["kind"] == "page"
    assert console.get(f"{STUDY}/preview/{real.token}").status_code == 404


def test_simulated_answers_are_stored_as_the_listeners_service_would(lab):
    top = lab.tones().voices().replace("[corpus]", 'consent = "?"\nheadphones = "both"\n[corpus]')
    lab.build(top, toml_tests("mos", "ccr", "sinewave"))
    simulate_listeners(lab.store, "trial-run", 2)
    listening = Listening(lab.store)

    def record(row):
        with lab.store.read() as connection:
            plan = steps.between(connection, row.id, 0, 9999)
            answers = steps.answers_between(connection, row.id, 0, 9999)
        given = [(each.value, each.response_ms, each.plays) for each in answers]
        return given, plan, row.slot, row.position, row.last_position, row.outcome

    for simulated in map(record, stored(lab, listeners.SIMULATED)):
        place = listening.join("trial-run", Arrival())
        for value, response_ms, plays in simulated[0]:
            playback = Playback(response_ms=response_ms, plays=plays)
            place = listening.answer(place.token, place.step_id, value, playback)
        assert record(stored(lab, listeners.REAL)[-1]) == simulated


def test_simulations_share_the_slots_and_stop_at_a_rebuild(lab):
    lab.tones().build()

    def another(_, done, __):
        if len(stored(lab, listeners.SIMULATED)) == 1:
            simulate_listeners(lab.store, "trial-run", 2)

    simulate_listeners(lab.store, "trial-run", 3, progress=another)
    assert [row.slot for row in stored(lab, listeners.SIMULATED)] == [0, 1, 2, 3, 4]
    with pytest.raises(StudyError, match="rebuilt during"):
        simulate_listeners(
            lab.store, "trial-run", 2, progress=lambda *_: lab.build(systems=SYSTEMS[:2])
        )


def test_a_rehearsal_runs_in_a_worker_and_leads_to_the_simulated_results(lab, console):
    lab.tones().build()
    for count in "0", "1001", "2.5", "":
        assert "from 1 to 1,000" in console.post(f"{STUDY}/rehearse", listeners=count).text
    address = console.post(f"{STUDY}/rehearse", listeners="7").location
    while "reload" not in console.send(address, "GET").json:
        time.sleep(0.05)
    assert console.get(address).location == f"{STUDY}/results?simulated=1"
    assert [row.outcome for row in stored(lab, listeners.SIMULATED)] == ["finished"] * 7
    assert not stored(lab, listeners.REAL)


def test_one_rehearsal_runs_at_a_time_and_a_lost_one_can_be_run_again(lab, console, monkeypatch):
    lab.tones().build()
    jobs = []
    workers = console.client.application.extensions["workers"]
    monkeypatch.setattr(workers, "submit", lambda *_, lane: jobs.append(Future()) or jobs[-1])
    for _ in range(2):
        address = console.post(f"{STUDY}/rehearse").location
    assert len(jobs) == 1
    assert "0 of 20 simulated listeners" in console.get(address).text
    jobs[0].set_exception(StudyError("The disk is full."))
    assert "The disk is full." in console.get(address).text

    console.post(f"{STUDY}/rehearse")
    os.utime(lab.data / "cache/console/trial-run/rehearsal.json", (0, 0))
    assert "The rehearsal stopped" in console.get(address).text
    console.post(f"{STUDY}/rehearse")
    assert len(jobs) == 3
