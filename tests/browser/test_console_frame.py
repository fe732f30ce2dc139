"""Slips that any page of the console must forgive."""

from playwright.sync_api import expect

from tests.console.experimenter import NAME, PASSWORD


def test_double_clicks_a_new_sign_in_and_a_narrow_screen(lab, admin):
    lab.tones().build()
    overview = f"{lab.address}/admin/studies/trial-run"
    admin.goto(overview)

    other = admin.context.new_page()
    other.goto(overview)
    other.get_by_role("button", name="Sign out").click()
    other.get_by_label("Name").fill(NAME)
    other.get_by_label("Password").fill(PASSWORD)
    other.get_by_role("button", name="Sign in").click()
    other.wait_for_url(f"{lab.address}/admin/")
    token = other.locator("[name=csrf_token]").first.input_value()
    expect(admin.locator("[name=csrf_token]").first).to_have_value(token)

    admin.get_by_role("button", name="Pause").click()
    reopen = admin.get_by_role("button", name="Open to listeners")
    second_click = """(button) => button.dispatchEvent(
      new MouseEvent("click", { detail: 2, bubbles: true, cancelable: true }))"""
    admin.wait_for_load_state()
    assert reopen.evaluate(second_click) is False

    admin.set_viewport_size({"width": 360, "height": 720})
    tabs = admin.get_by_role("navigation", name="Study")
    assert tabs.evaluate("(tabs) => tabs.scrollWidth <= tabs.clientWidth")
