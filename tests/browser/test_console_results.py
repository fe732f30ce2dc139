import zipfile

from playwright.sync_api import expect

from tests.browser.audit import audit_both_ways


def test_results_fill_in_and_a_listener_is_excluded(lab, admin):
    lab.tones().build()
    for _ in range(2):
        lab.listener().skip_to("done")
    admin.goto(f"{lab.address}/admin/studies/trial-run/results")
    with admin.expect_download(timeout=60_000) as download:
        admin.get_by_role("link", name="Download everything").click(timeout=60_000)
    assert "mos/summary.csv" in zipfile.ZipFile(download.value.path()).namelist()
    expect(admin.locator(".plots img").first).not_to_have_js_property("naturalWidth", 0)
    audit_both_ways(admin)
    admin.get_by_role("navigation", name="Study").get_by_role("link", name="Listeners").click()
    audit_both_ways(admin)
    admin.get_by_role("link", name="L002").click()
    audit_both_ways(admin)
    admin.get_by_label("Reason").fill("Took it twice")
    admin.get_by_role("button", name="Exclude L002").click()
    admin.get_by_role("link", name="All listeners").click()
    expect(admin.get_by_role("cell", name="by hand: Took it twice")).to_be_visible(timeout=30_000)
