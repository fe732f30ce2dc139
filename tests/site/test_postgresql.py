"""One site on PostgreSQL, whose other tests are marked `on_both_databases`."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from urllib.request import Request, urlopen

import psycopg
import pytest

from evalapp.store.databases import URL_VARIABLE
from tests.support import VOICES, Lab, toml_tests

TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.+]+")


@pytest.fixture
def url(postgres, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, url := postgres())
    return url


def call(method, address, body):
    headers = {"Content-Type": "application/json"}
    with urlopen(Request(address, json.dumps(body).encode(), headers, method=method)) as reply:
        return json.load(reply)


def test_the_same_answers_give_the_same_export_as_sqlite(tmp_path, url, monkeypatch):
    def export(name):
        lab = Lab(tmp_path / name)
        tests = toml_tests(*(f"{kind}\ntrials = 3" for kind in ("mos", "ccr", "abx", "mushra")))
        lab.tones(4, VOICES).build("comment = true", tests, VOICES)
        for number in range(4):
            listener, count = lab.listener(), number
            while listener.step["kind"] != "comment":
                choices, count = listener.step["choices"], count * 7 + 1
                value = choices[count % 11 % len(choices)]["value"] if choices else ...
                listener.answer(value, response_ms=900 + number, plays=[1])
            listener.answer({"comment": "Ünï\0code 😀 =1+1"})
        lab.run("export", "trial-run", "--out", out := lab.folder / "out")
        lab.close()
        files = (file for file in out.rglob("*") if file.suffix in {".csv", ".tex", ".html"})
        return {f.relative_to(out): TIME.sub("", f.read_text("utf-8")) for f in files}

    on_postgresql = export("first")
    monkeypatch.delenv(URL_VARIABLE)
    assert len(on_postgresql) > 15
    assert export("second") == on_postgresql


def test_two_server_processes_keep_the_design_balanced(lab, url):
    lab.tones().build(tests=toml_tests("mos\ntrials = 3"))
    other = Lab(lab.folder)
    sites = [lab.serve(), other.serve()]

    def listen(number):
        turns = cycle(sites[:: 1 if number % 2 else -1])
        joined = call("POST", f"{next(turns)}/api/studies/trial-run/listeners", {})
        step = joined["step"]
        while step["kind"] != "done":
            path = f"/api/listeners/{joined['token']}/steps/{step['id']}"
            body = {"value": 3 if step["choices"] else None}
            # Each answer is sent to both at once, as a retry through a balancer might be.
            replies = pool.map(lambda site, p=path, b=body: call("PUT", site + p, b), sites)
            step = list(replies)[number % 2]["step"]

    try:
        with ThreadPoolExecutor(80) as pool:
            list(pool.map(listen, range(24)))
    finally:
        other.close()
    read = lab.export()
    assert sorted(read("listeners")["slot"]) == list(range(24))
    assert read("mos/responses").groupby(["system", "sentence"]).size().tolist() == [6] * 12


def test_a_lost_connection_acknowledges_nothing_and_the_retry_is_stored(lab, url):
    lab.tones().build()
    listener = lab.listener().skip_to("trial")
    with psycopg.connect(url) as admin:
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    assert listener.put(4).status_code == 503
    listener.answer(4)
    assert lab.export()("mos/responses")["score"].tolist() == [4]
