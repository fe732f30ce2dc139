import pandas as pd
import pytest

from evalapp.protocols import PROTOCOLS
from tests.support import VOICES, identify, is_low_passed, toml_tests

GOLD = (
    "mos\ntrials = 3\ngold = [{ audio = 'target', expect = [5] }]\nsystems = ['kestrel', 'plover']"
)


def take(lab, *, gold=5, response_ms=500, reference=100):
    listener = lab.listener()
    for step in listener.trials():
        if step["fields"]:
            wavs = (listener.hear(index + 1) for index in range(len(step["fields"])))
            hidden = [identify(wav)[0] == "target" and not is_low_passed(wav) for wav in wavs]
            value = {
                f["name"]: reference if h else 40
                for f, h in zip(step["fields"], hidden, strict=True)
            }
        else:
            value = gold if identify(listener.hear())[0] == "target" else 2
        listener.answer(value, response_ms=response_ms)


def test_only_a_stated_rule_excludes_and_it_can_be_stated_late(lab):
    tests = toml_tests(GOLD, "mushra\nsystems = ['kestrel']")
    lab.tones(4, VOICES).build(tests=tests, systems=VOICES)
    for fault in [{}, {"gold": 1}, {"response_ms": 100}, {"reference": 89}]:
        take(lab, **fault)
    read = lab.export()
    assert read("listeners")["excluded"].isna().all()
    assert read("listeners")["flags"].notna().tolist() == [False, False, True, False]

    rules = "[screening]\nmax_failed_checks = 0\nmax_too_fast = 1\nhidden_reference = true"
    lab.build(rules, tests, VOICES)
    read = lab.export()
    assert read("listeners")["excluded"].fillna("").tolist() == [
        "",
        "failed 1 of 1 attention checks",
        "answered 8 of 8 trials before the audio could end",
        "rated the hidden reference under 90 in 4 of 4",
    ]
    responses = read("mos/responses")
    assert (len(responses), responses["excluded"].notna().sum()) == (16, 12)
    assert (read("mos/summary")["n"].sum(), read("mos/summary_with_excluded")["n"].sum()) == (3, 12)


@pytest.mark.parametrize("kind", PROTOCOLS)
def test_analyze_on_an_export_gives_the_exported_statistics(lab, kind):
    checks = {"dcr": "identical = 1", "ccr": "identical = 1", "abx": "natural_x = 2"}
    lab.tones(6, VOICES).build(lab.voices(5), toml_tests(f"{kind}\n{checks.get(kind, '')}"), VOICES)
    lab.run("simulate", "trial-run", "--listeners", 6)
    read, out = lab.export("--simulated"), lab.folder / "again"
    lab.run(
        "analyze", lab.folder / "export-0" / kind / "responses.csv", "--type", kind, "--out", out
    )
    for table in ["summary", "comparisons"]:
        pd.testing.assert_frame_equal(pd.read_csv(out / f"{table}.csv"), read(f"{kind}/{table}"))


def test_pair_types_come_from_the_speakers_categories(lab):
    corpus = lab.voices() + "pairs = ['ann:bea', 'ann:dan']\ntest = 3"
    lab.build(corpus, toml_tests("mos"), "real = { recording = 'target' }")
    lab.listener().skip_to("done")
    types = lab.export()("mos/responses").groupby("pair")["pair_type"].first().to_dict()
    assert types == {"ann:bea": "same-gender", "ann:dan": "cross-gender"}
