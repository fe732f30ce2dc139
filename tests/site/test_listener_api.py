import os
import re
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import event

from evalapp.resources import bundled
from evalapp.store.databases import DATABASE_FILE, URL_VARIABLE
from tests.support import SYSTEMS, identify, on_both_databases

TWELVE = '[[tests]]\ntype = "mos"\ntrials = 12'

pytestmark = on_both_databases


@pytest.fixture
def built(lab):
    lab.tones().build()
    return lab


def test_interleaved_listeners_are_balanced_and_blind(lab):
    lab.tones(30).build(tests=TWELVE)
    listeners = [lab.listener().skip_to("trial") for _ in range(15)]
    heard = [[] for _ in listeners]
    urls = []
    for _ in range(12):
        for listener, samples in zip(listeners, heard, strict=True):
            samples.append(identify(listener.hear()))
            urls.append(listener.step["audio"][0]["url"])
            listener.answer()
    assert {listener.step["kind"] for listener in listeners} == {"done"}
    overall = Counter(sample for samples in heard for sample in samples)
    assert (len(overall), set(overall.values())) == (90, {2})
    for samples in heard:
        assert Counter(system for system, _ in samples) == dict.fromkeys(SYSTEMS, 4)
        assert len({sentence for _, sentence in samples}) == 12
    assert len({tuple(system for system, _ in samples) for samples in heard}) == 15
    assert len(set(urls)) == len(urls)

    replies = [lab.client.get("/s/trial-run"), *(r for each in listeners for r in each.received)]
    digests = "|".join(path.stem[:16] for path in (lab.data / "audio").rglob("*.wav"))
    secret = re.compile("|".join([*SYSTEMS, r"\bs\d\d\b", r"\.wav", digests]))
    for reply in replies:
        assert not secret.search(
            f"{reply.headers}{reply.text if reply.mimetype != 'audio/wav' else ''}"
        )
        assert not {"ETag", "Last-Modified", "Content-Disposition"} & set(reply.headers.keys())


def test_an_answer_is_stored_once(built):
    listener = built.listener().skip_to("trial")
    first, again = listener.put(4), listener.put(4)
    assert (first.status_code, again.status_code, again.json) == (200, 200, first.json)
    assert listener.put(5).status_code == 409
    assert built.client.get(f"/api/listeners/{listener.token}").json == first.json
    assert built.export()("mos/responses")["score"].tolist() == [4]


@pytest.mark.parametrize("value", [99, 0, 2.5, "3", True, None, [3], {"a": 1}, float("nan")])
def test_a_value_off_the_scale_is_refused(built, value):
    assert built.listener().skip_to("trial").put(value).status_code == 422
    assert built.export()("mos/responses").empty


def test_only_one_s_own_step_can_be_answered_and_only_in_turn(built):
    listener, other = (built.listener().skip_to("trial") for _ in range(2))
    upcoming = listener.step["preload"][0].split("/")[-3]
    assert listener.put(3, other.step).status_code == 404
    assert listener.put(3, {"id": upcoming}).status_code == 409
    assert built.client.get("/api/listeners/nobody").status_code == 404
    assert built.export()("mos/responses").empty
    assert listener.skip_to("done").put(None).status_code == 422


def test_faulty_playback_details_do_not_cost_the_answer(built):
    listener = built.listener().skip_to("trial")
    listener.answer(2, response_ms=12.4, plays=[2])
    listener.answer(3, response_ms=1e400, plays="many")
    responses = built.export()("mos/responses").astype(object).fillna(-1)
    assert responses[["score", "response_ms", "plays"]].values.tolist() == [
        [2, 12, "2"],
        [3, -1, -1],
    ]


def test_a_database_that_cannot_be_written_acknowledges_nothing(built, database):
    listener = built.listener().skip_to("trial")

    def read_only(connection, *_):
        if database == "sqlite":
            connection.execute("PRAGMA query_only = ON")
        else:
            connection.execute("SET TRANSACTION READ ONLY")

    event.listen(built.store._database.engine, "checkout", read_only)
    assert listener.put(4).status_code == 503
    event.remove(built.store._database.engine, "checkout", read_only)
    built.store.close()
    listener.answer(4)
    assert built.export()("mos/responses")["score"].tolist() == [4]


