import html
import io
import re
import subprocess
import sys
import zipfile
from concurrent.futures import Future
from pkgutil import resolve_name

import pytest
from click.testing import CliRunner

from evalapp.cli.results import exclude
from evalapp.services.arrival import Arrival
from evalapp.services.console import snapshot_job
from evalapp.services.console.listener_list import PAGE_ROWS, list_page
from evalapp.services.console.snapshots import forget_results, snapshots_folder
from evalapp.services.listen import Listening
from evalapp.store import listeners
from tests.support import SYSTEMS, identify, toml_tests

STUDY = "/admin/studies/trial-run"
TOP = 'comment = true\nconsent = "May we?"'
MARKUP = "=1+1 <script>alert(1)</script>"


class HeldWorkers:
    """Does the jobs in this process, and only when told to."""

    def __init__(self):
        self.jobs = []

    def submit(self, job, *arguments):
        self.jobs.append((Future(), resolve_name(job), arguments))
        return self.jobs[-1][0]

    def finish(self):
        while self.jobs:
            future, job, arguments = self.jobs.pop()
            try:
                future.set_result(job(*arguments))
            except OSError as error:
                future.set_exception(error)

    def close(self):
        pass


@pytest.fixture
def workers(console):
    console.client.application.extensions["workers"] = held = HeldWorkers()
    return held


@pytest.fixture
def ready(console, workers):
    def ready(page):
        console.get(f"{STUDY}/{page}")
        workers.finish()
        return console.get(f"{STUDY}/{page}").text

    return ready


def take_part(lab, comment="Fine", shift=0):
    listener = lab.listener().skip_to()
    while listener.step["kind"] == "trial":
        listener.answer(SYSTEMS.index(identify(listener.hear())[0]) + 1 + shift, response_ms=900)
    listener.skip_to("comment").answer({"comment": comment})
    return listener


def withdraw(lab, listener):
    Listening(lab.store).withdraw(listener.token)


def cached(lab):
    files = snapshots_folder(lab.store, "trial-run").rglob("*")
    return b"".join(path.read_bytes() for path in files if path.is_file())


def cells(page):
    return re.findall(r'<t[dh](?: class="n"| scope="row")?>([^<]*)<', page)


def test_the_page_and_downloads_are_the_exports(lab, console, ready):
    lab.tones().build(TOP)
    for shift in 0, 2:
        take_part(lab, MARKUP, shift)
    page = ready("results")
    lab.run("export", "trial-run", "--out", out := lab.folder / "out")
    written = {p.relative_to(out).as_posix(): p.read_bytes() for p in out.rglob("*") if p.is_file()}
    archive = zipfile.ZipFile(io.BytesIO(console.get(f"{STUDY}/results/files/export.zip").data))
    assert {name: archive.read(name) for name in archive.namelist()} == written
    links = dict(re.findall(r'href="([^"]+)">([^<]+\.csv)<', page))
    assert {name: console.get(url).data for url, name in links.items()} == {
        name: content for name, content in written.items() if name.endswith(".csv")
    }
    assert cells(page) == cells(written["report.html"].decode()) != []
    assert "inflates false findings" in page
    light, dark = (re.findall(f'{key}="([^"]+/plots/[^"]+)"', page) for key in ("src", "srcset"))
    assert len(light) == len(dark) == sum(name.endswith(".svg") for name in written)
    for url in dark:
        svg = console.get(url).text
        assert 'fill="#edf0f5"' in svg
        assert not re.search("#171c26|style|data:", svg)
    assert console.get(f"{STUDY}/results/files/../tables.json").status_code == 404

    # Two listeners give a very wide interval, which is read within the scale and exported whole.
    assert "1.00 to 5.00" in cells(page)
    assert lab.export()("mos/summary")["ci_high"].min() > 5

    for address in "listeners", "listeners/L002":
        page = ready(address)
        assert MARKUP in html.unescape(page)
        assert "<script>alert" not in page
    trials = re.findall(r'"row">\d+</th>\s*<td>(\w+)</td><td>(\w+)</td><td>(\d)</td>', page)
    own = lab.export()("mos/responses").query("listener == 'L002'")
    assert trials == list(own[["system", "sentence", "score"]].astype(str).itertuples(index=False))


