import shutil
import stat
import struct
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace
from zipfile import ZIP_BZIP2, ZIP_STORED

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalapp.errors import StudyError
from evalapp.services.uploads import rules as upload_rules
from evalapp.services.uploads import unpack as upload_unpack
from evalapp.services.uploads import zips as upload_zips
from evalapp.services.uploads.staging import begin
from tests.console.sender import WAV, InlineWorkers, requests, zipped


def take(uploads, files):
    """The files that were kept, or the refusal, having checked that nothing else is left."""
    staging = begin(uploads, len(files), sum(map(len, files.values())))
    for address, _, body in list(requests("", files))[:-1]:
        _, part, number = address.split("/")
        if part == "listing":
            staging.take_listing(int(number), body.encode())
        else:
            staging.take_piece(int(number), body)
    staging.finish(InlineWorkers())
    state = staging.state()
    staging.cancel()
    assert {path.name for path in uploads.iterdir()} - {state.get("upload")} == {".staging"}
    assert not list(uploads.glob(".staging/*"))
    kept = (path for path in uploads.rglob("[!.]*") if path.is_file())
    return state.get("refusal") or sorted(path.relative_to(uploads).as_posix() for path in kept)


def sent(words):
    """`a.zip=x,y` is a zip of x and y, and any other word is a file."""
    files = (word.partition("=") for word in words.split())
    return {name: zipped(*inside.split(",")) if inside else WAV for name, _, inside in files}


LAYOUTS = {
    "s.zip=speech/bdl/1.wav,speech/slt/1.wav": "s/bdl/1.wav s/slt/1.wav",
    "s.zip=bdl/1.wav,slt/1.WAV,bdl/1.lab,bdl/1.exe,x.zip": "s/bdl/1.lab s/bdl/1.wav s/slt/1.WAV",
    "s.zip=my-set/a/1.wav,my-set/b/1.wav,my-set/prompts.csv": "s/a/1.wav s/b/1.wav s/prompts.csv",
    "s.zip=s\\a\\1.wav,s\\b\\,s\\b\\1.wav,s\\Thumbs.db": "s/a/1.wav s/b/1.wav",
    "s.zip=s/a/1.wav,__MACOSX/s/a/._1.wav,s/a/._1.wav,s/.DS_Store,s/b/1.wav": "s/a/1.wav s/b/1.wav",
    "s.zip=cmu_us_bdl_arctic/wav/1.wav,cmu_us_bdl_arctic/etc/txt.done.data": (
        "s/bdl/etc/txt.done.data s/bdl/wav/1.wav"
    ),
    "a.zip=cmu_us_bdl_arctic/wav/1.wav b.zip=cmu_us_slt_arctic/wav/1.wav": (
        "a-b/bdl/wav/1.wav a-b/slt/wav/1.wav"
    ),
    "a.zip=1.wav b.zip=b/1.wav c.zip=out/1.wav": "a-b-c/a/1.wav a-b-c/b/1.wav a-b-c/c/1.wav",
    "a-1.zip=a-1/1.wav b.zip=b/x-y/1.wav": "a-1-b/a-1/1.wav a-1-b/b/x-y/1.wav",
    "a.zip=s/p/1.wav,s/q/1.wav b.zip=s/r/1.wav,s/t/1.wav": (
        "a-b/p/1.wav a-b/q/1.wav a-b/r/1.wav a-b/t/1.wav"
    ),
    "a.zip=p/1.wav,q/1.wav b.zip=p/1.wav,q/1.wav": (
        "a-b/a/p/1.wav a-b/a/q/1.wav a-b/b/p/1.wav a-b/b/q/1.wav"
    ),
    "a/1.wav b/1.wav c/1.wav": "a-b-c/a/1.wav a-b-c/b/1.wav a-b-c/c/1.wav",
    "all/a/1.wav all/b/1.wav all/c/1.wav": "all/a/1.wav all/b/1.wav all/c/1.wav",
    "all/a/x-y/1.wav all/b/x-y/1.wav": "all/a/x-y/1.wav all/b/x-y/1.wav",
    "v/wav48/p1/1.wav v/wav48/p2/1.wav v/txt/p1/1.txt": "v/p1/1.wav v/p2/1.wav v/txt/p1/1.txt",
    "a/1.wav": "a/a/1.wav",
    "v/training/a/1.wav v/training/b/1.wav v/evaluation/a/2.wav v/evaluation/b/2.wav": (
        "v/a/1.wav v/a/2.wav v/b/1.wav v/b/2.wav"
    ),
}


@pytest.mark.parametrize("words", LAYOUTS)
def test_wrappers_and_clutter_are_stripped(tmp_path, words):
    assert take(tmp_path, sent(words)) == LAYOUTS[words].split()


def spelt(raw, **changes):
    """A zip with one folder's name as these bytes, and no flag to say how they are encoded."""
    stand_in = "Q" * len(raw)
    content = zipped(f"{stand_in}/1.wav", method=ZIP_STORED, **changes)
    return content.replace(stand_in.encode() + b"/", raw + b"/")


def unicode_path(raw, name):
    field = struct.pack("<BI", 1, zlib.crc32(raw + b"/1.wav")) + f"{name}/1.wav".encode()
    return struct.pack("<HH", 0x7075, len(field)) + field


