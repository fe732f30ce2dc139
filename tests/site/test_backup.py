import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.clients import STUDY, answering
from evalapp.errors import StorageError, StudyError
from evalapp.services import accounts
from evalapp.services.backup import back_up
from evalapp.services.deletion import delete_study
from evalapp.services.restore import restore_backup
from evalapp.services.results import study_results
from evalapp.services.uploads import catalogue as uploads
from evalapp.store import drafts, transfer
from evalapp.store.databases import DATABASE_FILE, URL_VARIABLE
from tests.support import Lab, on_both_databases, unavailable

PASSWORD = "a long enough password"
UPLOADED = "uploads/speech/ann/hyvä.wav"


def populate(lab):
    """A study with answers, an upload, a draft and an account. Returns a listener under way."""
    lab.tones().build()
    for stop in (4, 4, 2):
        listener = lab.listener()
        for count, _ in zip(range(stop), listener.trials(), strict=False):
            listener.answer(1 + (count + stop) % 5, plays=[1] if count else None)
    tree = lab.store.uploads / uploads.STAGING / "tree"
    (tree / "ann").mkdir(parents=True)
    shutil.copy(lab.folder / "kestrel" / "s01.wav", tree / "ann" / "hyvä.wav")
    uploads.publish(tree, lab.store.uploads, uploads.Upload("speech", "", [], [], 1, 1, [], 1))
    with lab.store.write() as connection:
        drafts.save(connection, "next", 'name = "next"')
    accounts.add_account(lab.store, "ada", PASSWORD)
    return listener


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Tests leave it as it is."""
    with closing(Lab(tmp_path_factory.mktemp("site"))) as lab:
        lab.under_way = populate(lab)
        lab.session = accounts.sign_in(lab.store, "ada", PASSWORD, "127.0.0.1")
        lab.secret = accounts.cookie_secret(lab.store)
        for junk in ("cache/a.npz", "jobs/b.json", "uploads/.staging/c/d.wav"):
            (lab.data / junk).parent.mkdir(parents=True, exist_ok=True)
            (lab.data / junk).touch()
        lab.archive = lab.folder / "site.zip"
        lab.run("backup", lab.archive)
        yield lab


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def exported(lab):
    lab.run("export", "trial-run", "--out", lab.folder / "out")
    return files_in(lab.folder / "out")


def responses(lab, name="trial-run"):
    results = study_results(lab.store, name)
    people = results.findings.listeners[["listener", "participant"]]
    return results.responses["mos"].merge(people)


def members(archive):
    with ZipFile(archive) as file:
        return {name: file.read(name) for name in file.namelist()}


def test_a_site_moves_to_postgresql_and_back_with_the_same_export(site, lab, postgres, monkeypatch):
    expected = exported(site)
    with monkeypatch.context() as patch, closing(Lab(lab.folder / "moved")) as moved:
        patch.setenv(URL_VARIABLE, postgres())
        moved.run("restore", site.archive)
        assert not (moved.data / DATABASE_FILE).exists()
        assert responses(moved).equals(responses(site))
        moved.run("backup", "--out", lab.folder / "moved.zip")
        # Each of these takes an id, from a sequence that must have moved on.
        moved.listener().skip_to().answer()
        moved.tones().build(name="another")
        assert "The database already holds" in lab.run("restore", site.archive, fails=True)
        assert "already holds" in site.run("restore", site.archive, fails=True)
    lab.run("restore", lab.folder / "moved.zip")
    assert exported(lab) == expected
    assert files_in(lab.data / "audio") == files_in(site.data / "audio")
    assert (lab.data / UPLOADED).read_bytes() == (site.data / UPLOADED).read_bytes()
    rows = []
    for data in (site.data, lab.data):
        with closing(sqlite3.connect(data / DATABASE_FILE)) as file:
            left_out = ('INSERT INTO "passes"', 'INSERT INTO "secrets"', "CREATE")
            rows.append(sorted(line for line in file.iterdump() if not line.startswith(left_out)))
    assert rows[0] == rows[1]


def test_tokens_and_passwords_are_kept_but_not_sessions_or_caches(site, lab):
    inside = members(site.archive)
    assert {name for name in inside if not name.startswith("audio/")} == {
        *(DATABASE_FILE, "manifest.json", UPLOADED, "uploads/speech/.survey.json")
    }
    for secret in (site.secret, hashlib.sha256(site.session.encode()).hexdigest()):
        assert secret.encode() in b"".join(files_in(site.data).values())
        assert secret.encode() not in inside[DATABASE_FILE]
    assert os.name == "nt" or site.archive.stat().st_mode & 0o777 == 0o600

    first_account_link = accounts.opening_link(lab.store, demo=False)
    lab.run("restore", site.archive)
    assert accounts.link_kind(lab.store, first_account_link) is None
    assert accounts.signed_in_as(lab.store, site.session) is None
    assert accounts.sign_in(lab.store, "ada", PASSWORD, "127.0.0.1")
    step = lab.client.get(f"/api/listeners/{site.under_way.token}").json["step"]
    assert step == site.under_way.step
    assert lab.client.get(step["audio"][0]["url"]).data == site.under_way.hear()


@on_both_databases
def test_a_backup_under_load_is_one_moment_of_the_study(lab, monkeypatch):
    lab.tones().build('[recruiting]\nparticipant = "id"', name=STUDY)
    lab.serve()
    with answering(lab.port, listeners=4, audio=False) as crowd:
        crowd.wait_for(30)
        before = {name: len(scores) for name, scores in crowd.acknowledged.copy().items()}
        # At each stage, the backup goes on only once listeners have been served.
        back_up(lab.store, lab.folder / "live.zip", lambda *_: crowd.wait_for(2))
    assert not crowd.errors
    final = responses(lab, STUDY)
    monkeypatch.delenv(URL_VARIABLE, raising=False)
    with closing(Lab(lab.folder / "restored")) as restored:
        restored.run("restore", lab.folder / "live.zip")
        kept = responses(restored, STUDY)
    counts = kept.participant.value_counts()
    assert all(counts[name] >= count for name, count in before.items())
    assert len(kept) < len(final) == crowd.answers
    # Answers are timed as they are written, so one moment's are the earliest of all.
    prefix = final.groupby("participant").cumcount() < final.participant.map(counts)
    assert final[prefix].to_csv(index=False) == kept.to_csv(index=False)
    assert final[prefix].answered_at.max() <= final[~prefix].answered_at.min()


@pytest.mark.parametrize("deleted", ["study", "upload"])
def test_deleting_during_a_backup_leaves_it_whole(site, lab, deleted):
    lab.run("restore", site.archive)
    pending = {
        "study": [lambda: delete_study(lab.store, "trial-run")],
        "upload": [lambda: uploads.delete_upload(lab.store, "speech")],
    }[deleted]
    out = lab.folder / "during.zip"
    back_up(lab.store, out, lambda label, *_: label == "Copying" and pending and pending.pop()())
    assert not pending
    assert bool(files_in(lab.data / "audio")) == (deleted != "study")
    with closing(Lab(lab.folder / "restored")) as restored:
        restored.run("restore", out)
        assert len(responses(restored)) == 10
        assert files_in(restored.data / "audio") == files_in(site.data / "audio")
        assert restored.store.uploads.exists() == (deleted != "upload")


def test_only_a_backup_is_replaced_and_never_by_one_that_lacks_its_audio(site, lab):
    lab.run("restore", site.archive)
    out = lab.folder / "notes.zip"
    with ZipFile(out, "w") as file:
        file.writestr("manifest.json", "{}")
    for other in (out, lab.data / DATABASE_FILE):
        before = other.read_bytes()
        assert "is not a backup" in lab.run("backup", other, fails=True)
        assert other.read_bytes() == before
    shutil.copy(site.archive, out)
    lab.run("backup", out)
    first, second, *_ = (lab.data / "audio").rglob("*.wav")
    first.unlink()
    second.write_bytes(b"rot")
    assert "has lost 2 audio files" in lab.run("backup", out, fails=True)
    assert "lacks 2 audio files" in lab.run("backup", lab.folder / "rest.zip")
    assert "lacks 2 audio files" in Lab(lab.folder / "new").run("restore", lab.folder / "rest.zip")


def altered(site, path, change):
    """A copy of the site's backup, with checksums that agree with what `change` leaves."""
    files = members(site.archive)
    manifest = json.loads(files.pop("manifest.json"))
    del manifest["files"]
    change(files, manifest)
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest["files"] = digests | manifest.get("files", {})
    with ZipFile(path, "w") as archive:
        for name, content in (files | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


def sql(script):
    def change(files, _):
        with closing(sqlite3.connect(":memory:")) as database:
            # Bytes 18 and 19 ask for a write-ahead log, which a database in memory cannot have.
            database.deserialize(files[DATABASE_FILE][:18] + b"\1\1" + files[DATABASE_FILE][20:])
            database.executescript(script)
            files[DATABASE_FILE] = database.serialize()

    return change


def added(name, content=b"x"):
    return lambda files, _: files.update({name: content})


def claimed(**keys):
    return lambda _, manifest: manifest.update(keys)


BAD_INDEX = """PRAGMA writable_schema = ON; UPDATE sqlite_master
SET sql = replace(sql, '(name)', '(state)') WHERE name = 'ix_builds_name'"""


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (claimed(format="other"), "is not a file that 'evalapp backup' wrote"),
        (claimed(version=2, lost_audio=None), "newer evalapp"),
        (claimed(made_at="never"), "manifest is malformed"),
        (claimed(files={UPLOADED: "0" * 64}), "does not match its checksum"),
        (claimed(files={"uploads/speech/absent.wav": "0" * 64}), "it lacks 'uploads"),
        (added("../climbed"), "lies outside"),
        (added("uploads/speech/../../../climbed"), "lies outside"),
        (added("uploads/speech/..\\..\\climbed"), "lies outside"),
        (added("cache/planted.npz"), "lies outside"),
        (added(DATABASE_FILE, b"no database" * 99), "database cannot be read"),
        (lambda files, _: files.pop(DATABASE_FILE), "has no database"),
        (lambda files, _: files.pop(min(files)), "lacks audio"),
        (sql("UPDATE alembic_version SET version_num = '9999'"), "newer evalapp"),
        (sql("DELETE FROM steps"), "rows that it lacks"),
        (sql(BAD_INDEX), "integrity check"),
    ],
)
def test_a_bad_archive_is_refused_with_nothing_left(site, lab, change, message):
    archive = altered(site, lab.folder / "bad.zip", change)
    assert message in Lab(lab.folder / "new").run("restore", archive, fails=True)
    assert list(lab.folder.iterdir()) == [archive]


