import os
import re
import shutil
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from types import SimpleNamespace

import pytest

from conversion.corpus import find_speakers
from evalapp.services.uploads import rules as upload_rules
from evalapp.services.uploads import staging as upload_staging
from evalapp.services.uploads.catalogue import Row, Upload, find_upload, list_uploads, publish
from evalapp.store import drafts
from tests.console.sender import WAV, InlineWorkers, begin, requests, upload, wav, zipped

TWO = {"speech/bdl/s1.wav": WAV, "speech/slt/s1.wav": wav(0.2)}


@pytest.fixture
def console(console):
    console.client.application.extensions["workers"] = InlineWorkers()
    return console


def staged(console):
    return list(console.lab.store.uploads.glob(".staging/*"))


def found(console, files):
    return find_upload(console.lab.store, upload(console, files)["upload"])


def test_pieces_may_come_twice_and_in_any_order(console, monkeypatch):
    monkeypatch.setattr(upload_rules, "PIECE_BYTES", 1000)
    monkeypatch.setattr(upload_staging, "LISTED_AT_ONCE", 2)
    files = TWO | {"speech/bdl/s1.txt": b"", "speech/clb.zip": zipped("s1.wav")}
    url = begin(console, files).json["url"]
    first, *middle, finish = requests(url, files)
    for address, method, body in [*middle[::-1], middle[-1]]:
        assert console.send(address, method, data=body).status_code == 200
    for wrong in "pieces/0", "pieces/99", "pieces/" + "9" * 30:
        assert console.send(f"{url}/{wrong}", "PUT", data=b"short").status_code == 422
    assert console.send(url).status_code == 422
    assert list_uploads(console.lab.store) == []
    for address, method, body in first, finish, finish:
        assert console.send(address, method, data=body).status_code == 200
    assert console.get(url).json["url"] == "/admin/audio/speech"
    [only] = list_uploads(console.lab.store)
    assert only.folders == ["bdl", "clb", "slt"]
    assert all((console.lab.store.uploads / p).read_bytes() == TWO[p] for p in TWO)


def test_the_survey_names_every_fault_and_no_server_path(console):
    files = {
        f"s/{who}/s{n}.wav": wav(n / 10 + len(who) / 10)
        for who in ("a", "<b>x")
        for n in (1, 2, 10)
    }
    del files["s/a/s2.wav"]
    files |= {"s/a/s10.wav": WAV[:999], "s/c/s1.wav": WAV, "s/c/s1.flac": WAV, "s/x.wav": WAV}
    survey = found(console, files)
    assert (survey.folders, survey.sentences) == (["_b_x", "a"], ["s1", "s2", "s10"])
    assert survey.unusable == ["s2", "s10"]
    assert survey.unusable_by_folder == {"a": ["s2", "s10"], "_b_x": []}
    assert survey.mean_seconds == pytest.approx((0.2 + 0.5 + 0.6 + 1.4) / 4)
    page = console.get("/admin/audio/s").text
    assert re.findall(r'role="img" aria-label="(\w+)"', page)[:3] == ["broken", "missing", "usable"]
    assert "<code>a/s10.wav</code> is cut short" in page
    assert "c/s1.flac and c/s1.wav are both" in page and "beside the folders" in page
    assert str(console.lab.data) not in page and "staging" not in page


def test_speakers_are_told_from_systems(console, shared_data):
    files = {
        f"arctic/{path.parent.name}/{path.name}": path.read_bytes()
        for path in shared_data.glob("arctic/[bs][dl][lt]/**/arctic_a000[1-5].wav")
    }
    assert len(files) == 10 and found(console, files).kind == "speakers"
    assert found(console, {"a/s1.wav": WAV, "b/s1.wav": WAV}).kind == "systems"
    assert found(console, {"baseline/s1.wav": WAV, "b/s1.wav": wav(1)}).kind == "systems"
    paths = [
        f"{folder}/s1.wav" for folder in ("a/x-y", "a/y-x", "b/x-y", "b/y-x", "c/x-y", "c/z-y")
    ]
    paired = found(console, {path: wav(n / 10) for n, path in enumerate(paths, 1)})
    assert (paired.kind, paired.pairs) == ("systems", ["x:y", "y:x", "z:y"])
    assert len(paired.rows) == 9 and paired.unusable == ["s1"]


@pytest.mark.parametrize("kind", ["speakers", "systems"])
def test_either_kind_makes_a_study_that_holds_its_upload(console, kind):
    upload(console, {f"s/{who}/s{n}.wav": WAV for who in "ab" for n in range(4)})
    form = console.get("/admin/audio/s").text
    url = re.search(r'upload-kind" method="post" action="([^"]+)"', form)[1]
    assert console.post(url, upload="s", kind=kind).status_code == 303
    assert "cannot be deleted" in console.get("/admin/audio/s").text


