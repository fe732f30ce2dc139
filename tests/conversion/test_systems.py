"""Whole systems: every registry entry, awkward audio, and real speech."""

import re
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

import conversion
from conversion import (
    Audio,
    ConversionError,
    ConversionWarning,
    SystemSettings,
    read_audio,
    write_wav,
)
from conversion.align import align
from conversion.analysis import check_files
from conversion.arrays import serial_blas
from conversion.audio import resample
from conversion.batch import convert_pair
from conversion.cache import Cache
from conversion.corpus import find_sentences
from conversion.dtw import dtw
from conversion.features import Parameterisation
from conversion.mappers import METHODS
from conversion.measures.distortion import mel_cepstral_distortion
from conversion.settings import REGISTRIES
from conversion.speaker import ANY_VOICE
from conversion.training import Trainer
from conversion.vocoder import analyse, synthesise

# Garbage that is collected here may be another test's.
pytestmark = pytest.mark.filterwarnings("error", "default::ResourceWarning")

NARROW = Parameterisation(16_000)
OTHER_PARTS = [
    {"method": "pls", key: name}
    for key, names in REGISTRIES.items()
    for name in names
    if name != getattr(SystemSettings(method="pls"), key) and key != "method"
]
ENTRIES = [{"method": method} for method in METHODS] + OTHER_PARTS
CASES = [({"method": method}, count) for count in (1, 5, 20) for method in METHODS]
CASES += [(keys, 5) for keys in OTHER_PARTS]


def heard(audio):
    return analyse(audio, NARROW, ANY_VOICE)


def distance_db(first, second):
    x, y = (features.mcep[features.level_db > -20] for features in (first, second))
    path = dtw(x, y).path
    return mel_cepstral_distortion(x[path[:, 0]], y[path[:, 1]])


def median_f0(features):
    return np.median(features.f0_hz[features.voiced])


@pytest.fixture(scope="module")
def held_out(john, linda):
    source = read_audio(john[-1])
    return source, heard(source), heard(read_audio(linda[-1]))


@pytest.fixture(scope="module", autouse=True)
def one_blas_thread():
    with serial_blas():
        yield


def trainer_of(pairs, folder=None):
    recordings = check_files(path for pair in pairs for path in pair)
    pairs = [(recordings[source], recordings[target]) for source, target in pairs]
    return Trainer(pairs, NARROW, Cache(folder), None)


def system_or_refusal(trainer, keys):
    """The system, or None if it says how many sentences it needs."""
    try:
        return trainer.system(SystemSettings(**keys))
    except ConversionError as error:
        if not re.search(r"\d+ (\w+ )?sentences", str(error)):
            raise
        return None


def parallel_files(source, target):
    return list(zip(find_sentences(source).values(), find_sentences(target).values(), strict=True))


@pytest.fixture(scope="module")
def arctic(shared_data):
    return parallel_files(shared_data / "arctic/bdl", shared_data / "arctic/slt")


@pytest.fixture(scope="module")
def arctic_trainer(arctic, warm_cache):
    return cache(lambda count: trainer_of(arctic[:count], warm_cache))


@pytest.fixture(scope="module")
def short(arctic):
    """The shortest sentence that nothing trains on, as `held_out` gives it."""
    source, target = map(read_audio, min(arctic[20:], key=lambda pair: pair[0].stat().st_size))
    return source, heard(source), heard(target)


