import tomllib

from playwright.sync_api import expect

from evalapp.services.console.editing import design_of, save_draft
from tests.browser.audit import audit, audit_both_ways
from tests.console.designer import uploaded
from tests.console.experimenter import Experimenter


def test_the_form_and_the_file_are_one_design_and_no_work_is_lost(lab, admin):
    uploaded(Experimenter(lab).sign_in())
    admin.goto(f"{lab.address}/admin/new")
    audit(admin)
    admin.get_by_role("button", name="Use outputs").click()
    summary = admin.get_by_role("complementary", name="Summary")
    admin.get_by_label("Title", exact=True).fill("Two voices")
    admin.get_by_role("button", name="Add Preference").click()
    trials = admin.get_by_role("group", name="Test 2").get_by_label("Trials a listener")
    trials.fill("0")
    expect(summary).to_contain_text("should be at least 1")
    expect(trials).to_have_attribute("aria-invalid", "true")
    trials.fill("3")
    expect(summary).to_contain_text("3 trials a listener", timeout=60_000)
    audit_both_ways(admin)

    admin.get_by_role("button", name="Study file").click()
    source = admin.get_by_role("textbox", name="Study file")
    expect(source).to_be_visible()
    source.fill(f"comment = true  # mine\n{source.input_value()}")
    admin.get_by_role("button", name="Form", exact=True).click()
    expect(admin.get_by_label("Closing comment")).to_be_checked()

    with admin.expect_event("dialog") as warning:
        admin.once("dialog", lambda dialog: dialog.dismiss())
        admin.get_by_role("link", name="Overview").click(no_wait_after=True)
    assert warning.value.type == "beforeunload"

    save_draft(lab.store, "outputs", f"{design_of(lab.store, 'outputs').text}# theirs\n", None)
    admin.get_by_role("button", name="Save", exact=True).click()
    admin.get_by_role("button", name="Replace it with mine").click()
    expect(admin.get_by_text("Saved.", exact=True)).to_be_visible()
    text = design_of(lab.store, "outputs").text
    study = tomllib.loads(text)
    assert (study["title"], study["tests"][1]) == (
        "Two voices",
        {"type": "preference", "trials": 3},
    )
    assert text.startswith("comment = true  # mine\n")