def test_names_are_safe_and_unique(console):
    content = zipped("bdl/s1.wav", "slt/s1.wav")
    names = [
        upload(console, {n: content})["upload"]
        for n in ("Röst 1.ZIP", "röst_1.zip", "röst 1.zip", "音.zip")
    ]
    assert names == ["rost-1", "rost_1", "rost-1-2", "audio"]
    assert all(f"/admin/audio/{name}" in console.get("/admin/audio").text for name in names)
    assert console.get("/admin/audio/.staging").status_code == 404
    assert console.post("/admin/audio/../delete").status_code == 404


def test_an_upload_in_use_is_not_deleted(console):
    upload(console, TWO)
    texts = {
        "by-corpus": '[corpus]\npath = "speech"',
        "by-folder": "[systems]\na = { folder = 'speech\\bdl' }",
        "mistyped": '[corpus\npath = "speech"',
        "other": 'name = "speech"\n[corpus]\npath = "speech-2"',
    }
    with console.lab.store.write() as connection:
        for name, text in texts.items():
            drafts.save(connection, name, text)
    assert "by-corpus, by-folder, mistyped. " in console.post("/admin/audio/speech/delete").text
    with console.lab.store.write() as connection:
        for name in list(texts)[:3]:
            drafts.remove(connection, name)
    assert console.post("/admin/audio/speech/delete").status_code == 303
    assert not list_uploads(console.lab.store) and not staged(console)


def test_only_abandoned_stagings_are_swept(console):
    old, fresh = (begin(console, TWO).json["url"] for _ in range(2))
    os.utime(console.lab.store.uploads / ".staging" / old[-32:] / "work", (0, 0))
    console.get("/admin/audio")
    assert [folder.name for folder in staged(console)] == [fresh[-32:]]
    assert console.send(f"{old}/pieces/0", "PUT", data=b"x").status_code == 404


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_crashed_or_cancelled_job_leaves_no_audio(console, cancelled):
    job = Future()
    console.client.application.extensions["workers"].submit = lambda *_, lane: job
    url = begin(console, TWO).json["url"]
    for address, method, body in requests(url, TWO):
        console.send(address, method, data=body)
    assert console.get(url).json == {"stage": "Waiting to unpack"}
    if cancelled:
        console.send(url, "DELETE")
        job.set_result(
            InlineWorkers().submit("evalapp.services.uploads.job:take_in", *staged(console))
        )
        assert not staged(console)
    else:
        job.set_exception(BrokenProcessPool())
        assert "stopped" in console.get(url).json["refusal"]
        assert not (staged(console)[0] / "work").exists()
    assert not list_uploads(console.lab.store)


def test_limits_and_bad_paths_are_refused_before_any_audio_is_sent(console, monkeypatch):
    for amount, cause in [
        ({"files": 200_001, "bytes": 1}, "limit is 200,000"),
        ({"files": 1, "bytes": 21 * 10**9}, "is 21 GB, and the limit is 20 GB"),
        ({"files": 0, "bytes": 0}, "no audio"),
        ({"files": 1, "bytes": -1}, "lost or changed"),
        ([], "lost or changed"),
    ]:
        assert cause in console.send("/admin/incoming", json=amount).json["message"]
    for path, cause in ("a/../../s.wav", "climbs"), ("/s.wav", "absolute"), ("A/s.wav", "collide"):
        files = {"a/s.wav": WAV, path: WAV}
        address, method, body = next(requests(begin(console, files).json["url"], files))
        assert cause in console.send(address, method, data=body).json["message"]
    assert "is damaged" in upload(console, {"a.zip": b"no zip"})["refusal"]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    assert "disk has room for 0 kB" in upload(console, TWO)["refusal"]
    assert [path.name for path in console.lab.store.uploads.rglob("*")] == [".staging"]


def test_a_large_grid_is_paged_with_faults_first(console, tmp_path):
    ids = [f"s{n}" for n in range(2000)]
    rows = [Row(f"f{n}", "", ids, {}) for n in range(19)]
    rows.append(Row("last", "", ids[:-2], {"s1999": "last/s1999.wav: is <silent>"}))
    (tmp_path / "tree").mkdir()
    console.lab.store.uploads.mkdir()
    publish(
        tmp_path / "tree",
        console.lab.store.uploads,
        Upload("big", "systems", ids, rows, 3, 1, [], 0),
    )
    page = console.get("/admin/audio/big").text
    assert re.findall(r'title="(s\d+)"', page)[:3] == ["s1999", "s1998", "s0"]
    assert page.index("1,998 usable, 1&nbsp;missing, 1&nbsp;broken") < page.index("2,000 usable")
    assert "is &lt;silent&gt;" in page and len(page) < 100_000
    assert "1,981–2,000 of 2,000" in console.get("/admin/audio/big?page=999").text


def test_an_arctic_folder_does_not_hide_its_namesake(tmp_path):
    for name in "cmu_us_slt_arctic", "slt":
        (tmp_path / name).mkdir()
        (tmp_path / name / "s1.wav").touch()
    assert list(find_speakers(tmp_path)) == ["cmu_us_slt_arctic", "slt"]
