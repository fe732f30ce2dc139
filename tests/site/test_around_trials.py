"""Consent, questions, hearing checks, breaks and withdrawal."""

import io
import re

import numpy as np
import pytest
import soundfile

from evalapp.store.tables import Base
from tests.support import on_both_databases, toml_tests

pytestmark = on_both_databases


CODES = '[recruiting]\ncompletion_code = "WELLDONE"\nscreened_out_code = "SORRY"'
QUESTIONS = """questions = [
  { name = "age", text = "Age?", range = [0, 120], accept = [18, 120] },
  { name = "tongues", text = "Languages?", choices = ["en", "fi"], multiple = true, when = "ccr" },
  { name = "tired", text = "Tired?", choices = ["yes", "no"], required = false, when = "after" },
]"""


def stored_bytes(lab):
    if not lab.store.is_sqlite:  # whose files are the server's own
        with lab.store.read() as connection:
            rows = [connection.execute(t.select()).all() for t in Base.metadata.sorted_tables]
        return repr([list(map(tuple, table)) for table in rows]).encode()
    return b"".join(path.read_bytes() for path in lab.data.glob("evalapp.sqlite3*"))


def test_questions_breaks_and_the_comment_come_in_their_places(lab):
    tests = toml_tests("ccr\ntrials = 4\npractice = 0", "mos\ntrials = 2\npractice = 0")
    lab.tones().build(f'consent = "May we?"\ncomment = true\nbreak_every = 2\n{QUESTIONS}', tests)
    comment = '=1+1 & <script>\nnew line, "quoted" 🎧'
    answers = {"age": 30, "tongues": ["fi", "en"], "tired": None, "comment": comment}
    listener, kinds = lab.listener(), []
    while (step := listener.step)["kind"] != "done":
        kinds.append("break" if step.get("title") == "Take a break" else step["kind"])
        listener.answer({field["name"]: answers[field["name"]] for field in step["fields"]} or ...)
    assert " ".join(kinds) == (
        "consent questions page trial trial break trial trial questions "
        "page trial trial questions comment"
    )
    [row] = lab.export()("listeners").itertuples()
    assert (row.age, row.tongues, row.comment) == (30, "en; fi", f"'{comment}")


@pytest.mark.parametrize(
    "value", [None, {"age": 121}, {"age": "30"}, {"age": True}, {"x": 1}, [30]]
)
def test_a_wrong_form_is_refused(lab, value):
    lab.tones().build(QUESTIONS, toml_tests("ccr"))
    assert lab.listener().put(value).status_code == 422


def test_an_ineligible_listener_gets_the_other_code_and_frees_their_slot(lab):
    lab.tones().build(f"{QUESTIONS}\n{CODES}\nquota = 1", toml_tests("ccr"))
    young = lab.listener()
    young.answer({"age": 17})
    assert young.step["code"]["value"] == "SORRY"
    assert not any("WELLDONE" in reply.text for reply in young.received)
    lab.listener().answer({"age": 30})
    roll = lab.export()("listeners")
    assert (roll["slot"].tolist(), roll["excluded"][0]) == ([0, 0], "not eligible by 'age'")


def intervals(wav):
    samples, rate = soundfile.read(io.BytesIO(wav))
    return [samples[round(1.5 * n * rate) :][:rate] for n in range(3)]


def beeps_counted(wav):
    samples, rate = soundfile.read(io.BytesIO(wav))
    return sum(samples[round(0.6 * n * rate) :][: round(0.3 * rate)].std() > 0.01 for n in range(5))


def with_headphones(listener):
    wav, question = listener.hear(), listener.step["question"]
    if "beeps" in question:
        return int(beeps_counted(wav))
    if "quietest" in question:
        return 1 + int(np.argmin([part.std() for part in intervals(wav)]))
    return 1 + int(np.argmax([np.ptp(part, axis=1).std() for part in intervals(wav)]))


def with_loudspeakers(listener):
    """Both channels reach both ears."""
    return 1 + int(np.argmin([part.mean(axis=1).std() for part in intervals(listener.hear())]))


def take_checks(lab, hear):
    listener, taken = lab.listener(), 0
    while listener.step["kind"] not in {"practice", "done"}:
        checking = listener.step["kind"] == "hearing"
        listener.answer(hear(listener) if checking else ...)
        taken += checking
    return listener, taken


