import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversion.corpus import find_sentences
from conversion.errors import ConversionError
from conversion.prompts import find_prompts

TEXTS = {"001": 'He said "no", twice.', "002": "Café; noon"}


def prompts_in(root, name, content, chosen=False):
    (root / "p225").mkdir(exist_ok=True)
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    own = {sentence: root / "p225" / f"p225_{sentence}.wav" for sentence in TEXTS}
    return find_prompts(root, [own], root / name if chosen else None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cmuarctic.data", '( 001 "He said \\"no\\", twice." )\n( 002 "Café; noon" )\n( 9 "x" )'),
        ("prompts.csv", 'id,text\n001,"He said ""no"", twice."\n002,Café; noon\n'),
        ("prompts.csv", '001,He said "no", twice.\n002,Café; noon\n'),
        (
            "prompts.csv",
            '\ufeffMine\r\n\r\nText;ID\r\n"He said ""no"", twice.";1\r\n"Café; noon";2',
        ),
        ("prompts.tsv", 'p225_001.wav\t3.1\tHe said "no", twice.\np225_002.wav\t2.0\tCafé; noon'),
    ],
)
def test_files_as_people_keep_them(tmp_path, name, content):
    assert prompts_in(tmp_path, name, content) == TEXTS


def test_text_files_beside_the_audio(tmp_path):
    assert prompts_in(tmp_path, "p225/p225_002.txt", "Café;\n noon\n") == {"002": TEXTS["002"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n", "text of no sentence"),
        ("1,a\n1,b", "two texts"),
        ("1,é".encode("cp1252"), "UTF-8"),
    ],
)
def test_an_unusable_file_is_named(tmp_path, content, message):
    with pytest.raises(ConversionError, match=message):
        prompts_in(tmp_path, "mine.csv", content, chosen=True)


@given(st.from_regex(r"""[a-zé][a-z ,;|"']{0,30}[a-z]""", fullmatch=True), st.sampled_from(",;\t"))
def test_whatever_a_spreadsheet_writes_is_read_back(tmp_path_factory, text, delimiter):
    root = tmp_path_factory.mktemp("prompts")
    with (root / "prompts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["id", "text"], ["s1", text]])
    assert find_prompts(root, [{"s1": root / "s1.wav"}]) == {"s1": " ".join(text.split())}


def test_arctic_s_prompts(shared_data):
    arctic = shared_data / "arctic"
    prompts = find_prompts(arctic, [find_sentences(arctic / "bdl")])
    assert len(prompts) == 120
    assert prompts["arctic_a0003"].endswith("shook hands.")
