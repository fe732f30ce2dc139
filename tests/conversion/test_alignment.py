import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from conversion import ConversionError, align
from conversion.analysis import check_files
from conversion.arrays import serial_blas
from conversion.boundaries import Boundaries, Misalignment, find_boundaries
from conversion.cache import Cache
from conversion.dtw import dtw
from conversion.labels import read_labels
from conversion.measures.distortion import mel_cepstral_distortion, scored_pairs
from conversion.settings import Scheme, SystemSettings
from conversion.training import Trainer
from tests.conversion.warping import FORM, write_warped_copy

LABELS, LINEAR = Scheme("labels"), Scheme("linear")


@pytest.fixture(autouse=True)
def one_thread():
    with serial_blas():
        yield


@pytest.fixture(scope="module")
def slt(shared_data):
    return sorted((shared_data / "arctic" / "slt").glob("*.wav"))[:4]


@pytest.fixture(scope="module")
def copies(slt, tmp_path_factory):
    folder = tmp_path_factory.mktemp("warped")
    return [write_warped_copy(file, folder, seed) for seed, file in enumerate(slt)]


@pytest.fixture
def spoilable(copies, tmp_path):
    folder = shutil.copytree(copies[0].parent, tmp_path / "copy")
    return [folder / copy.name for copy in copies]


@pytest.fixture
def trainer_of(slt, warm_cache):
    return lambda targets: Trainer(paired(slt, targets)[:3], FORM, Cache(warm_cache), None)


def paired(sources, targets):
    return list(zip(check_files(sources).values(), check_files(targets).values(), strict=True))


def relabel(audio, phones):
    lines = (f"{start_s} {end_s} {name}\n" for name, start_s, end_s in phones)
    audio.with_suffix(".lab").write_text("".join(lines))


def test_the_known_warp_is_found_by_labels_and_dtw_but_not_by_a_line(trainer_of, copies):
    trainer = trainer_of(copies)
    assert trainer.misalignment_ms(LABELS) == 0
    assert trainer.misalignment_ms(Scheme()) < 12
    assert trainer.misalignment_ms(Scheme(trim_silence=False)) < 12
    assert trainer.misalignment_ms(LINEAR) > 30


def test_a_linear_alignment_trains_a_worse_system(trainer_of, slt, copies):
    trainer = trainer_of(copies)
    source, target = trainer.analyse(paired(slt, copies)[3])
    rows, columns = scored_pairs(trainer.alignment.aligner.path(source, target), source, target).T

    def distortion(alignment):
        settings = SystemSettings(method="pls", alignment=alignment, aperiodicity="copy")
        converted = trainer.system(settings).spectrum.predict(source)
        return mel_cepstral_distortion(converted[rows], target.mcep[columns])

    assert distortion("linear") > distortion("dtw") + 0.5
    assert distortion("labels") == pytest.approx(distortion("dtw"), abs=0.15)


@pytest.mark.parametrize("alignment", ["dtw", "linear", "labels"])
def test_the_switches_keep_silence_and_mismatched_voicing(trainer_of, copies, alignment):
    trainer = trainer_of(copies)
    dropped = trainer.data(Scheme(alignment))
    for sentence in dropped.same_voicing():
        assert sentence.source.level_db[sentence.source_frames].min() > dropped.source_silence_db
        assert (sentence.source_voiced == sentence.target_voiced).all()
    trimmed = trainer.data(Scheme(alignment, drop_pairs=False)).same_voicing()[0]
    assert trimmed.source_frames[0] > 0
    assert (trimmed.source_voiced != trimmed.target_voiced).any()
    whole = trainer.data(Scheme(alignment, trim_silence=False, drop_pairs=False)).same_voicing()[0]
    assert set(whole.source_frames) == set(range(len(whole.source)))
    assert set(whole.target_frames) == set(range(len(whole.target)))


