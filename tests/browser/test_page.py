"""What the page does beside taking answers."""

import json
import re

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evalapp.study.texts import DEFAULT_TEXTS
from tests.browser.test_every_type import WCAG
from tests.support import SYSTEMS, VOICES, toml_tests, tone, write

# Passes everything that reaches the loudspeakers through a recorder.
RECORDER = """
const connect = AudioNode.prototype.connect;
window.recorded = [];
let tap;
AudioNode.prototype.connect = function (to) {
  if (to !== this.context.destination) return connect.call(this, to);
  if (!tap) {
    tap = this.context.createScriptProcessor(16384, 1, 1);
    tap.onaudioprocess = (event) => recorded.push([...event.inputBuffer.getChannelData(0)]);
    connect.call(tap, to);
    window.rate = this.context.sampleRate;
  }
  return connect.call(this, tap);
};
"""


def accessible(page):
    return Axe().run(page, options=WCAG).violations_count == 0


def test_nothing_can_be_answered_until_the_reference_is_heard_too(lab, visit):
    lab.tones(4, VOICES)
    for sentence in range(1, 5):
        write(lab.folder / "target" / f"s{sentence:02}.wav", tone(300, 2))
    lab.build(tests=toml_tests("dcr\npractice = 0"), systems=VOICES)
    visitor = visit(f"{lab.serve()}/s/trial-run").skip_to("trial")
    visitor.button("Play Clip").click()
    visitor.button("Stop Reference").click()
    expect(visitor.button("Play again Clip")).to_be_visible()
    expect(visitor.choice(3)).to_be_disabled()
    visitor.rate(3)
    assert lab.export()("dcr/responses")["plays"].tolist() == ["2 1"]


def test_mushra_switches_without_a_click(lab, visit):
    for system, hz in zip(SYSTEMS, [200, 173, 131], strict=True):
        write(lab.folder / system / "a.wav", tone(hz, 8))
    lab.build(tests=toml_tests("mushra\nreference = 'kestrel'\npractice = 0"))
    visitor = visit(f"{lab.serve()}/s/trial-run", script=RECORDER).skip_to("trial")
    for key in "rabcdrab":
        visitor.page.keyboard.press(key)
        visitor.page.wait_for_timeout(250)
    visitor.page.keyboard.press("b")
    visitor.page.wait_for_timeout(500)
    blocks, rate = visitor.page.evaluate("[recorded, rate]")
    blocks = np.array(blocks)
    peak = np.abs(blocks).max()
    assert (np.abs(blocks) > peak / 2).sum() > rate
    assert np.abs(np.diff(blocks)).max() < 2 * peak * 2 * np.pi * 200 / rate


def test_a_study_runs_right_to_left_with_no_english_left(lab, visit):
    def arabic(text):
        return " | ".join(
            "نص " + " ".join(re.findall(r"\{\w+\}", part)) for part in text.split("|")
        )

    texts = "\n".join(f"{k} = {json.dumps(arabic(t))}" for k, t in DEFAULT_TEXTS.items())
    top = f'title = "اختبار"\nlanguage = "ar"\nconsent = "موافقة"\ncomment = true\n[texts]\n{texts}'
    lab.tones().build(
        top, toml_tests("mos\ntrials = 1\npractice = 1", "ccr\ntrials = 1\npractice = 0")
    )
    visitor = visit(f"{lab.serve()}/s/trial-run", width=360)
    expect(visitor.page.locator("html")).to_have_attribute("dir", "rtl")
    while True:
        kind = visitor.kind
        # What a screen reader gets, without the names of roles and states.
        spoken = re.findall(r'"(.*?)"|: (.+)', visitor.page.locator("body").aria_snapshot())
        assert spoken
        assert not re.search("[A-Za-z]", "".join(map("".join, spoken))), spoken
        if kind == "done":
            break
        if kind in {"trial", "practice"}:
            visitor.rate(1)
        else:
            visitor.advance(visitor.page.locator(".primary").click)


def test_the_page_is_small_blind_and_all_its_own(lab, visit):
    lab.tones().build()
    address = lab.serve()
    page = visit(f"{address}/").page
    assert accessible(page)
    replies = []
    page.on("response", lambda reply: replies.append(reply))
    page.goto(f"{address}/s/trial-run", wait_until="networkidle")
    assert all(reply.url.startswith(address) for reply in replies)
    bodies = b"".join(page.request.get(url).body() for url in {reply.url for reply in replies})
    assert 10_000 < len(bodies) < 100_000
    assert not re.search("|".join(SYSTEMS), bodies.decode())


def test_the_back_button_and_a_restart_return_to_trial_seven(lab, visit):
    lab.tones(10).build(tests=toml_tests("mos\npractice = 0"))
    address = lab.serve()
    visitor = visit(f"{address}/s/trial-run").skip_to("trial")
    for _ in range(6):
        visitor.rate(2)
    visitor.page.goto(address)
    lab.kill()
    lab.serve(lab.port)
    visitor.page.go_back()
    expect(visitor.view).to_contain_text("7 of 30")
    assert accessible(visitor.page)
    visitor.rate(5)
    assert lab.export()("mos/responses")["score"].tolist() == [2] * 6 + [5]