@pytest.mark.parametrize(("keys", "count"), CASES, ids=str)
def test_every_entry_trains_saves_and_moves_towards_the_target(
    keys, count, arctic_trainer, short, tmp_path
):
    audio, source, target = short
    system = system_or_refusal(arctic_trainer(count), keys)
    if system is None:
        assert count < 20
        return
    conversion.save(system, tmp_path / "model")

    output = conversion.load(tmp_path / "model").render(source)

    assert np.isfinite(output.samples).all()
    assert np.array_equal(output.samples, system.render(source).samples)
    assert output.seconds == pytest.approx(audio.seconds, rel=0.3 if "duration" in keys else 1e-3)
    assert 0.5 < output.samples.std() / audio.samples.std() < 2
    write_wav(tmp_path / "out.wav", output)
    written = read_audio(tmp_path / "out.wav")
    assert (np.abs(written.samples) > 0.999).sum() <= 1
    converted = heard(written)
    assert distance_db(converted, target) < distance_db(source, target)
    assert median_f0(converted) == pytest.approx(median_f0(target), rel=0.25)


def test_a_system_works_at_its_recordings_rate(train_demo, held_out):
    output = train_demo().convert(held_out[0])
    assert (output.rate, len(output.samples)) == (22_050, len(held_out[0].samples))


def test_the_postfilter_restores_the_targets_variance(trained, john, linda):
    def variance(files, convert):
        utterances = [heard(read_audio(file)) for file in files[5:9]]
        return np.mean([convert(u)[u.level_db > -30].var(axis=0) for u in utterances], axis=0)

    natural = variance(linda, lambda u: u.mcep)
    smooth = variance(john, trained.spectrum.predict)
    filtered = variance(john, lambda u: trained.postfilter.apply(trained.spectrum.predict(u)))
    assert np.mean(smooth / natural) < 0.6
    assert np.mean(filtered / natural) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100, 96_000])
def test_a_model_converts_audio_of_another_rate(trained, held_out, rate):
    audio, source, target = held_out
    output = trained.convert(resample(audio, rate))
    assert output.rate == 16_000
    assert distance_db(heard(output), target) < distance_db(source, target) - 0.5


def test_a_system_works_at_48_khz(train_demo, held_out):
    audio, source, target = held_out
    output = train_demo(sentences=3, rate=48_000).convert(audio)
    assert output.rate == 48_000
    assert distance_db(heard(output), target) < distance_db(source, target)


def test_mixed_formats_and_clutter_train_at_the_lowest_rate(tmp_path, john, linda):
    formats = [
        ("WAV", 8000, "PCM_U8"),
        ("wav", 96_000, "FLOAT"),
        ("flac", 44_100, "PCM_24"),
        ("mp3", 48_000, None),
        ("wav", 22_050, "PCM_32"),
    ]
    folders = {"p225": john, "p226": linda}
    for name, files in folders.items():
        folder = tmp_path / "mes données" / name
        folder.mkdir(parents=True)
        (folder / f"._{name}_0.wav").write_text("resource fork")
        for n, (suffix, rate, subtype) in enumerate(formats):
            stereo = np.outer(resample(read_audio(files[n]), rate).samples, [0.9, 0.5])
            soundfile.write(folder / f"{name}_{n}.{suffix}", stereo, rate, subtype)

    system = conversion.train(*(tmp_path / "mes données" / name for name in folders))

    assert system.rate == 16_000
    assert np.isfinite(system.convert(read_audio(john[-1])).samples).all()


def whispered(audio):
    features = heard(audio)
    return synthesise(replace(features, f0_hz=np.zeros(len(features))), NARROW)


AWKWARD = {
    "tone": lambda a: Audio(0.5 * np.sin(np.arange(8000) * 0.1), a.rate),
    "whisper": whispered,
    "digital silence inside": lambda a: Audio(np.insert(a.samples, 9000, np.zeros(6000)), a.rate),
    "dc offset": lambda a: Audio(a.samples / 2 + 0.4, a.rate),
    "50 ms": lambda a: Audio(a.samples[8000:8800], a.rate),
    "zeros": lambda a: Audio(np.zeros(4000), a.rate),
}


@pytest.fixture(scope="module")
def awkward(short):
    return {kind: heard(spoil(short[0])) for kind, spoil in AWKWARD.items()}


