import io
import re
import shutil

import pytest

from evalapp.errors import StudyError
from evalapp.protocols import PROTOCOLS
from evalapp.services.build import build_draft
from evalapp.services.console.cards import study_card
from evalapp.services.console.editing import design_of
from tests.console.designer import Designer, uploaded


@pytest.fixture
def designer(console):
    return Designer.of_upload(console, uploaded(console))


def from_file(console, text):
    content = text.encode() if isinstance(text, str) else text
    return console.post("/admin/new/file", file=(io.BytesIO(content), "study.toml"))


def test_a_new_draft_skips_bad_sentences_and_builds_here_and_downloaded(console, lab):
    name = uploaded(console, sentences=5, one_s02=None, two_s04=b"not audio")
    designer = Designer.of_upload(console, name)
    assert designer.keys["skip"] == ["s02", "s04"]
    assert "2 sentences (s02, s04)" in designer.page
    assert Designer.of_upload(console, name).keys["name"] == "outputs-2"
    assert "2 systems × 3 items" in build_draft(lab.store, name, designer.text, progress=None)[1][0]
    shutil.copytree(lab.store.uploads / name, lab.folder / name)
    (lab.folder / "own.toml").write_text(designer.change({"name": "own"}).text, "utf-8")
    assert "2 systems × 3 items" in lab.run("build", lab.folder / "own.toml")
    assert "s04 is broken" in designer.change({"skip": "s02"}).review()


def test_a_corpus_skips_only_what_its_pair_lacks(console):
    name = uploaded(console, "speech", "abc", 7, a_s01=b"", c_s02=None, c_s03=None)
    designer = Designer.of_upload(console, name, "speakers")
    assert designer.keys["corpus"] == {"path": name, "pairs": ["a:b"], "train": 4, "test": 2}
    assert designer.keys["skip"] == ["s01"]
    assert "6 trials a listener" in designer.review()


def test_the_forecast_agrees_with_the_build_and_the_plan_command(console, lab):
    designer = Designer.of_upload(console, uploaded(console, sentences=40, seconds=0.5))
    review = designer.change({"tests.0.trials": "40", "comment": "true"}).review()
    built = build_draft(lab.store, "outputs", designer.text, progress=None).lines[0]
    assert re.search(r"bout \d+ min", built)[0] in review
    planned = lab.run("plan", "--difference", 0.5, "--sentences", 40, "--trials", 40)
    needed = re.search(r"(\d+ listeners) find", planned)[1]
    assert f"About {needed} to find a difference of 0.5" in review
    few = designer.change(
        {"tests.0.trials": "", "skip": ",".join(f"s{n:02}" for n in range(1, 39))}
    )
    assert "Too few sentences (2) for any number of listeners" in few.review()


def test_every_type_of_test_is_added_forecast_and_removed(console):
    designer = Designer.of_upload(console, uploaded(console, "speech", "ab", 9), "speakers")
    start = designer.keys
    for kind in PROTOCOLS:
        designer.change(action=f"tests.add.{kind}")
    designer.change({"speakers.0.category": '"male"', "speakers.1.category": '"male"'})
    assert designer.review().count("listeners to find") == 1 + len(PROTOCOLS)
    for _ in PROTOCOLS:
        designer.change(action="tests.1.remove")
    assert designer.change({"speakers.0.category": "", "speakers.1.category": ""}).keys == start


def test_faults_are_named_as_the_form_does_and_saved_but_not_built(designer, lab):
    designer.change({"tests.0.trials": "many", "loudness": "3"}, "questions.add")
    review = designer.review()
    assert "Test 1: MOS › Trials a listener: should be a whole number, not 'many'" in review
    assert "Loudness in LUFS: should be at most -14" in review
    assert "Question 1 › Name: fill this in" in review
    assert "not built" in designer.save(build=True).json["message"]
    assert design_of(lab.store, "outputs").text == designer.text
    assert study_card(lab.store, "outputs").status == "draft"
    designer.text += "oops"
    assert "not valid TOML" in designer.save().json["message"]


def test_a_stale_page_overwrites_only_when_told_to(designer, lab):
    opened = designer.text, designer.version
    assert designer.change({"title": "Theirs"}).save().status_code == 200
    designer.text, designer.version = opened
    assert designer.change({"title": "Mine"}).save().status_code == 409
    assert "Theirs" in design_of(lab.store, "outputs").text
    assert designer.save(version=None).status_code == 200
    assert "Mine" in design_of(lab.store, "outputs").text


