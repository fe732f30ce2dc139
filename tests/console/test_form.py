import tomllib
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversion.choices import Choice, Option
from conversion.mappers import METHODS
from conversion.settings import SystemSettings
from evalapp.errors import StudyError
from evalapp.protocols import PROTOCOLS
from evalapp.protocols.mos import Mos
from evalapp.resources import bundled
from evalapp.services.console.form.changes import changed_text
from evalapp.services.console.form.edits import comments
from evalapp.services.console.form.layout import form_of
from evalapp.services.console.form.offers import Holdings
from evalapp.services.study_file import parse_study
from evalapp.services.toml_literals import literal
from evalapp.study.schema import Study

HOLDINGS = Holdings({"speech": ["cori", "john", "ljspeech", "norman"]}, ["made/one"])
DEMO = (bundled("demo") / "study.toml").read_text("utf-8")
UNUSUAL = """# above
name = 'odd'  # beside
future_key = 1979-05-27
recruiting.quota = 1_000
questions = [
  # inside
  { name = "age", text = "Age # in years", range = [0, 120] },
]
[systems.a]
method = "gmm-d"
mixtures = 4
# about the tests
[[tests]]
type = "MOS"
labels = ["a, b", " c"]
[[tests.gold]]
audio = "a"
expect = [1]
[systems.b]
folder = "made/one"
# last
[[tests]]
type = "ccr"
compare = [["b", "a"]]"""


def controls(text):
    return {c.name: c for c in form_of(tomllib.loads(text), HOLDINGS).controls()}


def change(text, entries=None, action=None):
    return changed_text(text, {k: [v] for k, v in (entries or {}).items()}, action, HOLDINGS)


def leaves(value, path=()):
    if isinstance(value, dict) or (isinstance(value, list) and value and type(value[0]) is dict):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        return {p: v for key, own in pairs for p, v in leaves(own, (*path, key)).items()}
    return {path: value}


@settings(max_examples=30)
@given(st.sampled_from([DEMO, UNUSUAL]), st.data())
def test_a_change_in_the_form_is_all_that_changes_in_the_file(text, data):
    for _ in range(2):
        form = controls(text)
        assert changed_text(text, {n: c.entries for n, c in form.items()}, None, HOLDINGS) == text
        # A name, a method and a corpus take other keys with them, and are tested below.
        plain = [c for c in form.values() if c.kind != "key" and c.path[0] != "systems"]
        kind = data.draw(st.sampled_from(sorted({c.kind for c in plain})))
        control = data.draw(st.sampled_from([c for c in plain if c.kind == kind]))
        if kind in {"many", "select"}:
            entries = [data.draw(st.sampled_from([entry for entry, _ in control.choices if entry]))]
        else:
            entries = ["true"] if kind == "check" else [data.draw(st.text(min_size=1)) + "x"]
        after = changed_text(text, {control.name: entries}, None, HOLDINGS)
        old, new = leaves(tomllib.loads(text)), leaves(tomllib.loads(after))
        if entries != control.entries:
            old.pop(control.path, None)
            assert new.pop(control.path, None) == control.read(entries)
        assert new == old
        assert comments(after) == comments(text)
        assert "[[tests]]" in after
        text = after


VALUES = st.recursive(
    st.booleans() | st.integers(-9, 9) | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda own: st.lists(own, max_size=2) | st.dictionaries(st.text(max_size=2), own, max_size=2),
    max_leaves=4,
)


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(list(Study.model_fields)), VALUES))
def test_any_file_has_a_form_that_gives_it_back(keys):
    text = "".join(f"{key} = {literal(value)}\n" for key, value in keys.items())
    assert tomllib.loads(text) == keys
    form = controls(text)
    assert changed_text(text, {n: c.entries for n, c in form.items()}, None, HOLDINGS) == text
    assert tomllib.loads(change(text, {"title": "New!!"})) == keys | {"title": "New!!"}


@pytest.mark.parametrize("text", [DEMO, UNUSUAL], ids=["demo", "unusual"])
def test_every_button_keeps_the_comments_and_the_layout(text):
    for action in form_of(tomllib.loads(text), HOLDINGS).actions():
        after = change(text, action=action.name)
        assert tomllib.loads(after) != tomllib.loads(text)
        assert comments(after) == comments(text), action.name
        assert "[[tests]]" in after, action.name


def test_tests_follow_a_system_that_is_renamed_or_removed():
    study = tomllib.loads(change(DEMO, {"systems.0.key": "old one"}))
    assert list(study["systems"]) == ["old one", "spectral", "proposed", "recorded"]
    assert study["tests"][2]["compare"] == [["proposed", "old one"]]
    assert change(UNUSUAL, {"systems.1.key": "b2"}).count("[systems.b2]\nfolder") == 1
    commented = "[systems]\n# first\na = {}\n# second\nb = {}\n"
    assert change(commented, {"systems.0.key": "z"}) == commented.replace("a =", "z =")
    study = parse_study(change(DEMO, action="systems.0.remove"), "")
    assert (study.tests[2].compare, study.tests[3].systems) == ([], ["proposed"])
    assert (
        tomllib.loads(change(UNUSUAL, {"systems.0.key": "z"}))["tests"][0]["gold"][0]["audio"]
        == "z"
    )
    with pytest.raises(StudyError, match="Two systems"):
        change(DEMO, {"systems.0.key": "proposed"})


def test_every_method_shows_its_own_keys_with_their_defaults():
    for method in METHODS:
        text = change(UNUSUAL, {"systems.0.method": f'"{method}"'})
        SystemSettings(**tomllib.loads(text)["systems"]["a"])
        shown = {c.path[2]: c.default for c in controls(text).values() if c.path[1:-1] == ("a",)}
        expected = SystemSettings(method=method).model_dump(exclude={*METHODS[method].fixed})
        assert shown | {"method": method} == expected
    assert controls(UNUSUAL)["systems.0.f0_tracker"].kind == "select"


def test_a_new_method_type_and_key_need_no_change_to_the_form(monkeypatch):
    class Novel(Mos):
        pace: Literal["slow", "fast"] = "slow"

    monkeypatch.setitem(PROTOCOLS, "novel", Novel)
    monkeypatch.setitem(METHODS, "deep", Choice("", "", {"layers": Option(int, 3, "How many")}))
    text = change(DEMO, {"systems.0.method": '"deep"'}, "tests.add.novel")
    study = parse_study(change(text, {"systems.0.layers": "5", "tests.5.pace": '"fast"'}), "")
    assert (study.systems["baseline"].layers, study.tests[5].pace) == (5, "fast")


def test_typed_values_take_their_keys_types():
    typed = {
        **{"corpus.train": "7,", "corpus.test": "3", "loudness": "−20.5"},
        **{"questions.0.name": "age", "questions.0.text": "12", "questions.0.range": "0, 120"},
        **{"questions.0.accept": "18, 99", "consent": 'One "a"\n\nTwo\\'},
    }
    study = parse_study(change(change(DEMO, action="questions.add"), typed), "")
    assert (study.corpus.train, study.corpus.test, study.loudness) == (["7"], 3, -20.5)
    assert (study.questions[0].text, study.questions[0].accept) == ("12", (18, 99))
    assert study.consent == typed["consent"]
    assert "corpus" not in tomllib.loads(change(DEMO, {"corpus.path": ""}))
