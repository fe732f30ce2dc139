from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from conversion.audio import read_audio
from conversion.errors import ConversionError
from conversion.features import FRAMES_PER_SECOND, Features, Parameterisation
from conversion.labels import Phone, read_labels
from conversion.parts import AlignedSentence, TrainingSet, part_class
from conversion.prosody import DURATIONS, F0_METHODS
from conversion.prosody.contours import contour_of, syllable_contours
from conversion.prosody.phonetics import is_vowel, syllable_times_s
from conversion.prosody.syllables import SyllableFinder, carry, lengths
from conversion.prosody.tree import Tree
from conversion.records import from_arrays, to_arrays
from conversion.settings import Scheme
from conversion.speaker import F0Range
from conversion.timing import frame_positions, retime
from conversion.vocoder import analyse, synthesise

FORM = Parameterisation(16_000)
FINDER = SyllableFinder(FORM.rate, -30.0)
PARTS = F0_METHODS | DURATIONS
PAUSE = 50


@dataclass(frozen=True)
class Labelled(Features):
    phones: list[Phone] | None = None


def fit(name, sentences, **options):
    """The part, as a model file would give it back."""
    choice = PARTS[name]
    kind = part_class(choice.part)
    options = {key: option.default for key, option in choice.options.items()} | options
    part = kind.fit(TrainingSet(sentences, -30.0, -30.0, FORM, Scheme()), **options)
    return from_arrays(kind, to_arrays(part))


def utter(contours_hz, vowel=None):
    """One phrase with a swell of intensity for each contour, labelled if a `vowel` is named."""
    swells = [0.02 + np.hanning(len(contour)) for contour in contours_hz]
    power = np.pad(np.concatenate(swells), PAUSE, constant_values=1e-6)
    f0_hz = np.pad(np.concatenate(contours_hz), PAUSE)
    times = (PAUSE + np.cumsum([0, *map(len, contours_hz)])) / FRAMES_PER_SECOND
    phones = list(map(Phone, [vowel] * len(times), times, times[1:])) if vowel else None
    frames = len(power)
    return Labelled(
        np.zeros((frames, 24)), power, f0_hz, np.zeros((frames, 5)), 80 * frames, phones=phones
    )


def sentence(source_hz, target_hz, vowels=(None, None)):
    """Aligned evenly within each syllable."""
    edges = [PAUSE + np.cumsum([0, *map(len, side)]) for side in (source_hz, target_hz)]
    steps = np.arange(0.002, len(source_hz), 0.004)
    frames = np.array([np.interp(steps, np.arange(len(e)), e) for e in edges]).astype(np.intp)
    return AlignedSentence(
        utter(source_hz, vowels[0]), utter(target_hz, vowels[1]), *np.unique(frames, axis=1)
    )


def slopes(seed, count=8):
    """Syllables of 150 to 300 ms that rise or fall about 120 Hz."""
    rng = np.random.default_rng(seed)
    return [
        120 * np.exp(rng.uniform(-0.15, 0.15) * np.linspace(-1, 1, rng.integers(30, 60)))
        for _ in range(count)
    ]


def corpus(change, vowels=(None, None), seeds=range(12)):
    return [sentence(slopes(seed), change(slopes(seed)), vowels) for seed in seeds]


def each(change):
    return lambda contours: [change(contour) for contour in contours]


def error_st(part, pair):
    converted_hz = part.predict(pair.source)[pair.source_frames]
    ratios = converted_hz / pair.target.f0_hz[pair.target_frames]
    return np.sqrt(np.mean((12 * np.log2(ratios)) ** 2))


def phones_of(names):
    return [Phone(name, n, n + 1) for n, name in enumerate(names.split())]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("mv", lambda hz: 3 * hz - 150),
        ("log-mv", lambda hz: hz**2 / 70),
        ("gmm", lambda hz: 2 * hz),
    ],
)
def test_scalings_recover_their_own_transformation(name, change):
    (held_out,) = corpus(each(change), seeds=[99])
    assert error_st(fit(name, corpus(each(change))), held_out) < 0.01


def test_gmm_recovers_a_bend_that_scaling_cannot():
    bend = each(lambda hz: 200 + 3 * np.abs(hz - 120))
    (held_out,) = corpus(bend, seeds=[99])
    assert error_st(fit("gmm", corpus(bend)), held_out) < 0.15
    assert error_st(fit("log-mv", corpus(bend)), held_out) > 1


def test_mv_stays_voiced_far_below_the_training_range():
    part = fit("mv", corpus(each(lambda hz: 5 * hz - 400)))
    assert part.predict(utter([np.full(40, 60.0)])).min() > 40