def test_a_server_started_on_the_wrong_data_loses_no_answer(lab, visit):
    lab.tones().build(tests=toml_tests("mos\npractice = 0"))
    visitor = visit(f"{lab.serve()}/s/trial-run").skip_to("trial")
    visitor.play()
    expect(visitor.choice(4)).to_be_enabled()
    lab.kill()
    visitor.choice(4).click()
    lab.serve(lab.port, data=lab.folder / "elsewhere")
    expect(visitor.notice).to_contain_text("cannot be found", timeout=15_000)
    lab.kill()
    lab.serve(lab.port)
    visitor.button("Try again").click()
    expect(visitor.view).to_contain_text("2 of 12")
    assert lab.export()("mos/responses")["score"].tolist() == [4]


def test_a_full_disk_is_told_and_there_are_no_thanks_until_it_passes(lab, visit):
    lab.tones().build(tests=toml_tests("mos\npractice = 0\ntrials = 1"))
    visitor = visit(f"{lab.serve()}/s/trial-run").skip_to("trial")
    with lab.full_disk():
        visitor.play()
        visitor.choice(4).click()
        expect(visitor.notice).to_contain_text("not saved yet")
        assert accessible(visitor.page)
        assert visitor.kind == "trial"
    expect(visitor.view).to_contain_text("Thank you", timeout=15_000)
    assert lab.export()("mos/responses")["score"].tolist() == [4]


def test_crowd_links_on_one_computer_with_withdrawal_and_a_redirect(lab, visit):
    address = lab.serve()
    recruiting = (
        f'[recruiting]\nparticipant = "pid"\ncompletion_url = "{address}/?id={{participant}}"'
    )
    lab.tones().build(
        f"withdrawal = true\n{recruiting}", toml_tests("mos\ntrials = 2\npractice = 0")
    )
    visitor = visit(f"{address}/s/trial-run")
    visitor.button("Start").click()
    expect(visitor.view).to_contain_text("lacks your participant ID")
    assert accessible(visitor.page)
    visitor.page.goto(f"{address}/s/trial-run?pid=first")
    visitor.skip_to("trial").rate(1)
    visitor.page.on("dialog", lambda dialog: dialog.accept())
    visitor.button("Withdraw").click()
    expect(visitor.view).to_contain_text("You have left")
    visitor.page.goto(f"{address}/s/trial-run?pid=second")
    visitor.skip_to("done").page.wait_for_url(f"{address}/?id=second")
    assert lab.export()("listeners")["participant"].tolist() == ["second"]


def test_scrolling_or_reloading_a_mushra_page_changes_no_rating(lab, visit):
    lab.tones().build(tests=toml_tests("mushra\nreference = 'kestrel'\npractice = 0"))
    visitor = visit(f"{lab.serve()}/s/trial-run", width=360, has_touch=True, is_mobile=True)
    page = visitor.skip_to("trial").page
    page.set_viewport_size({"width": 360, "height": 400})
    for play in page.locator(".play").all()[:2]:
        play.tap()
        expect(play).to_have_attribute("data-heard", "")
    slider, score = page.get_by_role("slider").first, page.locator(".score").first
    box, touch = slider.bounding_box(), page.context.new_cdp_session(page)

    def drag(dx, dy):
        for index, kind in enumerate(["touchStart", *["touchMove"] * 10, "touchEnd"]):
            point = {"x": box["x"] + 20 + dx * index, "y": box["y"] + 20 + dy * index}
            points = [] if kind == "touchEnd" else [point]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    drag(12, 0)
    rated = score.inner_text()
    assert int(rated) > 50
    drag(0, -12)
    page.wait_for_function("() => scrollY > 0")
    assert score.inner_text() == slider.input_value() == rated
    page.reload()
    expect(score).to_have_text(rated)


def test_a_double_tap_gives_no_consent_and_a_closed_study_still_lets_one_withdraw(lab, visit):
    lab.tones().build('consent = "May we?"')
    visitor = visit(f"{lab.serve()}/s/trial-run")
    watch = """new MutationObserver(() => document.querySelector("[data-value=agree]")?.click())
        .observe(document.getElementById("view"), { childList: true })"""
    visitor.page.evaluate(f"() => {{ {watch} }}")
    visitor.button("Start").click()
    expect(visitor.button("I agree")).to_be_enabled()
    assert visitor.kind == "consent"
    lab.run("state", "trial-run", "closed")
    visitor.page.reload()
    expect(visitor.view).to_contain_text("has closed")
    visitor.page.on("dialog", lambda dialog: dialog.accept())
    visitor.button("Withdraw").click()
    expect(visitor.view).to_contain_text("You have left")
    assert lab.export()("listeners").empty


def test_an_invitation_carries_on_from_another_device(lab, visit):
    lab.tones().build("[recruiting]\ninvitation_only = true", toml_tests("mos\npractice = 0"))
    link = lab.run("invite", "trial-run", "colleague", "--site", lab.serve()).split()[1]
    visit(link).skip_to("trial").rate(4)
    phone = visit(link, width=360).skip_to("trial")
    expect(phone.view).to_contain_text("2 of 12")
    phone.rate(2)
    assert lab.export()("listeners")[["participant", "answers"]].values.tolist() == [
        ["colleague", 2]
    ]