def test_fifty_joining_at_once_get_distinct_slots(built):
    assert built.client
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(lambda _: built.listener().answer(), range(50)))
    assert sorted(built.export()("listeners")["slot"]) == list(range(50))


def test_an_abandoned_slot_is_handed_out_again(lab):
    lab.tones().build("abandoned_after_minutes = 0.0001")
    lab.listener().skip_to("done")
    leaver = lab.listener().skip_to("trial")
    time.sleep(0.02)
    lab.listener().skip_to("done")
    leaver.answer()
    time.sleep(0.02)
    lab.listener().answer()
    assert lab.export()("listeners")["slot"].tolist() == [0, 1, 1, 2]


def test_audio_can_be_fetched_in_ranges(built):
    listener = built.listener().skip_to("trial")
    reply = built.client.get(listener.step["audio"][0]["url"], headers={"Range": "bytes=4-9"})
    assert (reply.status_code, reply.data) == (206, listener.hear()[4:10])


def test_the_study_s_words_are_shown_as_text(lab):
    tests = '[[tests]]\ntype = "mos"\nquestion = "Wie gut?"\nlabels = ["a", "b", "c", "d", "e"]'
    lab.tones().build('title = "<script>x</script>"\n[texts]\nstart = "</script>"', tests)
    page = lab.client.get("/s/trial-run").text
    assert "&lt;script&gt;x" in page
    assert page.count("</script>") == page.count("<script ")
    step = lab.listener().skip_to("trial").step
    assert (step["question"], step["choices"][4]) == ("Wie gut?", {"value": 5, "label": "e"})


def test_the_front_page_lists_no_study(built):
    front = built.client.get("/")
    assert (front.status_code, "trial-run" in front.text) == (200, False)
    assert built.client.get("/s/other").status_code == 404


def test_the_page_preloads_every_module():
    page = (bundled("templates") / "listen.html").read_text()
    modules = [path.stem for path in (bundled("static") / "listen").iterdir()]
    assert [module for module in modules if f'"{module}"' not in page] == ["main"]


def imported_by(code):
    report = f"{code}\nimport sys\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", report], text=True).split())


def test_serving_and_help_import_nothing_numerical(built):
    serving = f"""
from pathlib import Path
from evalapp.store.engine import Store
from evalapp.web.app import create_app
client = create_app(Store(Path({str(built.data)!r}))).test_client()
assert client.get("/s/trial-run").status_code == 200
joined = client.post("/api/studies/trial-run/listeners", json={{}}).json
path = f"/api/listeners/{{joined['token']}}/steps/{{joined['step']['id']}}"
step = client.put(path, json={{}}).json["step"]
assert client.get(step["preload"][0]).status_code == 200
"""
    assert not {"numpy", "scipy", "pandas"} & imported_by(serving)
    helping = "from evalapp.cli import main\nmain(['--help'], standalone_mode=False)"
    assert not {"numpy", "flask", "sqlalchemy", "pydantic"} & imported_by(helping)


def test_an_acknowledged_answer_is_in_the_database(built):
    built.listener().skip_to("trial").answer(5)
    url, file = os.environ.get(URL_VARIABLE), built.data / DATABASE_FILE
    with closing(psycopg.connect(url) if url else sqlite3.connect(file)) as outsider:
        values = outsider.execute("SELECT value FROM answers ORDER BY position").fetchall()
    assert file.exists() != bool(url)
    assert int(values[-1][0]) == 5


def test_the_first_trial_of_a_large_study_costs_no_more_than_a_small_one_s(lab):
    costs = []
    lab.tones(170)
    for name, trials in {"small": 3, "large": 500}.items():
        lab.build(tests=f'[[tests]]\ntype = "mos"\ntrials = {trials}', name=name)
        lab.client.get(f"/s/{name}")
        statements = []

        def count(*_, statements=statements):
            statements.append(1)

        event.listen(lab.store._database.engine, "before_cursor_execute", count)
        listener = lab.listener(name).skip_to("trial")
        listener.hear()
        costs.append((len(statements), sum(len(reply.data) for reply in listener.received)))
    assert costs[1] == pytest.approx(costs[0], rel=0.01)