@pytest.mark.parametrize("trained", [(None, None), ("aa", None), (None, "AA1"), ("ɑː", "ɑː")])
@pytest.mark.parametrize("converted", [None, "aa"])
def test_codebook_turns_rises_into_falls_with_or_without_labels(trained, converted):
    mirror = each(lambda hz: 2 * hz[::-1])
    training = corpus(mirror, trained)
    (held_out,) = corpus(mirror, (converted, None), [99])
    part = fit("syllable-codebook", training, f0_candidates=5)
    assert error_st(part, held_out) < 0.3 * error_st(fit("log-mv", training), held_out)


def test_no_more_contours_are_averaged_than_are_pre_selected():
    with pytest.raises(ConversionError, match="raise f0_candidates"):
        fit("syllable-codebook", corpus(each(lambda hz: hz)), f0_candidates=2, f0_averaged=3)


def test_the_tree_finds_the_contour_that_only_context_tells():
    def final_fall(contours):
        last = len(contours[-1])
        level = [np.full(len(contour), 200.0) for contour in contours[:-1]]
        return [*level, 200 * np.exp(0.2 * np.linspace(1, -1, last))]

    training = [sentence(slopes(n, 2), final_fall(slopes(n, 2))) for n in range(100)]
    part = fit("syllable-codebook", training)
    for seed in range(100, 110):
        first, last = source_hz = slopes(seed, 2)
        log_f0 = np.log(part.predict(utter(source_hz)))[PAUSE:-PAUSE]
        assert np.ptp(log_f0[: len(first) - 12]) < 0.02
        assert log_f0[-len(last) // 2] - log_f0[-2] > 0.15


def test_codebook_only_scales_a_syllable_with_no_candidate_or_too_little_f0():
    training = corpus(each(lambda hz: 2 * hz[::-1]))
    codebook, scaling = fit("syllable-codebook", training), fit("log-mv", training)
    warble = 120 * np.exp(0.25 * np.sin(np.linspace(0, 12, 80)))
    brief = np.pad(np.linspace(110, 120, 6), 20)
    source = utter([warble, brief, *slopes(99, 2)], "aa")
    same = np.isclose(codebook.predict(source), scaling.predict(source))
    assert same[: PAUSE + 120].all()
    assert not same[PAUSE + 130 : -PAUSE].any()


def test_codebook_smooths_its_joins():
    part = fit("syllable-codebook", corpus(each(lambda hz: 2 * hz[::-1])), f0_candidates=5)
    zigzag = [120 * np.exp(0.12 * np.linspace(-1, 1, 40))] * 4
    log_f0 = np.log(part.predict(utter(zigzag, "aa")))[PAUSE:-PAUSE]
    assert np.ptp(log_f0) > 0.15
    assert np.abs(np.diff(log_f0)).max() < 0.04


def test_contours_keep_eight_cosines_at_any_length():
    shape = np.random.default_rng(0).normal(0, 0.01, 8)
    for frames in (60, 150):
        utterance = utter([150 * np.exp(contour_of(shape, frames))])
        contours = syllable_contours(utterance, np.array([[0, len(utterance)]]))
        assert contours.spans.tolist() == [[PAUSE, PAUSE + frames]]
        assert contours.shapes[0] == pytest.approx(shape, abs=5e-4)


def test_tree_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    x, unseen = rng.normal(size=(2, 2000, 4)).round(1)
    positive = x[:, 0] * x[:, 1] + rng.normal(size=2000) > 0
    reference = DecisionTreeClassifier(max_depth=8, min_samples_leaf=50, random_state=0)
    expected = reference.fit(x, positive).predict_proba(unseen + 0.05)[:, 1]
    assert Tree.fit(x, positive)(unseen + 0.05) == pytest.approx(expected)


def test_global_duration_recovers_the_rate():
    part = fit("global", corpus(each(lambda hz: np.full(round(1.3 * len(hz)), 200.0))))
    assert part.predict(utter(slopes(99))) == pytest.approx(1.3, abs=0.01)


@pytest.mark.parametrize("vowels", [(None, None), ("aa", None), (None, "aa")])
def test_syllable_duration_recovers_final_lengthening(vowels):
    def lengthen(contours):
        return [*contours[:-1], np.full(round(1.5 * len(contours[-1])), 120.0)]

    source_hz = slopes(99)
    stretch = fit("syllable", corpus(lengthen, vowels, range(40))).predict(utter(source_hz))
    last = len(source_hz[-1])
    assert stretch[-PAUSE - last // 2] == pytest.approx(1.5, abs=0.1)
    assert stretch[PAUSE : -PAUSE - last - 15] == pytest.approx(1, abs=0.06)
    assert np.abs(np.diff(stretch)).max() < 0.04


@pytest.mark.parametrize(
    ("names", "times"),
    [
        ("pau b ax n ae n ax pau", [(1, 3), (3, 5), (5, 7)]),
        ("sil AE1 N T R IY0 sp S IH1 NG ER0", [(1, 3), (3, 6), (7, 10), (10, 11)]),
        ("k ey aa s pau s pau", [(0, 2), (2, 4)]),
        ("sil k o n n i ch i w a sil", []),
        ("pau", []),
    ],
)
def test_syllables_from_labels(names, times):
    assert syllable_times_s(phones_of(names)) == times


def test_a_gap_in_the_labels_is_a_pause():
    phones = [Phone("aa", 0, 1), Phone("t", 1, 2), Phone("aa", 3, 4)]
    assert syllable_times_s(phones) == [(0, 2), (3, 4)]


def test_a_carried_syllable_leaves_out_the_other_speakers_pause():
    own = np.r_[10:50, 55:90]
    other = np.r_[20:60, 165:200]
    spans = np.array([[8, 30], [30, 52], [52, 90]])
    assert carry(spans, own, own, 100).tolist() == spans.tolist()
    assert carry(spans, own, other, 200).tolist() == [[18, 40], [40, 62], [162, 200]]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), min_size=1, max_size=12),
    st.lists(st.tuples(st.integers(0, 40), st.integers(1, 40)), max_size=8),
)
def test_carried_spans_keep_their_order_within_the_utterance(steps, gaps_and_lengths):
    own, other = np.cumsum(steps, axis=0).T
    spans = np.cumsum(gaps_and_lengths, dtype=np.intp).reshape(-1, 2)
    carried = carry(spans, own, other, other[-1] + 1)
    assert carried.shape == spans.shape
    assert (np.diff([0, *carried.ravel(), other[-1] + 1]) >= 0).all()