def test_figures_and_files_say_when_they_are_out_of_date(lab, console, workers, ready):
    lab.tones().build(TOP)
    assert "Working out the figures" in console.get(f"{STUDY}/results").text
    assert "Nobody has answered yet" in ready("results")
    take_part(lab)
    version = re.search(r'id="standing" data-version="(\w+)"', ready("results"))[1]
    assert console.get(f"{STUDY}/results?watching={version}").status_code == 204
    take_part(lab)
    assert "More has come in" in console.get(f"{STUDY}/results?watching={version}").text
    assert not workers.jobs
    file = f"{STUDY}/results/files/listeners.csv"
    assert console.get(file).status_code == 303
    assert "-as-of-" in console.get(f"{file}?old=1").headers["Content-Disposition"]
    assert len(workers.jobs) == 1
    workers.finish()
    fresh = console.get(f"{file}?old=1")
    assert "L002" in fresh.text
    assert fresh.headers["Content-Disposition"].endswith("trial-run-listeners.csv")
    lab.build(f'{TOP}\ntitle = "Retitled"')
    assert console.get(file).status_code == 303


def test_nothing_of_a_withdrawn_listener_is_served_or_kept(lab, console, ready, monkeypatch):
    lab.tones().build(TOP)
    first, second, _ = (take_part(lab, f"secret {n}") for n in (1, 2, 3))
    plot = re.search('src="([^"]+/plots/[^"]+)"', ready("results"))[1]
    assert b"secret 1" in cached(lab)
    withdraw(lab, first)
    assert console.get(plot).status_code == 404
    assert b"secret 1" not in cached(lab)
    assert console.get(f"{STUDY}/listeners/L001").status_code == 404

    analyse = snapshot_job.results_of
    with monkeypatch.context() as patch:
        patch.setattr(snapshot_job, "results_of", lambda s: withdraw(lab, second) or analyse(s))
        snapshot_job.make(lab.data, "trial-run", listeners.REAL)
    assert b"secret 2" not in cached(lab)
    assert re.findall(r">(L\d+)</a>", ready("listeners")) == ["L003"]
    forget_results(lab.store, "trial-run")
    assert cached(lab) == b""


def test_exclusion_is_stated_everywhere_and_can_be_undone(lab, console, ready):
    lab.tones().build(TOP)
    for shift in 0, 2:
        take_part(lab, shift=shift)
    before = lab.export()("mos/responses")
    assert console.post(f"{STUDY}/listeners/L002/exclude", reason=" ").status_code == 422
    assert console.post(f"{STUDY}/listeners/L009/exclude", reason="x").status_code == 404
    assert console.post(f"{STUDY}/listeners/L002/exclude", reason=MARKUP).status_code == 303
    read = lab.export()
    assert read("listeners")["excluded"].fillna("").tolist() == ["", f"by hand: {MARKUP}"]
    assert read("mos/summary")["mean"].tolist() == [1, 2, 3]
    assert read("mos/summary_with_excluded")["mean"].tolist() == [2, 3, 4]
    assert MARKUP in " ".join(lab.run("results", "trial-run").split())
    page = ready("results")
    assert "<script>alert" not in page
    assert f"excluded 1 listener by hand, from all tests: L002 (“{MARKUP}”)" in html.unescape(page)
    assert re.findall(r">(L\d+)</a>", ready("listeners?show=excluded")) == ["L002"]
    assert console.post(f"{STUDY}/listeners/L002/undo").status_code == 303
    assert lab.export()("mos/responses").equals(before)


