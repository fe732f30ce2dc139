from playwright.sync_api import expect

from evalapp.services.uploads.catalogue import list_uploads
from tests.browser.audit import audit_both_ways
from tests.console.sender import zipped


def drop(page, paths):
    """As from a file manager, so that the page gets real folder entries."""
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for event in "dragEnter", "dragOver", "drop":
        session.send("Input.dispatchDragEvent", {"type": event, "x": 9, "y": 99, "data": data})


def test_zips_and_folders_become_uploads(lab, admin):
    lab.tones(sentences=2, systems=["a", "b", "c"])
    (lab.folder / "b/s02.wav").unlink()
    (lab.folder / "c/s02.wav").write_bytes(bytes(5_000_000))
    (lab.folder / "bad.zip").write_bytes(zipped("../s01.wav"))
    admin.goto(f"{lab.address}/admin/audio")
    admin.get_by_label("Choose zips").set_input_files(lab.folder / "bad.zip")
    expect(admin.get_by_role("alert")).to_contain_text("climbs out", timeout=15_000)
    audit_both_ways(admin)

    admin.route("**/pieces/1", lambda route: route.abort(), times=1)
    drop(admin, [lab.folder / name for name in "abc"])
    admin.wait_for_url("**/audio/a-b-c")
    for mark, count in ("usable", 4), ("missing", 1), ("broken", 1):
        expect(admin.get_by_role("img", name=mark)).to_have_count(count)
    audit_both_ways(admin)

    admin.goto(f"{lab.address}/admin/audio")
    for name in "ab":
        admin.get_by_label("Choose a folder").set_input_files(lab.folder / name)
    admin.get_by_role("button", name="Upload", exact=True).click()
    admin.wait_for_url("**/audio/a-b")
    assert [upload.folders for upload in list_uploads(lab.store)] == [["a", "b"], ["a", "b", "c"]]
    assert not list(lab.store.uploads.glob(".staging/*"))