@pytest.mark.parametrize("keys", ENTRIES, ids=str)
def test_awkward_audio_gives_finite_output(keys, arctic_trainer, awkward):
    system = system_or_refusal(arctic_trainer(5), keys) or system_or_refusal(
        arctic_trainer(20), keys
    )
    for kind, source in awkward.items():
        assert np.abs(system.render(source).samples).max() < 10, kind


@pytest.fixture(scope="module", params=["whisper", "tone", "50 ms"])
def poor_trainer(request, arctic, short, tmp_path_factory):
    folder = tmp_path_factory.mktemp("poor")
    pair = folder / "source.wav", folder / "target.wav"
    for path, speaker in zip(pair, arctic[4], strict=True):
        samples, rate = AWKWARD[request.param](read_audio(speaker))
        write_wav(path, Audio(lfilter([1, -0.95], 1, samples), rate))
    with warnings.catch_warnings(action="ignore", category=ConversionWarning):
        return trainer_of([pair])


@pytest.mark.filterwarnings("ignore::conversion.ConversionWarning")
@pytest.mark.parametrize("keys", ENTRIES, ids=str)
def test_training_on_next_to_nothing_stays_finite(keys, poor_trainer, short):
    system = system_or_refusal(poor_trainer, keys)
    assert system is None or np.isfinite(system.render(short[1]).samples).all()


@pytest.mark.parametrize("noise", [0, 1e-3])
def test_leading_silence_leaves_the_alignment_as_it_was(noise, john, linda):
    lead = np.random.default_rng(0).normal(0, noise, 3 * 22_050)
    sources = [read_audio(file) for file in john[:3]]
    targets = [heard(read_audio(file)) for file in linda[:3]]

    def aligned_distortion(audio):
        utterances = [heard(each) for each in audio]
        pairs = align(list(zip(utterances, targets, strict=True))).pairs
        x = np.array([utterances[n].mcep[frame] for n, frame, _ in pairs])
        return mel_cepstral_distortion(x, np.array([targets[n].mcep[f] for n, _, f in pairs]))

    late = [Audio(np.r_[lead, samples], rate) for samples, rate in sources]
    assert aligned_distortion(late) == pytest.approx(aligned_distortion(sources), abs=0.1)


def test_a_mismatched_pair_is_named_and_left_out(folders, linda, warm_cache):
    wrong = folders[1] / linda[1].name
    wrong.write_bytes(linda[9].read_bytes())
    for _ in ("cold", "warm"):
        with pytest.warns(ConversionWarning, match="likely mismatch") as notes:
            conversion.train(*folders, cache=warm_cache)
        assert [str(wrong) in str(note.message) for note in notes] == [True]

    speakers = ([heard(read_audio(f)) for f in find_sentences(d).values()] for d in folders)
    assert set(align(list(zip(*speakers, strict=True))).pairs[:, 0]) == {0, 2, 3}


def test_speakers_who_share_names_but_no_text_are_told(folders, linda):
    for own, other in zip(linda[:4], linda[10:], strict=False):
        (folders[1] / own.name).write_bytes(other.read_bytes())
    with pytest.warns(ConversionWarning, match="check that the texts are the same"):
        conversion.train(*folders)


@pytest.mark.parametrize(
    ("source", "target", "most_db"),
    [("arctic/bdl", "arctic/slt", 5.6), ("vcc2016/SF1", "vcc2016/TM1", 6.1)],
)
def test_dkpls_beats_the_baselines_on_real_speech(source, target, most_db, shared_data, warm_cache):
    pairs = parallel_files(shared_data / source, shared_data / target)
    systems = {
        name: SystemSettings(method=name) for name in ("dkpls", "pls", "gmm-d", "gmm-f", "mlgmm-d")
    }

    results = convert_pair(pairs[:20], pairs[20:26], systems, rate=16_000, cache=warm_cache)

    dkpls, *baselines = (np.mean([each.mcd for each in results[name]]) for name in systems)
    assert dkpls < min(baselines)
    assert baselines[-1] < most_db
