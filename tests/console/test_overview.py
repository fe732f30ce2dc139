import csv
import html
import io
import re
from collections import Counter

import pytest
import segno

from evalapp.services.console.links import is_loopback
from evalapp.services.console.monitor import Monitor
from evalapp.services.listen import Listening
from evalapp.services.responses import read_responses
from tests.console.drafting import save_draft
from tests.support import on_both_databases, toml_tests

STUDY = "/admin/studies/trial-run"


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())


def finish(listener):
    for _ in listener.trials():
        listener.answer()


def test_the_list_has_drafts_and_studies_that_commands_built(lab, console):
    assert "No studies yet" in console.get("/admin/").text
    save_draft(lab, "idea", tests=toml_tests("preference", "ccr"))
    lab.build(tests=toml_tests("mos\ntrials = 6"))
    finish(lab.listener())
    lab.listener().skip_to().answer()
    lab.run("simulate", "trial-run", "--listeners", 1)
    page = words(console.get("/admin/").text)
    assert "Draft Preference, CCR – –" in page
    assert "Open MOS 1 7" in page
    assert "Build the study" in console.get("/admin/studies/idea").text


def test_pause_close_and_open(lab, console):
    lab.tones().build()
    listener = lab.listener()
    for state, joining, answering in ("paused", 403, 200), ("closed", 403, 403), ("open", 201, 200):
        console.post(f"{STUDY}/state", state=state)
        assert console.get(STUDY).status_code == 200
        assert lab.client.post("/api/studies/trial-run/listeners", json={}).status_code == joining
        assert lab.client.get(f"/api/listeners/{listener.token}").status_code == answering
    assert console.post(f"{STUDY}/state", state="ready").status_code == 422
    assert console.get(f"{STUDY}/progress?state=paused").json == {"reload": True}


def test_the_link_and_its_code_follow_the_prefix_and_the_crowd_parameter(lab, console):
    lab.tones().build('[recruiting]\nparticipant = "PROLIFIC_PID"')
    prefixed = {"environ_overrides": {"SCRIPT_NAME": "/lab"}}
    cookie = console.client.get_cookie(
        lab.client.application.config["SESSION_COOKIE_NAME"], path="/admin"
    )
    console.client.set_cookie(cookie.key, cookie.value)
    page = console.get(STUDY, **prefixed).text
    link = "http://localhost/lab/s/trial-run?PROLIFIC_PID={{%PROLIFIC_PID%}}"
    assert f'value="{link}"' in page
    assert "works only on this computer" in page
    drawn = re.search(r'stroke="#000" d="[^"]+"', console.get(f"{STUDY}/qr.svg", **prefixed).text)
    assert drawn[0] in segno.make_qr(link, error="m").svg_inline()


@pytest.mark.parametrize("host", ["127.0.0.2:80", "[::1]:8000", "a.localhost", "0.0.0.0"])
def test_loopback_addresses_are_told_from_others(host):
    assert is_loopback(f"http://{host}/s/x")
    assert not is_loopback("http://localhost.example.org/s/x")
    assert not is_loopback("http://192.0.2.1/s/x")


def test_invitations_are_listed_and_safe_in_a_spreadsheet(lab, console):
    lab.tones().build("[recruiting]\ninvitation_only = true")
    console.post(f"{STUDY}/invitations", labels="=1+1\r\n\r\n <b>Zoë, B \n", count="1")
    for refused in {"count": "-1"}, {}, {"count": "100001"}, {"labels": "x" * 255}:
        console.post(f"{STUDY}/invitations", **refused)
    label, link = lab.run("invite", "trial-run").splitlines()[-1].split("\t")
    lab.listener(invitation=link.partition("=")[2])
    sheet = console.get(f"{STUDY}/invitations.csv").data.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(sheet)))
    used = [(row["label"], row["used"]) for row in rows]
    assert used == [("'=1+1", "0"), ("<b>Zoë, B", "0"), (label, "1")]
    assert rows[-1]["link"] == link.replace("127.0.0.1:8000", "localhost")
    page = console.get(STUDY).text
    assert "1 of 3 used" in page
    assert "<b>" not in page


@on_both_databases
def test_live_coverage_agrees_with_the_tables_of_responses(lab, console):
    tests = toml_tests(
        'mos\ntrials = 5\ngold = [{ audio = "plover", expect = [1] }]',
        "preference\ntrials = 2",
        'mushra\nreference = "kestrel"\ntrials = 1',
    )
    lab.tones().build("withdrawal = true\n[recruiting]\nquota = 9", tests)
    study, monitor = Listening(lab.store).study("trial-run")[0], Monitor(lab.store)
    leaver, *others = [lab.listener() for _ in range(4)]
    finish(leaver)
    monitor.look(study)
    leaver.call("DELETE", f"/api/listeners/{leaver.token}")
    for listener in others:
        listener.skip_to().answer()
        monitor.look(study)
    for listener in others[:2]:
        finish(listener)
        turnout, coverage = monitor.look(study)
    assert turnout == (3, 1, 0, 2, 0)
    mos, preference, mushra = (
        +Counter({(s.label, p.label): p.answers for s in each.strips for p in s.patches})
        for each in coverage
    )
    with lab.store.read() as connection:
        tables = read_responses(connection, study, "real").tests
    rated = tables["mos"].query("check == ''")
    assert mos == Counter(zip(rated.system, rated.sentence, strict=True))
    pairs = tables["preference"]
    labels = pairs.system_a + " vs " + pairs.system_b
    assert preference == Counter(zip(labels, pairs.sentence, strict=True))
    pages = tables["mushra"].query("system == 'plover'")
    assert mushra == Counter(("All systems", sentence) for sentence in pages.sentence)
    assert "2 of 9 finished" in console.get(f"{STUDY}/progress").json["html"]


def test_a_sinewave_tests_coverage_is_by_speaker(lab, console):
    lab.build(lab.voices(4, {"ann": 200, "bea": 212}), toml_tests('sinewave\nteach = "always"'), "")
    finish(lab.listener())
    page = words(console.get(STUDY).text)
    assert "ann s04: 1 1 1 bea s04: 1 1 1" in page
