"""Cells mean one thing, or are refused with their row."""

import pytest

SCORES = "listener,system,sentence,score\n"
CHOICES = "listener,sentence,system_a,system_b,choice\n"


def lines(start, values):
    return "".join(f"{start},{value}\n" for value in values)


def test_scores_are_read_as_people_write_them(read):
    text = CHOICES.replace("choice", "score") + lines("L,s,y,x", ["−2", "+1", "'-3", "2 - Better"])
    ratings = read(text, "ccr")
    assert ratings.table["score"].tolist() == [-2, 1, -3, 2]
    assert (ratings.scale, set(ratings.table["system_a"])) == ((-3, 3), {"y"})


def test_empty_scores_are_skipped_and_counted(read):
    ratings = read(SCORES + lines("L,a,s", [4, "", "NA", "#N/A"]) + "L,a\n,,,\n")
    assert len(ratings.table) == 1
    assert ratings.notes == ["Skipped 4 rows (the first is row 3) with no answer."]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("L,a,s,good", "the score 'good' is not a number"),
        ("L,a,s,3-4", "not a number"),
        ("L,a,s,inf", "not a number"),
        ("L,a,s,0", "off the scale"),
        (",a,s,3", "the listener cell is empty"),
        ("L,,s,3", "the system cell is empty"),
        ("L,a,,3", "the sentence cell is empty"),
        ("Total,,,36", "summary of other rows"),
    ],
)
def test_a_bad_cell_is_refused_with_its_row(refusal, row, message):
    said = refusal(f"{SCORES}L,a,s,3\n{row}\n")
    assert "row 3" in said and message in said


def test_another_scale_is_checked_in_its_turn(read, refusal):
    text = SCORES + "L,a,s,7\n"
    assert read(text, scale=(1, 7)).scale == (1, 7)
    assert "No score is over 10" in read(text, "mushra").notes[0]
    assert "is no scale" in refusal(text, scale=(7, 1))
    assert "Subtract 4" in refusal(text, "ccr", scale=(1, 7))
    assert "has no scores" in refusal(text, "abx", scale=(0, 1))


def test_a_mark_before_three_digits_needs_the_column_to_explain_it(read, refusal):
    text = SCORES.replace("\n", ",response_ms\n") + "L,a,s,3.125,1.500\n"
    message = refusal(text + "L,a,t,3,900\n")
    assert "thousands" in message and "--column response_ms=" in message
    assert read(text + "L,a,t,3,900.5\n").table.iloc[0].tolist()[3:] == [3.125, 1.5]


@pytest.mark.parametrize(
    "values", [["A", "b", "Equal"], ["1", "2", "tie"], ["GMM", "neural", "No preference"]]
)
def test_a_choice_is_a_side_or_a_name(read, values):
    table = read(CHOICES + lines("L,s,gmm,neural", values), "preference").table
    assert table["choice"].tolist() == ["a", "b", "equal"]


@pytest.mark.parametrize(
    ("systems", "values", "message"),
    [
        ("B,A", ["A"], "could be a side or a system's name"),
        ("x,y", ["1", "0"], "'0' is no side"),
        ("x,y", ["1", "-1"], "'-1' is no side"),
        ("x,y", ["x", "b"], "other rows name a system"),
    ],
)
def test_a_doubtful_choice_is_refused(refusal, systems, values, message):
    assert message in refusal(CHOICES + lines(f"L,s,{systems}", values), "preference")


def test_abx_answers_are_yes_or_no(read, refusal):
    head = "listener,system,sentence,answer,correct\n"
    table = read(head + lines("L,a,s,B", ["TRUE", "no", "1.0", ""]), "abx").table
    assert table["correct"].tolist() == [1, 0, 1]
    assert "neither yes nor no" in refusal(head + "L,a,s,B,2\n", "abx")


def test_a_speaker_may_be_called_na(read, refusal):
    head = "listener,sentence,speaker,answer,alternatives\n"
    assert read(head + "L,s,NA,NA,2\n", "sinewave").table.iloc[0].tolist()[2:] == ["NA", "NA", 2, 0]
    assert "all count as wrong" in read(head + "L,s,ann,1,2\n", "sinewave").notes[-1]
    assert "how many speakers" in refusal(head + "L,s,ann,bea,ann bea\n", "sinewave")


def test_excluded_is_a_reason(read):
    values = ["FALSE", "0", "no", "", "NA", "TRUE", "1", "asleep"]
    table = read(SCORES.replace("\n", ",excluded\n") + lines("L,a,s,3", values)).table
    assert table["excluded"].tolist() == [""] * 5 + ["excluded in the file"] * 2 + ["asleep"]


def test_a_column_that_only_shares_a_roles_name_can_be_left_out(read, refusal):
    text = SCORES.replace("\n", ",check\n") + "L,a,s,3,ok\n"
    assert "--column check=" in refusal(text)
    assert "check" not in read(text, columns={"check": ""}).table


def test_look_alike_names_and_repeats_are_pointed_out(read):
    ratings = read(SCORES + "L1,Sys A,s,3\nL1,sysa,s,3\nL1 ,sysa,s,4\n")
    assert set(ratings.table["listener"]) == {"L1"}
    assert "systems differ only by case, spaces" in ratings.notes[0]
    assert "'Sys A' and 'sysa'" in ratings.notes[0]
    assert "1 row (row 4) a listener answers again" in ratings.notes[1]
