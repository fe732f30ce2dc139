from collections import Counter
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from evalapp.study.design import Design, presentation_order, seeded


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