def test_intensity_peaks_fall_in_labelled_vowels(shared_data):
    found = vowel_count = peak_count = 0
    for path in sorted((shared_data / "arctic" / "slt").glob("*.wav"))[-5:]:
        utterance = analyse(read_audio(path), FORM, F0Range(100, 400))
        times = FINDER.nuclei(utterance, FINDER.intensity_db(utterance)) / FRAMES_PER_SECOND
        vowels = list(filter(is_vowel, read_labels(path.with_suffix(".lab"))))
        found += sum(any(v.start_s - 0.02 <= t <= v.end_s + 0.02 for t in times) for v in vowels)
        vowel_count, peak_count = vowel_count + len(vowels), peak_count + len(times)
    assert found / vowel_count > 0.75
    assert found / peak_count > 0.9


def test_a_whisper_has_syllables():
    spans = FINDER.spans(utter([np.zeros(40)] * 5))
    assert lengths(spans) == pytest.approx(np.full(5, 40), abs=1)


@pytest.mark.parametrize("name", PARTS)
def test_every_part_copes_with_odd_speech(name):
    def flat(frames, f0_hz):
        rows = np.ones(frames)
        return Features(np.zeros((frames, 24)), rows, f0_hz * rows, np.zeros((frames, 5)), frames)

    speech, whisper = utter(slopes(0)), utter([np.zeros(40)] * 3)
    overlong_labels = replace(speech, phones=phones_of("aa t aa t aa"))
    odd = [speech, whisper, utter(slopes(0, 1)), overlong_labels, flat(200, 220.0), flat(11, 0.0)]
    for trained in odd:
        frames = np.flatnonzero(trained.level_db > -30)
        part = fit(name, [AlignedSentence(trained, trained, frames, frames)])
        for source in odd:
            values = part.predict(source)
            low, high = (40, 500) if name in F0_METHODS else (0.9, 1.1)
            assert values.shape == (len(source),)
            assert low < values.min() <= values.max() < high


def test_synthesis_lasts_as_long_as_predicted(john):
    source = analyse(read_audio(john[0]), FORM, F0Range(60, 250))
    slower = corpus(each(lambda hz: np.full(len(hz) + 15, 200.0)))
    stretch = fit("syllable", slower).predict(source)
    audio = synthesise(retime(source, frame_positions(stretch)), FORM)
    assert stretch.mean() > 1.2
    assert audio.seconds == pytest.approx(stretch.sum() / FRAMES_PER_SECOND, abs=0.01)


def test_paired_silence_is_no_part_of_the_speaking_rate():
    source = utter(slopes(0))
    target = retime(source, np.r_[np.zeros(200), np.arange(len(source))])
    frames = np.arange(len(target))
    part = fit("global", [AlignedSentence(source, target, np.maximum(frames - 200, 0), frames)])
    assert part.stretch == 1
