from click.testing import CliRunner
from sqlalchemy import func, select

from evalapp.cli import main
from evalapp.services.build import build_study
from evalapp.services.deletion import delete_study
from evalapp.store.tables import Base
from tests.console.drafting import save_draft
from tests.support import identify, on_both_databases

STUDY = "/admin/studies/trial-run"


def row_counts(lab):
    with lab.store.read() as connection:
        tables = Base.metadata.tables.items()
        return {n: connection.scalar(select(func.count()).select_from(t)) for n, t in tables}


def stored_audio(lab):
    return {identify(path.read_bytes()) for path in lab.data.glob("audio/*/*.wav")}


@on_both_databases
def test_deleting_erases_all_of_one_study_and_nothing_of_another(lab, console):
    lab.tones().build(name="other", systems=["kestrel"])
    bystander = lab.listener("other").skip_to()
    rows, audio = row_counts(lab), stored_audio(lab)
    lab.build(systems=["kestrel", "wagtail"])
    lab.build(systems=["kestrel", "plover"])
    save_draft(lab)
    code = lab.run("invite", "trial-run", "a-private-label").strip().partition("=")[2]
    lab.listener(invitation=code).skip_to().answer()
    cache = lab.data / "cache/console/trial-run/results"
    cache.mkdir(parents=True)

    assert "1 answer from real listeners" in console.get(f"{STUDY}/delete").text
    assert console.post(f"{STUDY}/delete", name="other").status_code == 422
    assert console.post(f"{STUDY}/delete", name="trial-run").status_code == 303
    assert (row_counts(lab), stored_audio(lab)) == (rows, audio)
    assert not cache.parent.exists()
    assert not any(b"a-private-label" in file.read_bytes() for file in lab.data.glob("*.sqlite3*"))
    assert console.get(STUDY).status_code == 404
    assert console.post("/admin/studies/../delete", name="..").status_code == 404
    assert identify(bystander.hear()) in audio


def test_a_build_keeps_the_audio_that_it_shares_with_a_study_deleted_meanwhile(lab):
    lab.tones().build(systems=["kestrel", "plover"])

    def progress(label, done, total):
        if (label, done) == ("Levelling", total):
            delete_study(lab.store, "trial-run")

    build_study(lab.study(name="heir", systems=["kestrel"]), lab.data, progress=progress)
    assert stored_audio(lab) == {("kestrel", f"s0{n}") for n in range(1, 5)}


def test_a_study_that_takes_a_deleted_ones_ids_shows_nothing_of_it(lab, console):
    lab.tones().build('title = "Before"', systems=["kestrel"])
    earlier = lab.listener().skip_to()
    earlier.answer()
    assert "1 answer so far" in console.get(STUDY).text
    words = ["delete", "trial-run", "--data", str(lab.data)]
    assert "nothing was deleted" in CliRunner().invoke(main, words, input="y\n").output
    assert (
        "is deleted, with 1 answer" in CliRunner().invoke(main, words, input="trial-run\n").output
    )

    lab.build('title = "After"', systems=["plover"])
    assert "After" in lab.client.get("/s/trial-run").text
    assert identify(lab.listener().skip_to().hear())[0] == "plover"
    assert earlier.put(1).status_code == 404
    assert "No answers yet" in console.get(STUDY).text
