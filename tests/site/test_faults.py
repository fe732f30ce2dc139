"""No acknowledged answer is lost, whatever happens to the server or beside it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.clients import STUDY, Server, answering, command, scores_in, write_study
from benchmarks.kills import integrity, kill_under_load


@pytest.fixture
def data(lab):
    lab.run("build", write_study(lab.folder, systems=2, sentences=10))
    return lab.data


def stored(lab):
    lab.run("export", STUDY, "--out", lab.folder / "final")
    return scores_in(lab.folder / "final")


def test_kills_under_load_lose_and_double_nothing(lab, data):
    crowd = kill_under_load(data, kills=3, listeners=8)
    assert crowd.errors.total() >= 3
    assert crowd.refusals == []
    assert integrity(data) == "ok"
    assert stored(lab) == crowd.acknowledged != {}


def test_commands_run_beside_a_live_study(lab, data):
    other = write_study(lab.folder, "other", systems=2, sentences=2)
    lines = ["export", STUDY, "--out", lab.folder / "midway"], ["results", STUDY], ["build", other]
    with Server(data) as server, answering(server.port, 4, pause_seconds=0.05) as crowd:
        crowd.wait_for(20)
        before = crowd.answers
        with ThreadPoolExecutor() as pool:
            _, results, _ = pool.map(lambda words: command(data, *words), lines)
        assert crowd.answers > before
    assert "system1" in results
    assert lab.listener("other", participant="p").step["kind"] == "page"
    assert not crowd.errors
    assert stored(lab) == crowd.acknowledged
    midway = scores_in(lab.folder / "midway")
    assert midway == {name: crowd.acknowledged[name][: len(midway[name])] for name in midway} != {}