ACCENTS = {
    "flagged": zipped("Zoe\u0308/1.wav"),
    "macOS": spelt("Zoe\u0308".encode()),
    "Windows": spelt("Zoë".encode("cp850")),
    "second name": spelt(b"Zo_", extra=unicode_path(b"Zo_", "Zoë")),
}


@pytest.mark.parametrize("maker", ACCENTS)
def test_accents_survive(tmp_path, maker):
    assert take(tmp_path, {"s.zip": ACCENTS[maker]}) == ["s/Zoë/1.wav"]


GOOD = "a/1.wav", "b/1.wav"
REFUSED = [
    *(("climbs out", zipped(*GOOD, n)) for n in ("../x.wav", "a/../../x", "a\\..\\..\\x", ".. /x")),
    *(("absolute", zipped(*GOOD, n)) for n in ("/x.wav", "C:\\x.wav", "c:x", "\\\\x\\y\\z.wav")),
    *(("collide", zipped(*GOOD, n)) for n in ("a/1.wav", "a/1.WAV", "A/2.wav", "a/1.wav/2.wav")),
    ("collide", zipped("a/é.wav", "a/e\u0301.wav")),
    ("is a link", zipped(*GOOD, ("c", b"a"), external_attr=(stat.S_IFLNK | 0o777) << 16)),
    ("encrypted", zipped(*GOOD, flag_bits=1)),
    ("Deflate64", zipped(*GOOD, compress_type=9)),
    ("bzip2", zipped(*GOOD, method=ZIP_BZIP2)),
    ("'b/1.wav' is damaged", zipped(*GOOD, CRC=1)),
    ("'b/1.wav' is damaged", zipped(*GOOD, file_size=10)),
    ("'b/1.wav' is damaged", zipped(*GOOD, header_offset=10**6)),
    ("cut short", zipped(*GOOD)[:-30]),
    ("not a zip", b""),
    ("limit is 40 GB", zipped(*GOOD, file_size=41 * 10**9)),
    ("100 times its size", zipped(*GOOD, file_size=10**9)),
    ("16 folders deep", zipped("a/" * 16 + "1.wav")),
    ("too long", zipped("a/" + "é" * 120 + ".wav")),
    ("too long", zipped(("a" * 200 + "/") * 3 + "1.wav")),
    ("control character", zipped("a/1\n.wav")),
    ("no audio in this. Give each speaker", zipped("a/1.txt")),
    ("in no folder", zipped("1.wav", "2.wav")),
]


@pytest.mark.parametrize(("cause", "content"), REFUSED, ids=[cause for cause, _ in REFUSED])
def test_a_bad_zip_is_refused_by_its_cause(tmp_path, cause, content):
    assert cause in take(tmp_path, {"s.zip": content})


def test_a_zips_directory_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(upload_rules, "MOST_FILES", 3)
    assert "has 4 files" in take(tmp_path, {"a.zip": zipped(*GOOD), "b.zip": zipped(*GOOD)})
    monkeypatch.setattr(upload_unpack, "MOST_DIRECTORY_BYTES", 100)
    assert "list of files" in take(tmp_path, {"a.zip": zipped(*GOOD)})


def test_limits_hold_while_unpacking(tmp_path, monkeypatch):
    def understated(*arguments):
        archive, members = upload_zips.open_zip(*arguments)
        archive.open = lambda info: (tmp_path / "large").open("rb")
        return archive, members

    def filling(_):
        return SimpleNamespace(free=0 if list(tmp_path.rglob("1.wav")) else 10**12)

    (tmp_path / "large").write_bytes(bytes(20_000))
    monkeypatch.setattr(upload_unpack, "open_zip", understated)
    monkeypatch.setattr(upload_rules, "MOST_UNPACKED_BYTES", 10_000)
    assert "unpacks to 20 kB" in take(tmp_path / "up", {"s.zip": zipped(*GOOD)})
    monkeypatch.setattr(shutil, "disk_usage", filling)
    assert "disk has room" in take(tmp_path / "up", dict.fromkeys(GOOD, WAV))


TRICKY = ["..", ".", "/", "/", "\\", "a", "wav", "C:", " ", "\0", "．", "／", "~", "a-b", ".zip"]
NAMES = st.lists(st.sampled_from(TRICKY) | st.text(max_size=2), max_size=7).map("".join)


@settings(max_examples=300)
@given(NAMES)
def test_no_name_leads_out_on_any_system(name):
    with suppress(StudyError):
        parts = upload_rules.safe_parts(f"{name}.wav")
        for base in PurePosixPath("/stage"), PureWindowsPath("D:/stage"):
            assert base.joinpath(*parts).parts == (*base.parts, *parts)
            assert ".." not in parts


@settings(max_examples=60)
@given(st.lists(NAMES, min_size=1, max_size=2), st.booleans())
def test_no_member_is_written_outside_the_staging_folder(names, in_zip):
    paths = [*GOOD, *(f"{name}.wav" for name in names)]
    files = {"s.zip": zipped(*paths)} if in_zip else dict.fromkeys(paths, WAV)
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        uploads, real_open = Path(folder).resolve(), Path.open

        def watched(path, mode="r", *rest, **options):
            assert "r" in mode or path.resolve().is_relative_to(*uploads.glob(".staging/*"))
            return real_open(path, mode, *rest, **options)

        patch.setattr(Path, "open", watched)
        with suppress(StudyError):
            assert take(uploads, files)
