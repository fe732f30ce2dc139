"""Any table of ratings, prompts or labels is read, or gets one short message."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversion import ConversionError
from conversion.labels import read_labels
from conversion.prompts import read_prompts
from evalapp.errors import StudyError
from evalapp.ratings import read_ratings
from tests.fuzz.damage import damaged
from tests.ratings.test_rating_files import workbook

SHEET = "xl/worksheets/sheet1.xml"
HEADERS = ["listener", "system", "sentence", "score"]
ROWS = [[f"L{n // 4}", "ab"[n % 2], f"s{n // 2 % 2}", 1 + n % 5] for n in range(12)]
WORKBOOK = workbook(data=[HEADERS, *ROWS])


def table(headers, row):
    return "\n".join([headers, *(row.format(*cells) for cells in ROWS)]).encode()


def rezipped(sheet):
    with ZipFile(io.BytesIO(WORKBOOK)) as old, ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, sheet if name == SHEET else old.read(name), ZIP_DEFLATED)
    return file.getvalue()


WEBMUSHRA = "session_test_id,age,trial_id,rating_stimulus,rating_score,rating_time"
TABLES = [
    ("mos", table(",".join([*HEADERS, "pair,check,response_ms"]), "{},{},{},{},x:y,,900")),
    ("mos", table("listener;sentence;one;two", "{0}{1};{2};{3};2,5")),
    ("preference", table("listener,sentence,system_a,system_b,choice", "{0},{2},x,y,{1}")),
    ("ccr", table("listener,sentence,system_a,system_b,score", "{0},{2},{1},y,-1")),
    ("abx", table("listener,system,sentence,correct", "{},{},{},yes")),
    ("mushra", table(WEBMUSHRA, "t,{0},{2},{1},{3}0,900")),
]
XML = ZipFile(io.BytesIO(WORKBOOK)).read(SHEET)
RATINGS = st.one_of(
    *(st.tuples(st.just(kind), st.just("a.csv"), damaged(content)) for kind, content in TABLES),
    st.tuples(st.just("mos"), st.just("a.xlsx"), damaged(WORKBOOK) | damaged(XML).map(rezipped)),
)
PROMPTS = damaged(b'( s1 "One, \\"two\\"." )\n( s2 "Three." )\n') | damaged(
    b'id,text\ns1,"One, two."\ns2,Three.\n'
)
LABELS = damaged(b"separator ;\n#\n0.1 125 pau\n0.25 125 a\n0.4 125 t\n") | damaged(
    b"0 1000000 x^x-sil+a=t[2]\n1000000 2500000 sil-a+t[2]\n2500000 4000000 t\n"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzed")


def outcome(read, path, content):
    path.write_bytes(content)
    try:
        return read(path)
    except (StudyError, ConversionError) as error:
        assert path.name in str(error) and len(str(error).encode()) < 5000
        return None


@settings(max_examples=100)
@given(RATINGS)
def test_any_table_gives_scores_on_their_scale_or_a_message(folder, case):
    kind, name, content = case
    if ratings := outcome(lambda path: read_ratings(path, kind), folder / name, content):
        assert len(ratings.table) and (ratings.table["listener"] != "").all()
        assert not ratings.scale or ratings.table["score"].between(*ratings.scale).all()


def with_rows(*rows):
    return rezipped(XML.replace(b"</sheetData>", "".join(rows).encode() + b"</sheetData>"))


HEAD = ",".join(HEADERS).encode()
LARGE = {
    "digits": ("a.csv", HEAD + b"\nL,a,s," + b"1" * 100_000 + b"x", "is not a number"),
    "cell": ("a.csv", HEAD + b"\nL,a,s,1," + b"x" * 100_000, "5 cells under 4 headers"),
    "columns": ("a.csv", HEAD + b",x" * 2000 + b"\nL,a,s,1", "2,000 columns"),
    "cells": ("a.csv", HEAD + b"," * 1990 + b"\nL,a,s,1" * 40_000, "60,000,000 cells"),
    "far row": ("a.xlsx", with_rows('<row r="9000000000"/>'), "50,000 rows"),
    "far column": ("a.xlsx", with_rows('<row><c r="XFD14"><v>1</v></c></row>'), "row 14"),
    "packed": ("a.xlsx", with_rows(" " * 2_000_000), "over 1 MB"),
}


@pytest.mark.parametrize("case", LARGE)
def test_a_small_file_that_would_take_much_work_is_refused(folder, case, monkeypatch):
    name, content, message = LARGE[case]
    monkeypatch.setattr("evalapp.ratings.files.MOST_BYTES", 1_000_000)
    monkeypatch.setattr("evalapp.ratings.files.MOST_ROWS", 50_000)
    (folder / name).write_bytes(content)
    with pytest.raises(StudyError, match=message) as refusal:
        read_ratings(folder / name, "mos")
    assert len(str(refusal.value)) < 1000


def test_empty_formatted_cells_count_for_nothing(folder):
    (folder / "a.xlsx").write_bytes(with_rows('<row><c r="XFD14" s="0"/></row>'))
    assert read_ratings(folder / "a.xlsx", "mos").table.to_numpy().tolist() == ROWS


def test_prompts_may_have_many_empty_lines_but_not_endless_ones(folder):
    (path := folder / "prompts.csv").write_text("\n" * 30_000 + "s1,One.")
    assert read_prompts(path, {"s1": "s1"}) == {"s1": "One."}
    path.write_text("a\n" * 500_001)
    with pytest.raises(ConversionError, match="500,000 lines"):
        read_prompts(path, {})


@given(PROMPTS)
def test_any_prompts_give_tidy_texts_or_a_message(folder, content):
    ids = {"s1": "s1", "s2": "s2"}
    prompts = outcome(lambda path: read_prompts(path, ids), folder / "prompts.csv", content) or {}
    assert all(name in ids and text == text.strip() != "" for name, text in prompts.items())


@given(LABELS)
def test_any_labels_give_ordered_phones_or_a_message(folder, content):
    phones = outcome(read_labels, folder / "a.lab", content) or []
    times = [time for phone in phones for time in phone[1:]]
    assert times == sorted(times) and np.isfinite(times).all()