def test_the_command_excludes_and_undoes(lab):
    def run(*words):
        return CliRunner().invoke(exclude, ["trial-run", "L001", *words, "--data", str(lab.data)])

    lab.tones().build()
    lab.listener().skip_to().answer()
    assert run().exit_code == run("--undo", "--reason", "x").exit_code == 2
    assert "at most 300" in str(run("--reason", "x" * 301).exception)
    assert run("--reason", "Took it\ntwice").exit_code == 0
    assert "L001 (by hand: Took it twice)" in lab.run("results", "trial-run")
    assert run("--undo").exit_code == 0
    assert "nothing to undo" in str(run("--undo").exception)


def test_simulated_listeners_are_apart_and_previews_never_count(lab, console, ready):
    lab.tones().build()
    lab.run("simulate", "trial-run", "--listeners", 2)
    Listening(lab.store).join("trial-run", Arrival(), kind=listeners.PREVIEW)
    page = ready("listeners")
    assert "Nobody has joined yet" in page
    assert "listeners?simulated=1" in page
    assert "<strong>Simulated listeners." in ready("results?simulated=1")
    assert "simulated-002" in ready("listeners?simulated=1")
    assert "<strong>Simulated listeners." in ready("listeners/simulated-002")
    saved = console.get(f"{STUDY}/results/files/report.html?simulated=1").headers
    assert saved["Content-Disposition"] == "attachment; filename=trial-run-simulated-report.html"


def test_a_failure_is_shown_and_retried_only_when_asked(lab, console, workers, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    lab.tones().build()
    monkeypatch.setattr(snapshot_job, "atomic_write", full_disk)
    console.get(f"{STUDY}/results")
    workers.finish()
    assert "No space left" in console.get(f"{STUDY}/results?watching=0").text
    assert not workers.jobs
    console.get(f"{STUDY}/results")
    assert workers.jobs


def test_the_list_is_filtered_sorted_and_paged():
    blank = dict.fromkeys(["flags", "excluded", "device", "browser", "participant", "comment"], "")
    rows = [
        blank | {"id": n, "listener": f"L{n:03}", "seconds": n if n % 2 else None}
        for n in range(995, 995 + PAGE_ROWS + 2)
    ]
    rows[7]["comment"] = "Too LOUD"

    def ids(show="", search="", order="", number=1):
        return [row["id"] for row in list_page(rows, show, search, order, number).rows]

    assert ids(order="listener")[4:6] == [999, 1000]
    assert ids(order="-seconds")[:2] == [1045, 1043]
    assert ids(order="seconds", number=99) == [1044, 1046]
    assert ids(search=" loud") == ids(show="commented") == [1002]
    assert ids(show="nonsense", order="nonsense", number=-1) == ids()


def test_these_pages_load_nothing_numerical_into_the_server():
    code = "import sys, evalapp.web.console.results, evalapp.web.console.listeners as _\n"
    code += "assert not {'numpy', 'pandas', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_listeners_page_has_their_checks_questions_and_sliders(lab, console, workers):
    top = 'sound_check = true\n[[questions]]\nname = "age"\ntext = "How old?"\nrange = [20, 40]'
    lab.tones().build(top, toml_tests('mushra\nreference = "wagtail"'))
    lab.run("simulate", "trial-run", "--listeners", 1)
    page = console.get(f"{STUDY}/listeners/simulated-001").text
    assert re.search(r"Beeps check, attempt 1</dt><dd>(\d) of \1 right", page)
    assert re.search(r"How old\?</dt><dd[^>]*>30", page)
    assert ">Slider</th>" in page


def test_a_rehearsal_can_be_found_and_followed_from_tab_to_tab(lab, console, ready):
    lab.tones().build()
    assert f'href="{STUDY}/samples#rehearse"' in ready("listeners?simulated=1")
    assert 'id="rehearse"' in console.get(f"{STUDY}/samples").text
    lab.run("simulate", "trial-run", "--listeners", 2)
    page = console.get(f"{STUDY}/listeners/simulated-001").text
    assert f'href="{STUDY}/results?simulated=1"' in page
    assert "<dt>Time taken</dt><dd>–</dd>" in page
