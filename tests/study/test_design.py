from collections import Counter
from itertools import pairwise, product

from hypothesis import given
from hypothesis import strategies as st

from evalapp.study.design import Design, presentation_order, seeded, williams_order


def spread(counts, size):
    return max(counts.values()) - (min(counts.values()) if len(counts) == size else 0)


def check_balance(design, listeners):
    overall = Counter()
    for slot in range(listeners):
        cells = design.cells(slot)
        assert len(set(cells)) == design.trials
        assert spread(Counter(cell.condition for cell in cells), design.conditions) <= 1
        assert len({cell.sentence for cell in cells}) == min(design.trials, design.sentences)
        overall.update(cells)
        assert spread(overall, design.cell_count) <= 1


def test_every_small_design_is_balanced():
    for conditions, pairs, sentences in product(range(1, 6), range(1, 4), range(1, 9)):
        for trials in range(1, conditions * pairs * sentences + 1):
            design = Design(conditions, pairs, sentences, trials)
            check_balance(design, design.round_listeners + 2)


@given(st.integers(1, 33), st.integers(1, 8), st.integers(1, 60), st.data())
def test_large_designs_are_balanced_after_any_number_of_listeners(conditions, pairs, size, data):
    trials = data.draw(st.integers(1, min(200, conditions * pairs * size)))
    check_balance(Design(conditions, pairs, size, trials), data.draw(st.integers(1, 80)))


@given(st.lists(st.integers(0, 9), min_size=1), st.integers())
def test_no_sentence_returns_while_an_unheard_one_remains(sentences, seed):
    order = presentation_order(sentences, lambda sentence: sentence, seeded(seed))
    assert sorted(order) == sorted(sentences)
    assert set(order[: len(set(sentences))]) == set(sentences)


@given(st.integers(1, 7))
def test_counterbalanced_tests_take_each_place_and_follow_each_other_alike(count):
    orders = [williams_order(count, slot) for slot in range(2 * count)]
    places = Counter(entry for order in orders for entry in enumerate(order))
    successions = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(places), set(places.values())) == (count**2, {2})
    assert (len(successions), set(successions.values()) | {2}) == (count * (count - 1), {2})


def test_a_speaker_pair_is_not_tied_to_a_side():
    for trials in range(1, 13):
        design = Design(conditions=1, pairs=2, sentences=49, trials=trials)
        seen = Counter(
            (cell.pair, side)
            for slot in range(4)
            for cell, side in zip(design.cells(slot), design.sides(slot), strict=True)
        )
        assert spread(seen, 4) == 0
