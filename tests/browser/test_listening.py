import hashlib
import io

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from tests.support import identify

SHORT = '[[tests]]\ntype = "mos"\ntrials = 3\npractice = 1'


@pytest.fixture
def link(lab):
    lab.tones().build(tests=SHORT)
    return f"{lab.serve()}/s/trial-run"


def scores(lab):
    return lab.export()("mos/responses")["score"].tolist()


def test_real_speech_from_corpus_to_csv_with_a_reload_midway(lab, visit, shared_data):
    arctic = shared_data / "arctic"
    lab.build(
        f"[corpus]\npath = '{arctic}'\npairs = ['bdl:slt']\ntrain = 20\ntest = 8",
        '[[tests]]\ntype = "mos"\ntrials = 8',
        """baseline = { method = "mlgmm-d" }
        spectral = { method = "dkpls", aperiodicity = "gmm-f", voicing = "copy" }
        proposed = { method = "dkpls" }
        natural = { recording = "target" }""",
    )
    visitor = visit(f"{lab.serve()}/s/trial-run").skip_to("trial")
    clicks, clips = [2, 5, 1, 4, 3, 3, 5, 1], []
    for number, score in enumerate(clicks, start=1):
        if number == 5:
            visitor.page.reload()
        expect(visitor.view).to_contain_text(f"{number} of 8")
        clips.append(visitor.clip())
        visitor.rate(score)
    expect(visitor.view).to_contain_text("Thank you")

    read = lab.export()
    responses = read("mos/responses")
    assert responses["score"].tolist() == clicks
    assert responses["audio"].tolist() == [hashlib.sha256(clip).hexdigest() for clip in clips]
    for row, clip in zip(responses.itertuples(), clips, strict=True):
        speaker = "slt" if row.system == "natural" else "bdl"
        original, rate = soundfile.read(arctic / speaker / f"{row.sentence}.wav")
        heard = soundfile.read(io.BytesIO(clip))[0]
        assert abs(len(heard) - len(original)) < 0.01 * rate
        assert row.response_ms > 1000 * len(heard) / rate
        size = min(len(heard), len(original))
        assert (np.corrcoef(heard[:size], original[:size])[0, 1] > 0.999) == (speaker == "slt")
    summary = read("mos/summary").set_index("system")
    assert summary["mean"].to_dict() == responses.groupby("system")["score"].mean().to_dict()
    assert summary["n"].tolist() == [2] * 4
    assert read("overview")["mcd"].between(4, 7).tolist() == [True, True, True, False]


def test_a_phone_s_width_and_the_keyboard_alone(lab, link, visit):
    visitor = visit(link, width=360)
    keys, given = visitor.page.keyboard, []
    while visitor.kind != "done":
        if visitor.kind in {"welcome", "page"}:
            visitor.advance(lambda: keys.press("Enter"))
            continue
        score = len(given) + 1
        given.append([*identify(visitor.clip()), score])
        keys.press("5")  # too early to count
        expect(visitor.choice(5)).to_be_disabled()
        keys.press("Space")
        expect(visitor.choice(5)).to_be_enabled()
        visitor.advance(lambda score=score: keys.press(str(score)))
    assert (
        lab.export()("mos/responses")[["system", "sentence", "score"]].values.tolist() == given[1:]
    )


def test_a_stopped_clip_does_not_count_as_heard(lab, visit):
    lab.tones(seconds=2).build(tests=SHORT)
    visitor = visit(f"{lab.serve()}/s/trial-run").skip_to("practice")
    visitor.play()
    visitor.button("Stop").click()
    expect(visitor.button("Play")).to_be_visible()
    expect(visitor.choice(1)).to_be_disabled()


def test_the_next_clip_is_loaded_ahead(link, visit):
    visitor = visit(link).skip_to("trial")
    visitor.play()
    expect(visitor.choice(1)).to_be_enabled()
    visitor.page.route("**/audio/*", lambda route: route.abort())
    visitor.advance(visitor.choice(1).click)
    visitor.play()
    expect(visitor.choice(1)).to_be_enabled()


def test_an_answer_outlives_a_killed_server(lab, link, visit):
    visitor = visit(link).skip_to("trial")
    visitor.rate(1)
    visitor.rate(2)
    visitor.play()
    expect(visitor.choice(4)).to_be_enabled()
    lab.kill()
    visitor.choice(4).click()
    expect(visitor.notice).to_contain_text("not saved yet")
    assert visitor.kind == "trial"
    lab.serve(lab.port)
    expect(visitor.view).to_contain_text("Thank you", timeout=15_000)
    assert scores(lab) == [1, 2, 4]


def test_an_unsent_answer_outlives_a_closed_tab(lab, link, visit):
    visitor = visit(link).skip_to("trial")
    visitor.page.route("**/steps/*", lambda route: route.abort())
    visitor.play()
    visitor.choice(2).click()
    expect(visitor.notice).to_contain_text("not saved yet")
    visitor.page.close()
    expect(visit(link, context=visitor.page.context).view).to_contain_text("2 of 3")
    assert scores(lab) == [2]


def test_a_double_click_and_a_stale_tab_give_one_answer(lab, link, visit):
    first = visit(link).skip_to("trial")
    second = visit(link, context=first.page.context).skip_to("trial")
    first.play()
    first.advance(first.choice(5).dblclick)
    second.rate(1)
    expect(second.view).to_contain_text("2 of 3")
    expect(second.notice).to_be_empty()
    assert scores(lab) == [5]


def test_audio_that_fails_cannot_be_rated_and_is_retried(link, visit):
    visitor = visit(link)
    visitor.page.route("**/audio/*", lambda route: route.abort())
    visitor.skip_to("practice").play()
    expect(visitor.notice).to_contain_text("did not load")
    expect(visitor.choice(3)).to_be_disabled()
    visitor.page.unroute("**/audio/*")
    visitor.button("Try again").click()
    expect(visitor.choice(3)).to_be_enabled()


def test_a_second_person_starts_afresh_on_the_same_computer(lab, link, visit):
    visitor = visit(link).skip_to("done")
    visitor.page.on("dialog", lambda dialog: dialog.accept())
    visitor.button("Start as a new listener").click()
    visitor.skip_to("trial").rate(1)
    assert lab.export()("listeners")["answers"].tolist() == [3, 1]
