"""Any study file builds a study that can be taken, or gets one short message."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversion import ConversionError
from evalapp.errors import StudyError
from evalapp.services.build import build_study
from evalapp.services.study_file import parse_study
from tests.fuzz.damage import damaged
from tests.support import VOICES, Lab

pytestmark = pytest.mark.filterwarnings("ignore::conversion.ConversionWarning")

TOP = """name = "fuzzed"
title = "A test"
seed = 1
language = "en"
consent = "May we?"
break_every = 3
loudness = -23
abandoned_after_minutes = 30
skip = ["s04"]
[texts]
thanks = "Thanks"
[recruiting]
quota = 1000
completion_url = "https://example.org/{participant}"
[screening]
max_too_fast = 2
[corpus]
path = "corpus"
pairs = ["ann:dan"]
prompts = "corpus/ann"
train = 1
test = ["s01", "s02"]
[speakers.ann]
label = "Ann"
[systems.kestrel]
folder = "kestrel"
[systems.plover]
folder = "plover"
[[questions]]
name = "age"
text = "Your age?"
required = false
range = [0, 120]
[[tests]]
"""
TESTS = [
    'type = "mos"\ntrials = 2\npractice = 1\nlabels = ["1", "2", "3", "4", "5"]\n'
    '[[tests.gold]]\naudio = "wagtail/s01.wav"\nexpect = [1]',
    'type = "similarity"\nscale = 4\nreference = "target"\nreference_sentences = ["s03"]',
    'type = "ccr"\ncompare = [["kestrel", "plover"]]\nidentical = 1\n'
    '[[tests.gold]]\nbetter = "target"\nworse = "wagtail/s01.wav"',
    'type = "abx"\nnatural_x = 1\nsource = "source"\nsystems = ["plover"]',
    'type = "mushra"\nanchors = [3500]\nquestion = "How good?"',
    'type = "sinewave"\nspeakers = ["ann", "bea"]\nsentences = ["s01"]\ntraining = ["s02"]\n'
    "alternatives = 2\ntext = true",
]
STUDIES = [TOP + test for test in TESTS]
TEXTS = ["", " ", ".", "x.y", "~nobody-at-all/a.wav", "\\u0000", "a\\u0000.b", "\\ud800", "²", "{"]
TEXTS += ["source", "kestrel", "s01", "ann", "ann:ann", "corpus", "study.toml", "x" * 5000]
SCALARS = [
    *("0", "1", "-1", "1.5", "1e308", "nan", "true", "2027-01-01", "12:00:00", "{}", "{a = 1}"),
    *(str(2**63), "9" * 400, "9" * 5000, "0x" + "f" * 5000, *(f'"{text}"' for text in TEXTS)),
]
VALUES = [
    *(form.format(value) for value in SCALARS for form in ("{}", "[{}]", "[{0}, {0}]", "[[{}]]")),
    *("[]", "[" * 300 + "]" * 300, "[" * 3000, "{" + "a." * 3000 + "a = 1}"),
    *(str(list(range(3000))), str([f"s{n}" for n in range(3000)])),
]


@st.composite
def with_other_values(draw):
    lines = draw(st.sampled_from(STUDIES)).splitlines()
    index = draw(st.sampled_from([n for n, line in enumerate(lines) if " = " in line]))
    lines[index] = re.sub("=.*", "= ", lines[index]) + draw(st.sampled_from(VALUES))
    return "\n".join(lines).encode()


FILES = with_other_values() | st.sampled_from(STUDIES).map(str.encode).flatmap(damaged)


def furnished(folder):
    lab = Lab(folder).tones(4, VOICES)
    lab.voices(4, {"ann": 200, "bea": 212, "dan": 104})
    return lab


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = furnished(tmp_path_factory.mktemp("fuzzed"))
    yield lab
    lab.close()


def outcome(lab, content):
    """The refusal, or nothing once a simulated listener has taken the study."""
    (lab.folder / "study.toml").write_bytes(content)
    try:
        name = build_study(lab.folder / "study.toml", lab.data).name
    except (StudyError, ConversionError) as error:
        assert len(str(error).encode()) < 20_000
        return str(error)
    assert lab.client.get(f"/s/{name}").status_code == 200
    lab.run("simulate", name, "--listeners", 1)
    return None


@pytest.mark.parametrize("text", STUDIES, ids=range(len(STUDIES)))
def test_the_undamaged_studies_build(lab, text):
    assert outcome(lab, text.encode()) is None


FOUND = {
    "digits": ("seed = 1", "seed = " + "9" * 5000, "line 3: a number"),
    "hexadecimal": ("seed = 1", "seed = 0x" + "f" * 5000, "line 3: a number"),
    "dotted key": ("seed = 1", 'a."b c".' * 50_000 + "a = 1", "dotted key is too long"),
    "brackets": ("seed = 1", "seed = " + "[" * 300 + "]" * 300, "nested too deeply"),
    "nul": ("A test", "\\u0000", "title: '\\x00' is not a character"),
    "faults": ('["s04"]', str(list(range(3000))), "2,950 more faults"),
    "tests": ("[[tests]]", "[[tests]]\n" * 201, "tests: there are 201 entries"),
    "systems": (
        "[systems.p",
        "".join(f"[systems.s{n}]\n" for n in range(200)) + "[systems.p",
        "202",
    ),
    "tilde": ('path = "corpus"', 'path = "~old corpus"', "~old corpus is not a folder"),
    "long path": ('path = "corpus"', f'path = "{"x" * 300}"', "too long for a path"),
    "gold": ("wagtail/s01.wav", "absent.wav", "'absent.wav' is not a file"),
}


@pytest.mark.parametrize("case", FOUND)
def test_an_excess_is_named(lab, case):
    old, new, message = FOUND[case]
    assert message in outcome(lab, STUDIES[0].replace(old, new).encode())


def test_absent_prompts_and_half_a_character_are_named(lab):
    assert "cannot be read" in outcome(lab, STUDIES[-1].replace("corpus/ann", "absent").encode())
    with pytest.raises(StudyError, match="not a character") as refusal:
        parse_study(STUDIES[0].replace("A test", "\ud800"), "the design")
    assert str(refusal.value).isascii()


@settings(max_examples=60)
@given(FILES)
def test_any_study_file_builds_or_gets_a_short_message(lab, content):
    assert outcome(lab, content) != ""
