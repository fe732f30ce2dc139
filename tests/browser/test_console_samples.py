from playwright.sync_api import expect

from tests.browser.audit import audit, audit_both_ways
from tests.browser.visitor import Visitor
from tests.support import toml_tests

PLAYING = "[...document.querySelectorAll('audio')].map((audio) => !audio.paused)"


def test_samples_play_one_at_a_time_and_a_preview_leaves_a_real_listener_alone(lab, admin, visit):
    lab.tones(sentences=2, seconds=8).build(tests=toml_tests("mos\npractice = 0\ntrials = 2"))
    admin.goto(f"{lab.address}/admin/studies/trial-run/samples")
    admin.get_by_label("Sentence").select_option("s02")
    expect(admin.get_by_role("button", name="Next")).to_be_disabled()
    expect(admin.locator("image[href]")).to_have_count(3, timeout=30_000)
    plot = admin.locator(".plot > svg").first
    plot.click(position={"x": plot.bounding_box()["width"] / 4, "y": 20})
    admin.keyboard.press("3")
    assert admin.evaluate(PLAYING) == [False, False, True]
    assert float(admin.locator(".playhead").last.get_attribute("x1").rstrip("%")) >= 24
    admin.keyboard.press("3")
    assert admin.evaluate(PLAYING) == [False] * 3
    audit_both_ways(admin)

    link = f"{lab.address}/s/trial-run"
    real = visit(link, context=admin.context).skip_to()
    with admin.expect_popup() as opened:
        admin.get_by_role("button", name="Preview").click()
    preview = Visitor(opened.value)
    assert preview.kind == "welcome"
    expect(preview.page.get_by_text("Preview.")).to_be_visible()
    preview.skip_to().advance(preview.choice(3).click)
    audit(preview.page)
    reached = preview.step_id
    preview.page.reload()
    expect(preview.view).to_have_attribute("data-step", reached)

    preview.page.goto(link)
    expect(preview.view).to_have_attribute("data-step", real.step_id)
    expect(preview.choice(3)).to_be_disabled()
    expect(preview.page.get_by_text("Preview.")).to_have_count(0)
