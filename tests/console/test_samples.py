import html
import io
import json
import re
import time
from concurrent.futures import Future

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.image import imread

from evalapp.services.console.drawing import draw_sample
from evalapp.services.console.pictures import MOST_QUEUED
from evalapp.store import builds
from tests.support import SYSTEMS, identify, speaker_of, toml_tests, tone, write

PAGE = "/admin/studies/trial-run/samples"


def cards(page):
    """The address under which each card's audio and pictures lie, by its label."""
    found = re.findall(r'<article[^>]*aria-label="([^"]+)".*?src="([^"]+)/audio"', page, re.DOTALL)
    return dict(found)


def link(page, label):
    found = re.search(f'href="([^"#]+)#item">{label}<', page)
    return found and html.unescape(found[1])


def levels_dbfs(png):
    """Read back by the colour map, with the lowest frequency first."""
    pixels = imread(io.BytesIO(png))[::-1, :, :3]
    palette = colormaps["magma"](np.arange(256))[:, :3]
    shades = np.array([np.abs(row[:, None] - palette).sum(axis=2).argmin(axis=1) for row in pixels])
    return -100 + 80 * shades / 255


def drawn(folder, samples, rate):
    paths = folder / "a.png", folder / "a.json"
    draw_sample(write(folder / "a.wav", samples, rate), *paths)
    return levels_dbfs(paths[0].read_bytes()), json.loads(paths[1].read_text())


@pytest.mark.parametrize("rate", [8000, 22050])
def test_a_spectrogram_puts_a_tone_at_its_time_frequency_and_level(tmp_path, rate):
    burst = np.pad(tone(3000, 0.5, rate, amplitude=0.01), (3 * rate // 2, rate // 2))
    levels, _ = drawn(tmp_path, burst, rate)
    rows, columns = levels.shape
    middle = levels[:, round(columns * 0.7)]
    assert middle.argmax() / (rows - 1) * rate / 2 == pytest.approx(3000, abs=63)
    assert middle.max() == pytest.approx(-40, abs=0.7)
    sounding = np.flatnonzero(levels.max(axis=0) > -46) / columns * 2.5
    assert sounding[[0, -1]] == pytest.approx([1.5, 2], abs=0.01)


@pytest.mark.parametrize("harmonics", [1, 15])
def test_a_contour_follows_a_known_glide_and_is_empty_in_silence(tmp_path, harmonics):
    true_hz = np.geomspace(120, 240, 16000)
    phase = 2 * np.pi * np.cumsum(true_hz) / 16000
    glide = sum(np.sin(n * phase) / n for n in range(1, harmonics + 1)) / 10
    _, contour = drawn(tmp_path, np.pad(glide, 4000), 16000)
    f0_hz = np.array(contour["f0_hz"])
    assert f0_hz[60:240] == pytest.approx(true_hz[::80][10:190], rel=0.02)
    assert not f0_hz[:40].any() and not f0_hz[260:].any()
    assert contour["median_hz"] == pytest.approx(170, abs=3)


def test_every_item_is_reached_and_plays_what_listeners_get(lab, console):
    lab.tones().build()
    address, heard = PAGE, {}
    while address:
        page = console.get(address).text
        assert list(cards(page)) == list(SYSTEMS)
        for system, sample in cards(page).items():
            wav = console.get(f"{sample}/audio").data
            assert identify(wav)[0] == system
            heard[identify(wav)] = wav
        address = link(page, "Next")
    assert len(heard) == 12
    assert link(page, "Previous").endswith("sentence=s03")
    served = lab.listener().skip_to().hear()
    assert heard[identify(served)] == served
    part = console.get(f"{sample}/audio", headers={"Range": "bytes=4-9"})
    assert (part.status_code, part.data) == (206, wav[4:10])
    assert console.get(f"{PAGE}?pair=a:b").status_code == 404

    lab.build(systems=SYSTEMS[:2], name="other")
    for kind in "audio", "contour", "spectrogram":
        assert console.get(f"{sample.replace('trial-run', 'other')}/{kind}").status_code == 404


def test_a_pair_has_its_recordings_and_scores_and_speakers_their_sinewaves(lab, console):
    corpus = lab.voices()
    sinewave = 'sinewave\nteach = "always"'
    systems = 'same = { recording = "source" }\nreal = { recording = "target" }'
    pairs = f'{corpus}pairs = ["ann:dan"]\ntrain = 2\ntest = 2'
    lab.build(pairs, toml_tests("mos", sinewave), systems)
    page = console.get(PAGE).text
    voices = {k: speaker_of(console.get(f"{v}/audio").data) for k, v in cards(page).items()}
    assert voices == {
        **{"Source, Recording of ann": "ann", "Target, Recording of dan": "dan"},
        **{"same": "ann", "real": "dan"},
    }
    assert "Sentence 3." in page
    with lab.store.read() as connection:
        first = builds.samples(connection, builds.current(connection, "trial-run").id)[0]
    assert f"<dd>{first.mcd:.2f} dB</dd>" in page

    lab.build(corpus, toml_tests(sinewave), "", name="hums")
    shown = cards(console.get("/admin/studies/hums/samples").text)
    assert {"ann, Recording", "ann, Sinewave", "dan, Sinewave"} <= set(shown)


def test_pictures_queue_a_few_at_a_time_and_a_failure_is_told(lab, console, monkeypatch):
    lab.tones().build()
    jobs = []
    workers = console.client.application.extensions["workers"]
    monkeypatch.setattr(workers, "submit", lambda *_: jobs.append(Future()) or jobs[-1])
    pages = [console.get(f"{PAGE}?sentence=s0{n}").text for n in (1, 2)]
    assert not jobs
    contours = [f"{sample}/contour" for page in pages for sample in cards(page).values()]
    assert {console.send(url, "GET").status_code for url in sorted(contours * 2)} == {202}
    assert len(jobs) == MOST_QUEUED
    for job in jobs:
        job.set_exception(OSError())
    assert "could not be drawn" in console.send(min(contours), "GET").json["message"]


def test_a_worker_draws_once_and_again_if_the_cache_is_emptied(lab, console):
    lab.tones().build()
    sample = cards(console.get(PAGE).text)["plover"]
    for _ in range(2):
        assert console.get(f"{sample}/contour").status_code == 202
        while console.get(f"{sample}/contour").status_code == 202:
            time.sleep(0.05)
        levels = levels_dbfs(console.get(f"{sample}/spectrogram").data)
        assert levels.mean(axis=1).argmax() / (len(levels) - 1) * 8000 == pytest.approx(2020, 0.03)
        [cached] = (lab.data / "cache/console/trial-run").glob("*.png")
        assert cached.stem in sample
        cached.unlink()