def test_each_pair_is_aligned_once_for_a_scheme(trainer_of, copies, monkeypatch):
    trainer, calls = trainer_of(copies), []
    monkeypatch.setattr(align, "dtw", lambda *a, **k: calls.append(k) or dtw(*a, **k))
    free = Scheme(forced_ends=False)
    for each in (trainer, trainer_of(copies)):
        for scheme in (Scheme(), Scheme(drop_pairs=False), free, free._replace(drop_pairs=False)):
            each.data(scheme)
            each.misalignment(scheme)
    assert calls == [{"forced_end": False}] * 3


def test_labels_may_differ_by_a_pause_a_phone_and_their_spelling(trainer_of, spoilable, slt):
    exact = find_boundaries(paired(slt, spoilable)[0])
    phones = read_labels(spoilable[0].with_suffix(".lab"))
    phones = [("sil" if n == "pau" else f"{n.upper()}1", start, end) for n, start, end in phones]
    name, start_s, end_s = phones[9]
    phones[9:10] = [(name, start_s, end_s - 0.02), ("sp", end_s - 0.02, end_s)]
    phones[4] = ("zh", *phones[4][1:])
    relabel(spoilable[0], phones)

    found = find_boundaries(paired(slt, spoilable)[0])

    assert found.starts.tolist() == np.delete(exact.starts, 2, axis=0).tolist()
    trainer = trainer_of(spoilable)
    assert trainer.misalignment_ms(LABELS) == 0
    sentence = trainer.data(LABELS._replace(drop_pairs=False)).sentences[0]
    assert set(sentence.source_frames) == set(range(*exact.speech[:, 0]))


def test_repeated_words_are_matched_in_order(spoilable):
    for audio, names in zip(spoilable, ("abcabc", "axcabc"), strict=False):
        relabel(audio, [(name, n / 10, (n + 1) / 10) for n, name in enumerate(names)])
    starts = find_boundaries(paired(spoilable[:1], spoilable[1:2])[0]).starts
    assert starts.tolist() == [[frame, frame] for frame in (0, 40, 60, 80, 100)]


def test_missing_labels_are_listed(trainer_of, spoilable):
    for audio in spoilable[1:]:
        audio.with_suffix(".lab").unlink()
    trainer = trainer_of(spoilable)
    with pytest.raises(ConversionError, match=r"none for \S+a0002.wav, \S+a0003.wav\. Put"):
        trainer.data(LABELS)
    assert trainer.misalignment(LABELS) is None
    assert trainer.misalignment(Scheme()).phones == 33


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Author of the danger trail.", "may be a transcript"),
        ("0 1 q\n1 2 qq", "share only 0"),
        ("0 1 sil", "0 phones besides pauses"),
        ("0 4 ao\n4 9 th", "speech until 9.00 s"),
    ],
)
def test_unusable_labels_trouble_only_alignment_by_labels(trainer_of, spoilable, content, message):
    for audio in spoilable:
        audio.with_suffix(".lab").write_text(content)
    trainer = trainer_of(spoilable)
    assert len(trainer.data(Scheme()).sentences) == 3
    assert trainer.misalignment_ms(Scheme()) is None
    with pytest.raises(ConversionError, match=rf"a0001\.lab.*{message}"):
        trainer.data(LABELS)


def test_misalignment_is_measured_at_the_starts_of_phones():
    starts = np.array([[0, 0], [10, 14], [20, 25], [30, 19], [40, 61]])
    diagonal = np.repeat(np.arange(70)[:, None], 2, axis=1)
    errors_ms = Boundaries(starts, starts, starts).errors_ms(diagonal)
    assert Misalignment.of(errors_ms) == Misalignment(41, 60, 40, 20, 5)


@given(st.integers(1, 140), st.integers(1, 20), st.integers(0, 99), st.booleans())
def test_a_free_end_leaves_out_what_only_one_sequence_has(shared, extra, seed, swap):
    longer = np.random.default_rng(seed).normal(size=(shared + extra, 3))
    first, second = (longer, longer[:shared] + 1e-3)[:: -1 if swap else 1]
    path, cost = dtw(first, second, forced_end=False)
    assert path.tolist() == [[n, n] for n in range(shared)]
    assert cost == pytest.approx(np.sqrt(2) * cdist(first, second)[tuple(path.T)].sum(), rel=1e-4)
