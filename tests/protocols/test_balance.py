"""The balance rules, on the plans of every registered type."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalapp.protocols import PROTOCOLS
from evalapp.protocols.base import Seat
from evalapp.study.groups import matched_groups
from evalapp.study.material import Clip, Item, Material, Sample, Speaker, recording
from evalapp.study.texts import Texts


class AnyClip(dict):
    def __missing__(self, sample):
        return Clip(repr(sample), 1)


def material_of(systems, pairs, sentences):
    speakers = {f"v{n}": Speaker(f"v{n}", "female", 180 + n) for n in range(2 * pairs)}
    samples = [
        Sample(f"m{system}", Item(f"v{2 * pair}:v{2 * pair + 1}", f"s{sentence}"))
        for system in range(systems)
        for pair in range(pairs)
        for sentence in range(sentences)
    ]
    ids = [f"s{sentence}" for sentence in range(sentences + 1)]
    samples += [recording(speaker, sentence) for speaker in speakers for sentence in ids]
    clips = AnyClip({sample: Clip(repr(sample), 1) for sample in samples})
    return Material(clips, 16000, speakers, dict.fromkeys(ids, "Text."))


def condition_of(facts):
    return tuple(facts.get(key) for key in ("system", "system_a", "system_b", "speaker"))


def side_of(facts):
    if "first_played" in facts:
        return facts["first_played"] in {"source", facts.get("system_a")}
    return facts.get("text_shown")


def spread(counts, keys):
    return max(counts[key] for key in keys) - min(counts[key] for key in keys)


@pytest.mark.parametrize("kind", PROTOCOLS)
@settings(max_examples=40)
@given(st.integers(2, 4), st.integers(1, 3), st.integers(1, 9), st.integers(), st.data())
def test_every_type_is_balanced(kind, systems, pairs, sentences, seed, data):
    material = material_of(systems, pairs, sentences)
    compared = systems * (systems - 1) // 2
    kinds = {"ccr": compared, "preference": compared, "mushra": 1, "sinewave": 2}
    size = kinds.get(kind, systems) * pairs * sentences
    trials = data.draw(st.integers(1, min(size, 40)))
    test = PROTOCOLS[kind](type=kind, name="t", trials=trials).resolve(material, Texts({}))
    known = {*material.clips, *test.needs(material)}

    def cell(facts):
        return condition_of(facts), facts.get("pair"), facts["sentence"]

    plans = []
    for slot in range(2 * size):
        steps = test.typical_plan(Seat(material, seed, slot))
        assert {c.digest for step in steps for c in step.clips} <= set(map(repr, known))
        plans.append([step.facts for step in steps if step.kind == "trial"])
    cells = {cell(facts) for plan in plans for facts in plan}
    conditions = {condition for condition, _, _ in cells}
    assert len(cells) == size

    for plan in plans:
        assert len({cell(facts) for facts in plan}) == len(plan) == trials
        assert spread(Counter(map(condition_of, plan)), conditions) <= 1
        first_pass = [facts["sentence"] for facts in plan[:sentences]]
        assert len(set(first_pass)) == len(first_pass)
    listeners = data.draw(st.integers(1, len(plans)))
    assert spread(Counter(cell(facts) for plan in plans[:listeners] for facts in plan), cells) <= 1

    if side_of(plans[0][0]) is not None:
        for plan in plans:
            sides = Counter((condition_of(facts), side_of(facts)) for facts in plan)
            assert all(abs(sides[c, True] - sides[c, False]) <= 1 for c in conditions)
            sides = Counter((cell(facts)[:2], side_of(facts)) for facts in plan)
            assert all(abs(sides[c[:2], True] - sides[c[:2], False]) <= 1 for c in cells)
        sides = Counter((cell(facts), side_of(facts)) for plan in plans for facts in plan)
        assert all(sides[c, True] == sides[c, False] for c in cells)


@given(
    st.lists(
        st.tuples(st.sampled_from(["female", "male", "child"]), st.floats(70, 400)), max_size=14
    )
)
def test_groups_are_neighbours_in_f0_of_one_category_and_leave_out_only_loners(voices):
    speakers = {f"v{n}": Speaker("", *voice) for n, voice in enumerate(voices)}
    groups = matched_groups(speakers, [2, 3])
    sizes = Counter(category for category, _ in voices)
    grouped = sorted(name for group in groups for name in group)
    assert grouped == sorted(name for name, s in speakers.items() if sizes[s.category] > 1)
    for group in groups:
        [category] = {speakers[name].category for name in group}
        low, *_, high = sorted(speakers[name].f0_hz for name in group)
        between = {
            n for n, s in speakers.items() if s.category == category and low < s.f0_hz < high
        }
        assert len(group) <= 3
        assert between <= set(group)


def test_the_odd_speaker_joins_the_closer_group():
    speakers = {str(hz): Speaker("", "male", hz) for hz in [100, 101, 138, 140, 141]}
    assert matched_groups(speakers, [2, 3]) == [["100", "101"], ["138", "140", "141"]]
    assert matched_groups(speakers, [2]) == [["100", "101"], ["140", "141"]]