def test_a_name_changes_until_the_build_and_answers_freeze_the_rest(designer, console, lab):
    Designer.of_upload(console, "outputs")
    assert "Another study" in designer.change({"name": "Outputs-2"}).save().json["message"]
    assert "up to 64" in designer.change({"name": "../x"}).save().json["message"]
    old, designer.url = designer.url, designer.change({"name": "trial-run"}).save().json["location"]
    assert console.get(old).status_code == 404
    build_draft(lab.store, "trial-run", designer.text, progress=None)
    assert "keeps its name" in designer.change({"name": "other"}).save().json["message"]
    lab.run("state", "trial-run", "open")
    lab.listener().skip_to().answer()
    page = console.get(designer.url).text
    assert "is frozen" in page
    assert "data-action" not in page
    assert 'name="tests.0.trials" disabled' in page
    assert 'name="recruiting.quota" disabled' not in page
    copy = Designer(console, console.post("/admin/studies/trial-run/duplicate"))
    assert copy.keys == designer.keys | {"name": "trial-run-copy"}
    assert "disabled" not in copy.page


def test_a_study_built_by_a_command_is_read_only_and_its_copy_asks_for_audio(console, lab):
    folders = "\n".join(f"{s} = {{ folder = '{lab.folder / s}' }}" for s in ("kestrel", "plover"))
    lab.tones().build("comment = true", systems=folders)
    url = "/admin/studies/trial-run"
    assert "<textarea" not in console.get(f"{url}/design").text
    text = console.get(f"{url}/study.toml").text
    assert text == (lab.folder / "study.toml").read_text()
    assert console.send(f"{url}/design", json={"text": text, "version": None}).status_code == 404
    copy = Designer(console, console.post(f"{url}/duplicate"))
    assert (copy.keys["comment"], copy.keys["tests"]) == (True, [{"type": "mos"}])
    assert str(lab.folder) not in copy.page
    assert copy.review().count("choose the audio") == 2


STUDY = """name = "My study"  # ours
[corpus]
path = 'C:\\data\\recordings'
pairs = ["a:b"]
[systems]
x = { folder = "../made/one" }
[[tests]]
type = "mos"
gold = [{ audio = "two/s01.wav", expect = [1] }]
"""


def test_an_uploaded_file_is_matched_to_the_one_upload_that_has_its_folders(console):
    uploaded(console, "speech", "ab")
    assert "Upload it, and then choose" in Designer(console, from_file(console, STUDY)).review()
    uploaded(console)
    designer = Designer(console, from_file(console, f"\ufeff{STUDY}".replace("\n", "\r\n")))
    assert designer.text == (
        STUDY.replace("My study", "my-study-2")
        .replace("'C:\\data\\recordings'", '"speech"')
        .replace("../made", "outputs")
        .replace("two/", "outputs/two/")
    )
    assert "Length for a listener" in designer.review()
    uploaded(console, "again")
    assert Designer(console, from_file(console, STUDY)).keys["systems"]["x"] == {
        "folder": "../made/one"
    }
    for content, words in (b"\xff\xfe", "UTF-8"), (b"a = ", "valid TOML"), (b"", "no study file"):
        assert words in from_file(console, content).text


PATH_KEYS = [
    "corpus = {{ path = '{}' }}\ntests = [{{ type = 'mos' }}]",
    "corpus = {{ path = 'outputs', prompts = '{}' }}\ntests = [{{ type = 'mos' }}]",
    "systems.z.folder = '{}'\ntests = [{{ type = 'mos' }}]",
    "tests = [{{ type = 'mos', gold = [{{ audio = '{}/s01.wav', expect = [1] }}] }}]",
    "tests = [{{ type = 'ccr', gold = [{{ better = '{}/s01.wav', worse = 'x' }}] }}]",
    "tests = [{{ type = 'ccr', gold = [{{ better = 'x', worse = '{}/s01.wav' }}] }}]",
]


@pytest.mark.parametrize("keys", PATH_KEYS)
def test_no_path_leaves_the_uploads(designer, lab, monkeypatch, keys):
    lab.tones()
    monkeypatch.setenv("HOME", str(lab.folder))
    top = "name = 'outputs'\nsystems.x.folder = 'outputs/one'\nsystems.y.folder = 'outputs/two'\n"
    for path in (
        *(lab.folder / "kestrel", "../../kestrel", "outputs/../../../kestrel", "~/kestrel"),
        *("..\\..\\kestrel", "\\kestrel", "C:\\kestrel", "C:kestrel", ".staging"),
    ):
        designer.text = top + keys.format(path)
        review = designer.review()
        assert "is not in the uploaded audio" in review
        assert str(lab.data) not in review
        with pytest.raises(StudyError, match="is not in the uploaded audio"):
            build_draft(lab.store, "outputs", designer.text, progress=None)


def test_messages_name_no_path_of_the_server(designer, lab):
    for folder, words in (
        ("one/s01.wav", "outputs/one/s01.wav is not a folder"),
        ("x" * 999, "not in"),
    ):
        review = designer.change({"systems.0.folder": f'"outputs/{folder}"'}).review()
        assert words in review
        assert str(lab.folder) not in review
