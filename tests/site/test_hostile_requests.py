"""Joining without end, and requests that no page would send."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evalapp.protocols import PROTOCOLS
from evalapp.services import throttle
from evalapp.services.itinerary import plan_steps
from evalapp.services.studies import load_study
from tests.support import VOICES, on_both_databases, toml_tests

JOIN = "/api/studies/trial-run/listeners"
EVERYTHING = """comment = true
order = "counterbalanced"
questions = [
  { name = "age", text = "Age?", range = [0, 120], when = "after" },
  { name = "hobby", text = "Hobby?", choices = ["a", "b"], multiple = true, when = "after" },
]"""
KEYS = st.sampled_from(["value", "plays", "faults", "response_ms", "age", "hobby", "comment"])
TEXT = st.text(st.characters() | st.sampled_from("\0\ud800"), max_size=6)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT | st.sampled_from([3, "A", "a"]),
    lambda own: st.lists(own, max_size=3) | st.dictionaries(KEYS | TEXT, own, max_size=3),
    max_leaves=6,
)


@on_both_databases
def test_joining_again_and_again_uses_neither_the_quota_nor_the_design(lab):
    lab.tones().build("[recruiting]\nquota = 4", toml_tests("mos\ntrials = 3"))
    idle = []
    for _ in range(4):
        idle += [lab.listener() for _ in range(7)]
        assert idle[-1].put("refused").status_code == 422
        lab.listener().skip_to("done")
    read = lab.export()
    assert read("mos/responses").groupby(["system", "sentence"]).size().tolist() == [1] * 12
    assert read("listeners")["slot"].dropna().tolist() == [0, 1, 2, 3]
    assert "4 listeners took part" in lab.run("results", "trial-run")
    late = [idle[0].put(None), idle[0].call("GET", f"/api/listeners/{idle[0].token}")]
    for reply in [*late, lab.client.post(JOIN, json={})]:
        assert (reply.status_code, "all the listeners" in reply.text) == (403, True)


@pytest.mark.parametrize("top", ["", 'order = "counterbalanced"', 'headphones = "huggins"'])
def test_the_first_step_is_the_same_in_every_slot(lab, top):
    kinds = [kind for kind in PROTOCOLS if kind != "sinewave"]
    lab.tones(4, VOICES).build(top, toml_tests(*kinds), VOICES)
    with lab.store.read() as connection:
        study = load_study(connection, "trial-run")
    assert all(plan_steps(study, slot)[0] == plan_steps(study, 0)[0] for slot in range(1, 16))


def test_one_address_is_slowed_only_past_a_crowd_s_rate(lab, monkeypatch):
    assert throttle.MOST_JOINS_A_MINUTE >= 2000
    monkeypatch.setattr(throttle, "MOST_JOINS_A_MINUTE", 3)
    lab.tones().build()
    replies = [lab.client.post(JOIN, json={}) for _ in range(4)]
    assert [reply.status_code for reply in replies] == [201, 201, 201, 429]
    assert replies[-1].headers["Retry-After"] == "60"
    elsewhere = {"REMOTE_ADDR": "192.0.2.7"}
    assert lab.client.post(JOIN, json={}, environ_base=elsewhere).status_code == 201
    lab.client.application.extensions["joins"]._ends_at = 0
    assert lab.client.post(JOIN, json={}).status_code == 201


@on_both_databases
def test_no_request_breaks_the_server_or_the_export(lab):
    tests = toml_tests(*(f"{kind}\ntrials = 1\npractice = 0" for kind in ("mos", "abx", "mushra")))
    lab.tones(4, VOICES).build(EVERYTHING, tests, VOICES)
    listeners = [lab.listener()]

    def send(method, path, body):
        reply = lab.client.open(path, method=method, data=body, content_type="application/json")
        assert reply.status_code < 500, reply.text
        return reply

    @settings(max_examples=150, suppress_health_check=list(HealthCheck))
    @given(JSON, st.dictionaries(KEYS, JSON, max_size=2), st.text(max_size=4))
    def fuzz(value, details, word):
        if listeners[-1].step["kind"] == "done":
            listeners.append(lab.listener())
        listener, escaped = listeners[-1], "".join(f"%{byte:02X}" for byte in word.encode())
        own = f"/api/listeners/{listener.token}/steps"
        send("POST", JOIN, json.dumps(dict.fromkeys(["participant", "invitation", "touch"], value)))
        send("POST", f"/api/studies/{escaped}/listeners", "{}")
        send("GET", f"/api/listeners/{escaped}", "")
        send("GET", f"{own}/{listener.step['id']}/audio/{len(word) ** 40}", "")
        send("PUT", f"{own}/{listener.token[:8]}-{escaped}", json.dumps(value))
        reply = send("PUT", f"{own}/{listener.step['id']}", json.dumps(details | {"value": value}))
        if reply.status_code == 200:
            listener.step = reply.json["step"]
        elif len(word) > 1:
            asked = listener.step["kind"] == "questions"
            listener.answer({"age": 30, "hobby": ["a"]} if asked else ...)

    fuzz()
    for body in "[" * 100_000, '{"value":' * 20_000, "9" * 10_000, b"\xff\xfe{", "x" * 300_000:
        assert send("POST", JOIN, body).status_code in {400, 413}
    assert send("GET", "/s/%00", "").status_code == 404
    assert len(listeners) > 2
    assert lab.export(report=True)("mos/responses")["score"].isin(range(1, 6)).all()


def test_a_fault_is_logged_without_the_listener_s_token(lab, monkeypatch, caplog):
    lab.tones().build()
    listener = lab.listener()
    monkeypatch.setattr("evalapp.services.listen.accepted", None)
    assert listener.put(None).status_code == 500
    assert ("TypeError" in caplog.text, listener.token in caplog.text) == (True, False)
