"""One study with every type and every kind of page, taken in three ways."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evalapp.protocols import PROTOCOLS
from tests.site.test_around_trials import beeps_counted
from tests.support import SYSTEMS, VOICES, identify, is_low_passed, speaker_of, toml_tests

TOP = """consent = "We keep your answers, and nothing that names you."
comment = true
sound_check = true
break_every = 2
questions = [
  { name = "age", text = "Your age", range = [0, 120] },
  { name = "ears", text = "Your hearing", choices = ["Good", "Impaired"] },
  { name = "tongues", text = "Your languages", choices = ["English", "Finnish"], multiple = true },
]
[recruiting]
completion_code = "C0DE1234"
completion_url = "https://crowd.example/done"
"""
THREE = f"systems = {list(SYSTEMS)}\ntrials = 3\npractice = 0"
KEYS = {
    "preference": f"{THREE}\nno_preference = true",
    "mushra": "reference = 'kestrel'\nsystems = ['plover', 'wagtail']\ntrials = 2\npractice = 0",
    "sinewave": "trials = 3\nteach = 'if-needed'\nspeakers = ['ann', 'bea']",
}
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}


class Mouse:
    def __init__(self, visitor):
        self.page = visitor.page

    def press(self, control):
        control.click()

    def slide(self, slider, score):
        slider.fill(str(score))

    def type(self, field, text):
        field.fill(text)


class Keyboard(Mouse):
    def reach(self, control):
        expect(control).to_be_enabled()
        for _ in range(40):
            if control.evaluate("(node) => node === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError("Tab does not reach it")

    def press(self, control):
        expect(control).to_be_enabled()
        shortcut = (control.get_attribute("aria-keyshortcuts") or "Enter").split()[0]
        if shortcut == "Enter":
            self.reach(control)
        self.page.keyboard.press(
            "Space" if shortcut == "Enter" else shortcut.replace("Space", " ").lower()
        )

    def slide(self, slider, score):
        expect(slider).to_be_focused()
        for key in ["Home", *["PageUp"] * (score // 10), *["ArrowRight"] * (score % 10)]:
            self.page.keyboard.press(key)

    def type(self, field, text):
        self.reach(field)
        self.page.keyboard.type(text)


def judge(kind, visitor, hands, number):
    """Answer one trial, and return the rows that the export should have for it."""
    page = visitor.page
    plays = page.locator(".play")
    wavs = [visitor.clip(index) for index in range(plays.count())]
    if kind == "mushra":
        rows = []
        hands.press(plays.first)
        expect(plays.first).to_have_attribute("data-heard", "")
        for index, wav in enumerate(wavs[1:]):
            slider, (system, sentence) = page.get_by_role("slider").nth(index), identify(wav)
            expect(slider).to_be_disabled()
            hands.press(plays.nth(index + 1))
            hands.slide(slider, score := 31 * index + number)
            system = "anchor-3500" if is_low_passed(wav) else system.replace("kestrel", "reference")
            rows.append({"system": system, "sentence": sentence, "score": score})
        visitor.advance(lambda: hands.press(page.locator(".primary")))
        return rows
    choices = page.locator(".choice")
    index = [0, -1, 1][number] % choices.count()
    label = choices.nth(index).locator(".label").inner_text()
    hands.press(plays.first)
    visitor.advance(lambda: hands.press(choices.nth(index)))
    if kind == "sinewave":
        return [{"speaker": speaker_of(wavs[0]), "answer": label}]
    *others, (last, sentence) = map(identify, wavs)
    if kind == "abx":
        return [
            {"system": last, "sentence": sentence, "correct": int(others[index][0] == "target")}
        ]
    if kind not in {"ccr", "preference"}:
        return [{"system": last, "sentence": sentence, "score": index + 1}]
    first = others[0][0]
    a, b = sorted([first, last])
    row = {"system_a": a, "system_b": b, "sentence": sentence, "first_played": first}
    if kind == "ccr":
        second_is = {"Much worse": -3, "Worse": -2, "Much better": 3}[label]
        return [row | {"score": second_is if last == a else -second_is}]
    return [row | {"choice": {a: "a", b: "b", None: "equal"}[{"A": first, "B": last}.get(label)]}]


def get_past(visitor, hands):
    """Any step but a trial."""
    page, kind = visitor.page, visitor.kind
    if kind == "hearing":
        hands.press(page.locator(".play"))
        return visitor.advance(lambda: hands.press(visitor.choice(beeps_counted(visitor.clip()))))
    if kind in {"volume", "teaching"}:
        expect(page.locator(".primary")).to_be_disabled()
        hands.press(page.locator(".play").first)
    if kind == "questions":
        hands.type(page.get_by_label("Your age"), "41")
        hands.press(page.get_by_label("Good"))
        hands.press(page.get_by_label("Finnish"))
    if kind == "comment":
        hands.type(page.get_by_role("textbox"), "1 <b>a</b> r")
    return visitor.advance(lambda: hands.press(page.locator(".primary")))


@pytest.mark.parametrize(
    ("width", "scheme", "using"),
    [(360, "light", Mouse), (1280, "dark", Mouse), (640, "light", Keyboard)],
)
def test_every_type_is_accessible_and_the_export_agrees(lab, visit, width, scheme, using):
    tests = toml_tests(*(f"{kind}\n{KEYS.get(kind, THREE)}" for kind in PROTOCOLS))
    lab.tones(4, VOICES).build(TOP + lab.voices(6), tests, VOICES)
    visitor = visit(f"{lab.serve()}/s/trial-run", width)
    visitor.page.emulate_media(color_scheme=scheme)
    if width == 640:  # a 1280 × 720 window at 200% zoom
        visitor.page.set_viewport_size({"width": 640, "height": 360})
    hands, audited = using(visitor), set()
    kinds = iter(PROTOCOLS)
    expected = {}
    while True:
        step, title = visitor.kind, visitor.view.locator("h1").inner_text()
        if "How it works" in title:
            kind, number = next(kinds), 0
        look = step, kind if step == "trial" else None
        if look not in audited and using is Mouse:
            audited.add(look)
            audit = Axe().run(visitor.page, options=WCAG)
            assert audit.violations_count == 0, audit.generate_report()
        if step == "done":
            break
        if step == "trial":
            expected.setdefault(kind, []).extend(judge(kind, visitor, hands, number))
            number += 1
        else:
            get_past(visitor, hands)
    expect(visitor.view).to_contain_text("C0DE1234")

    read = lab.export(report=True)
    assert list(expected) == list(PROTOCOLS)
    for kind, rows in expected.items():
        assert read(f"{kind}/responses")[list(rows[0])].to_dict("records") == rows, kind
    [row] = read("listeners").itertuples()
    assert (row.age, row.ears, row.tongues, row.comment) == (41, "Good", "Finnish", "1 <b>a</b> r")