@settings(max_examples=12)
@given(from_end=st.integers(1, 4000) | st.integers(1, 60_000), cut=st.booleans())
def test_a_damaged_byte_is_refused_or_does_not_matter(site, tmp_path_factory, from_end, cut):
    folder = tmp_path_factory.mktemp("damaged")
    content = bytearray(site.archive.read_bytes())
    content[-from_end] ^= 0xFF
    (folder / "bad.zip").write_bytes(content[:-from_end] if cut else content)
    try:
        restore_backup(folder / "bad.zip", folder / "data", lambda *_: None)
    except StudyError as error:
        assert "damaged" in str(error)
        assert not (folder / "data").exists()
    else:
        assert files_in(folder / "data" / "audio") == files_in(site.data / "audio")


def test_a_restore_that_fails_at_its_last_step_is_undone(site, lab, monkeypatch):
    def fill_then_fail(source, target, fill=transfer.fill):
        fill(source, target)
        raise StorageError("database or disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(transfer, "fill", fill_then_fail)
        assert "Nothing was restored" in lab.run("restore", site.archive, fails=True)
    assert not files_in(lab.data / "audio") | files_in(lab.data / "uploads")
    lab.run("restore", site.archive)

    # With the database alone lost, the same uploads may stay, and others of their name may not.
    (lab.data / DATABASE_FILE).unlink()
    lab.run("restore", site.archive)
    (lab.data / DATABASE_FILE).unlink()
    (lab.data / UPLOADED).write_bytes(b"another")
    assert "another upload" in lab.run("restore", site.archive, fails=True)
    assert (lab.data / UPLOADED).read_bytes() == b"another"


@pytest.mark.parametrize(("command", "most_bytes"), [("backup", 10**6), ("restore", 10**5)])
def test_a_full_disk_leaves_nothing_half_made(site, lab, command, most_bytes):
    if sys.platform != "linux":
        unavailable("only Linux can limit another process")
    import resource

    lab.run("restore", site.archive)
    (lab.data / UPLOADED).write_bytes(bytes(2 * 10**6))
    archive = lab.folder / "disk" / "site.zip"
    archive.parent.mkdir()
    shutil.copy(site.archive, archive)
    data = lab.data if command == "backup" else archive.parent / "data"
    words = [sys.executable, "-B", "-m", "evalapp", command, archive, "--data", data]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
        message = process.communicate()[1]
    assert process.returncode == 1
    assert "has room" in message and "Traceback" not in message
    assert list(archive.parent.iterdir()) == [archive]
    assert archive.read_bytes() == site.archive.read_bytes()