def test_headphones_pass_every_check_and_the_browser_learns_no_answer(lab):
    lab.tones().build('sound_check = true\nheadphones = "both"')
    listener, taken = take_checks(lab, with_headphones)
    assert (listener.step["kind"], taken) == ("practice", 13)
    steps = [r.json["step"] for r in listener.received if r.is_json]
    varying = {"id", "audio", "preload", "progress", "count"}
    looks = {
        repr({k: v for k, v in s.items() if k not in varying})
        for s in steps
        if s["kind"] == "hearing"
    }
    assert len(looks) == 3
    assert len({len(r.data) for r in listener.received if r.mimetype == "audio/wav"}) == 2


def test_loudspeakers_fail_twice_and_are_screened_out(lab):
    lab.tones().build(f'headphones = "antiphase"\n{CODES}')
    listener, taken = take_checks(lab, with_loudspeakers)
    assert (listener.step["code"]["value"], taken) == ("SORRY", 12)
    assert lab.export()("listeners")["excluded"].tolist() == ["failed the antiphase check"]


def test_withdrawal_erases_everything_and_frees_the_slot(lab):
    lab.tones().build('consent = "May we?"\ncomment = true\n[recruiting]\nparticipant = "pid"')
    leaver, stayer = (
        lab.listener(participant=p).skip_to("comment") for p in ("leaver-77", "stayer")
    )
    leaver.answer({"comment": "my secret remark"})
    assert b"my secret remark" in stored_bytes(lab)
    assert leaver.call("DELETE", f"/api/listeners/{leaver.token}").json["step"]["erased"]
    assert not re.search(b"my secret remark|leaver-77", stored_bytes(lab))
    assert leaver.call("GET", f"/api/listeners/{leaver.token}").status_code == 404
    stayer.answer()
    lab.listener(participant="next").answer()
    read = lab.export()
    assert set(read("mos/responses")["listener"]) == {"L002"}
    assert read("listeners")[["listener", "slot"]].values.tolist() == [["L002", 1], ["L003", 0]]


def test_declining_consent_keeps_nothing(lab):
    lab.tones().build(f'consent = "May we?"\n{CODES}\nparticipant = "pid"')
    listener = lab.listener(participant="decliner-5")
    listener.answer("decline")
    assert (listener.step["kind"], "code" in listener.step) == ("done", False)
    assert b"decliner-5" not in stored_bytes(lab)
    assert lab.export()("listeners").empty


def test_the_browser_and_device_are_kept_and_the_address_is_not(lab):
    lab.tones().build()
    agents = [
        "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4) Version/17.4 Mobile/15E148 Safari/604.1",
        "Mozilla/5.0 (Linux; Android 14; K) AppleWebKit/537.36 Chrome/130.0.0.0 Safari/537.36",
        "Mozilla/5.0 (X11; Linux x86_64; rv:131.0) Gecko/20100101 Firefox/131.0",
    ]
    for agent in agents:
        lab.client.environ_base |= {"HTTP_USER_AGENT": agent, "REMOTE_ADDR": "127.4.5.6"}
        lab.listener().skip_to("trial").answer(faults=["load"])
    read = lab.export()
    assert read("listeners")[["browser", "device"]].values.tolist() == [
        ["Mobile Safari 17", "phone"],
        ["Chrome 130", "tablet"],
        ["Firefox 131", "desktop"],
    ]
    assert set(read("mos/responses")["faults"]) == {"load"}
    assert b"127.4.5.6" not in stored_bytes(lab)


def test_counterbalanced_tests_swap_places(lab):
    lab.tones().build('order = "counterbalanced"', toml_tests("mos", "ccr"))
    firsts = [len(lab.listener().skip_to("trial").step["choices"]) for _ in range(4)]
    assert firsts == [5, 7, 5, 7]


def test_simulated_listeners_get_through_everything(lab):
    top = f'consent = "?"\ncomment = true\nsound_check = true\nheadphones = "both"\n{QUESTIONS}'
    lab.tones().build(f"{top}\n[recruiting]\ninvitation_only = true\nquota = 1", toml_tests("ccr"))
    lab.run("state", "trial-run", "closed")
    lab.run("simulate", "trial-run", "--listeners", 3)
    assert lab.export("--simulated")("listeners")["outcome"].tolist() == ["finished"] * 3
