from collections import Counter

import pytest
from threadpoolctl import threadpool_limits

from conversion import (
    ConversionWarning,
    SystemSettings,
    analysis,
    batch,
    read_audio,
    system,
    training,
)
from conversion.batch import convert_pair, vocode
from conversion.gmm import JointGmm
from conversion.mappers.kernel_pls import SpectrumPls

SYSTEMS = {
    "baseline": SystemSettings(method="mlgmm-d"),
    "spectral": SystemSettings(method="dkpls", aperiodicity="gmm-f", voicing="copy"),
    "proposed": SystemSettings(method="dkpls"),
}


@pytest.fixture
def run(john, linda):
    def run(cache, systems=SYSTEMS, test=((john[-1], linda[-1]),)):
        train = list(zip(john[:3], linda[:3], strict=True))
        results = convert_pair(train, test, systems, rate=8000, cache=cache)
        return {name: [(c.path.read_bytes(), c.mcd) for c in results[name]] for name in results}

    return run


@pytest.fixture
def work(monkeypatch):
    """Counts the calls of each costly step."""
    calls = []

    def watch(owner, name, label):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(label) or original(*a, **k))

    watch(analysis, "analyse", "analyse")
    watch(training, "align", "align")
    watch(SpectrumPls, "fit", "dkpls")
    watch(JointGmm, "fit", "gmm")
    watch(system, "synthesise", "synthesise")
    watch(batch, "synthesise", "synthesise")

    def since_last_asked():
        counts = Counter(calls)
        calls.clear()
        return counts

    return since_last_asked


def test_work_is_shared_and_never_repeated(run, work, tmp_path):
    first = run(tmp_path)
    assert work() == {"analyse": 8, "align": 1, "dkpls": 1, "gmm": 2, "synthesise": 3}
    assert first["spectral"][0][1] == first["proposed"][0][1] != first["baseline"][0][1]
    assert run(tmp_path) == first
    assert work() == {}

    more = run(tmp_path, SYSTEMS | {"plain": SystemSettings(method="dkpls", postfilter="none")})
    assert work() == {"synthesise": 1}
    assert more["plain"][0][1] == first["proposed"][0][1]
    assert more["plain"][0][0] != first["proposed"][0][0]


def test_samples_do_not_depend_on_workers_threads_or_the_cache(run, tmp_path, monkeypatch):
    results = []
    for count in (1, 3):
        monkeypatch.setenv("EVALAPP_WORKERS", str(count))
        with threadpool_limits(count):
            results.append(run(tmp_path / str(count)))
    entries = sorted(path for path in (tmp_path / "1").rglob("*") if path.is_file())
    for entry in {*entries[::2], *(tmp_path / "1").rglob("*.wav")}:
        entry.write_bytes(entry.read_bytes()[:200])
    assert results[0] == results[1] == run(tmp_path / "1")


def test_a_sample_does_not_depend_on_the_target_or_other_test_files(run, john, linda, tmp_path):
    systems = {"proposed": SystemSettings(method="dkpls")}
    alone = run(tmp_path / "alone", systems)
    with pytest.warns(ConversionWarning, match=f"{linda[8].name} are a likely mismatch"):
        among = run(tmp_path / "among", systems, [(john[5], linda[5]), (john[-1], linda[8])])
    assert among["proposed"][1][0] == alone["proposed"][0][0]


def test_one_short_training_sentence_raises_no_false_alarm(shared_data, tmp_path):
    def pair(source, target):
        root = shared_data / "vcc2016"
        return root / "SF2" / f"{100_000 + source}.flac", root / "TM2" / f"{100_000 + target}.flac"

    test = [pair(3, 3), pair(5, 5), pair(6, 6), pair(5, 6)]
    with pytest.warns(ConversionWarning, match="100005.flac and .*100006.flac") as notes:
        convert_pair(
            [pair(2, 2)], test, {"": SystemSettings(method="pls")}, rate=16_000, cache=tmp_path
        )
    assert len(notes) == 1


def test_a_systems_own_rate_wins(john, linda, warm_cache):
    pairs = list(zip(john, linda, strict=True))
    systems = {
        "corpus": SystemSettings(method="dkpls"),
        "own": SystemSettings(method="dkpls", rate=16_000),
    }
    results = convert_pair(pairs[:5], pairs[-1:], systems, rate=22_050, cache=warm_cache)
    assert [read_audio(results[name][0].path).rate for name in systems] == [22_050, 16_000]


def test_vocoded_copies_are_cached_by_content(john, work, tmp_path):
    renamed = tmp_path / "renamed.ogg"
    renamed.write_bytes(john[-1].read_bytes())
    [copy] = vocode(john[-1:], john[:2], rate=22_050, cache=tmp_path)
    assert vocode([renamed], john[:2], rate=22_050, cache=tmp_path) == [copy]
    assert work() == {"analyse": 1, "synthesise": 1}
    assert read_audio(copy).seconds == read_audio(renamed).seconds
