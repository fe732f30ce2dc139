import re

import pytest

from tests.support import on_both_databases, toml_tests

pytestmark = on_both_databases


CROWD = """consent = "May we?"
questions = [{ name = "town", text = "Where do you live?" }]
[recruiting]
participant = "PROLIFIC_PID"
completion_code = "WELLDONE"
completion_url = "https://crowd.example/done?id={participant}"
"""


def turned_away(lab, **body):
    reply = lab.client.post("/api/studies/trial-run/listeners", json=body)
    assert reply.status_code == 403
    return reply.json["message"]


def crowd_listener(lab, participant="p@1"):
    listener = lab.listener(participant=participant).skip_to("questions")
    asked = listener.step
    listener.answer({"town": "Tampere"})
    return listener.skip_to("trial"), asked


def test_only_a_finished_listener_gets_the_code(lab):
    lab.tones().build(CROWD)
    listener, _ = crowd_listener(lab)
    listener.skip_to("done")
    assert listener.step["redirect"]["url"] == "https://crowd.example/done?id=p%401"
    replies = [lab.client.get("/s/trial-run"), *listener.received]
    knows = [bool(re.search("WELLDONE|crowd.example", reply.text)) for reply in replies]
    assert knows == [False] * (len(replies) - 1) + [True]


def test_the_same_crowd_id_is_one_listener_and_opens_nothing_earlier(lab):
    lab.tones().build(CROWD)
    first, asked = crowd_listener(lab)
    first.answer(4)
    second = lab.listener(participant="p@1")
    assert second.step["count"] == first.step["count"] == "2 of 12"
    old = {"id": f"{second.token[:8]}-{asked['id'].split('-')[1]}"}
    guesses = [second.put({"town": town}, old) for town in ("Tampere", "Oulu")]
    assert [(r.status_code, r.text) for r in guesses] == [(409, guesses[1].text)] * 2
    assert second.call("DELETE", f"/api/listeners/{second.token}").status_code == 409
    second.skip_to("done")
    assert not any("Tampere" in reply.text for reply in second.received)
    roll = lab.export()("listeners")
    assert roll[["participant", "answers"]].values.tolist() == [["p@1", 12]]


@pytest.mark.parametrize("participant", [None, "", "{{%PROLIFIC_PID%}}", 5])
def test_a_link_without_an_id_is_explained(lab, participant):
    lab.tones().build(CROWD)
    assert "participant ID" in turned_away(lab, participant=participant)


def test_invitations_admit_one_listener_each_and_outlive_a_rebuild(lab):
    top = "[recruiting]\ninvitation_only = true"
    lab.tones().build(top)
    printed = lab.run("invite", "trial-run", "colleague", "--count", 2)
    codes = dict(re.findall(r"(\S+)\t.*invitation=(\w+)", printed))
    assert list(codes) == ["colleague", "guest-1", "guest-2"]
    assert lab.run("invite", "trial-run") == printed
    lab.build(top, toml_tests("mos\ntrials = 3"))
    assert "invitation" in turned_away(lab)
    assert "invitation" in turned_away(lab, invitation="guess")
    lab.listener(invitation=codes["colleague"]).skip_to("trial").answer()
    assert lab.listener(invitation=codes["colleague"]).step["count"] == "2 of 3"
    assert lab.export()("listeners")["participant"].tolist() == ["colleague"]


def test_the_quota_can_be_raised_during_a_study(lab):
    lab.tones().build("[recruiting]\nquota = 2")
    lab.listener().skip_to("done")
    lab.listener().answer()
    assert "all the listeners" in turned_away(lab)
    lab.build("[recruiting]\nquota = 3")
    lab.listener()
    assert len(lab.export()("listeners")) == 3


def test_a_pause_stops_newcomers_and_closing_stops_everyone(lab):
    lab.tones().build()
    finished, busy = lab.listener().skip_to("done"), lab.listener().skip_to("trial")
    lab.run("state", "trial-run", "paused")
    assert "paused" in turned_away(lab)
    busy.answer()
    lab.run("state", "trial-run", "closed")
    lab.build('title = "Still closed"')
    assert "closed" in turned_away(lab)
    assert busy.put(3).status_code == 403
    assert finished.call("GET", f"/api/listeners/{finished.token}").status_code == 200
    lab.build('[recruiting]\nstate = "open"')
    busy.answer()
    assert "is open" in lab.run("state", "trial-run")
