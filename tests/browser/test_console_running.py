from playwright.sync_api import expect

from tests.browser.audit import audit_both_ways
from tests.console.drafting import save_draft


def test_build_open_and_watch_a_study(lab, admin):
    save_draft(lab)
    admin.reload()
    admin.get_by_role("link", name="trial-run").click()
    admin.get_by_role("button", name="Build", exact=True).click()
    admin.get_by_role("button", name="Open to listeners").click(timeout=60_000)
    expect(admin.get_by_label("Link for listeners")).to_have_value(f"{lab.address}/s/trial-run")
    lab.listener().skip_to().answer()
    expect(admin.get_by_text("1 answer so far")).to_be_visible(timeout=15_000)
    audit_both_ways(admin)
