"""A new user's way from an empty server to statistics, with no terminal."""

import re
import zipfile

import pandas as pd
from playwright.sync_api import expect

from tests.browser.audit import audit
from tests.console.experimenter import NAME, PASSWORD
from tests.support import SYSTEMS

PATIENCE_MS = 120_000
COUNT_CLICKS = """addEventListener("click", (event) => {
  if (event.detail) sessionStorage.clicks = Number(sessionStorage.clicks ?? 0) + 1;
}, true)"""


def first_sign_in(lab, visit):
    lab.serve()
    link = next(re.search(r"http\S+", line)[0] for line in lab.server.stdout if "Console" in line)
    page = visit(link, script=COUNT_CLICKS).page
    page.set_default_timeout(PATIENCE_MS)
    audit(page)
    page.get_by_label("Name").fill(NAME)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create account")
    page.get_by_role("link", name="New study").first.click()
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, label, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_text(label).click()
    chooser.value.set_files(path)


def open_to_listeners(page):
    press(page, "Open to listeners")
    expect(page.get_by_role("heading", name="Listeners can join")).to_be_visible()
    return page.get_by_label("Link for listeners", exact=True).input_value()


def test_from_a_zip_of_two_speakers_to_the_statistics(lab, visit, shared_data):
    with zipfile.ZipFile(lab.folder / "arctic.zip", "w") as archive:
        for speaker in "bdl", "slt":
            shortest = sorted((shared_data / "arctic" / "slt").glob("*.wav"), key=size)[:6]
            for name in (file.name for file in shortest):
                archive.write(shared_data / "arctic" / speaker / name, f"arctic/{speaker}/{name}")
    page = first_sign_in(lab, visit)
    choose(page, "Choose zips", lab.folder / "arctic.zip")
    press(page, "Create a study")
    page.get_by_role("button", name="Add ABX").click()
    for test, trials in ("Test 1", "3"), ("Test 2", "1"):
        group = page.get_by_role("group", name=test)
        group.get_by_label("Trials a listener").fill(trials)
    press(page, "Save and build")

    with page.expect_popup(timeout=PATIENCE_MS) as opened:
        press(page, "Preview")
    expect(opened.value.get_by_text("Preview").first).to_be_visible()
    opened.value.locator(".primary").click()
    expect(opened.value.locator("#view")).to_have_attribute("data-kind", "page")
    opened.value.close()

    listener, given = visit(open_to_listeners(page), width=360), []
    while (kind := listener.kind) != "done":
        if kind in {"welcome", "page"}:
            listener.advance(listener.page.locator(".primary").click)
            continue
        value = "A" if listener.choice("A").count() else len(given) + 2
        listener.rate(value)
        given += [value] * (kind == "trial")

    page.get_by_role("link", name="Results", exact=True).click()
    with page.expect_download(timeout=PATIENCE_MS) as download:
        page.get_by_role("link", name="Download everything (zip)").click()
    with zipfile.ZipFile(download.value.path()) as export:
        files = {name.removeprefix("arctic/"): name for name in export.namelist()}
        mos, abx, overview, listeners = (
            pd.read_csv(export.open(files[f"{name}.csv"]))
            for name in ("quality/responses", "abx/responses", "overview", "listeners")
        )
    assert [*mos["score"], *abx["answer"]] == given == [2, 3, 4, "A"]
    assert len(listeners) == 1
    assert overview["system"].tolist() == ["baseline", "proposed", "natural"]
    assert (overview["theta_st"] > 0).all()


def size(path):
    return path.stat().st_size


def test_three_folders_take_at_most_ten_clicks_to_a_link(lab, visit):
    lab.tones()
    (lab.folder / "outputs").mkdir()
    for system in SYSTEMS:
        (lab.folder / system).rename(lab.folder / "outputs" / system)
    page = first_sign_in(lab, visit)
    choose(page, "Choose a folder", lab.folder / "outputs")
    press(page, "Create a study")
    press(page, "Save and build")
    link = open_to_listeners(page)
    assert 6 <= page.evaluate("Number(sessionStorage.clicks)") <= 10
    assert visit(link).skip_to("trial").choice(5).is_visible()
