"""Roles are found under other headers and in other layouts, but never by a silent guess."""

import pytest

WEBMUSHRA = "trial_id,rating_stimulus,rating_score,rating_time,rating_comment"


def rows(ratings):
    return ratings.table.to_numpy().tolist()


@pytest.mark.parametrize(
    "headers",
    [
        "rater,condition,stimulus,rating",
        "Worker ID,Model Name,utterance_id,MOS",
        " SUBJECT ,Method,Trial,Score (1-5)",
        "participantId,sys,item no.,Response",
    ],
)
def test_usual_headers_are_recognised_and_reported(read, headers):
    ratings = read(f"{headers}\nL1,a,s1,4\n")
    assert rows(ratings) == [["L1", "a", "s1", 4]]
    assert f"'{headers.split(',')[1]}' as the system" in ratings.notes[0]


def test_chosen_headers_win_and_are_found_under_a_title(read):
    text = "Test;of;the;first;of;May\nHörer;Art;system;Satz;Note\nL1;a;Linux;s1;4\n"
    columns = {"listener": "hörer", "system": "Art", "sentence": "Satz", "score": "Note"}
    assert rows(read(text, columns=columns)) == [["L1", "a", "s1", 4]]


def test_a_plain_name_wins_and_names_its_rival(read):
    ratings = read("listener,system,sentence,score,MOS\nL1,a,s1,4,3.2\n")
    assert rows(ratings) == [["L1", "a", "s1", 4]]
    assert "not 'MOS'" in ratings.notes[0]


@pytest.mark.parametrize(
    ("headers", "columns", "message"),
    [
        ("rater,subject,system,score", {}, "'rater' or 'subject'. Choose with --column listener="),
        ("listener,system,MOS,similarity", {}, "'MOS' or 'similarity'"),
        ("listener,system,score,score", {}, "Rename one"),
        ("who,system,sentence,score", {}, "--column listener=HEADER"),
        ("listener,stimulus,age,score", {}, "--column system='stimulus'"),
        ("listener,stimulus,trial,score", {}, "--column system='stimulus'"),
        ("who,system,item,score", {"listener": "whom"}, "Did you mean 'who'?"),
        ("who,system,item,score", {"listner": "who"}, "Did you mean 'listener'?"),
        ("who,system,item,score", {"listener": "who", "system": "who"}, "cannot be both"),
        ("who,system,item,score", {"listener": ""}, "cannot be left out"),
    ],
)
def test_doubtful_headers_are_refused(refusal, headers, columns, message):
    assert message in refusal(f"{headers}\n1,2,3,4\n", columns=columns)


def test_a_stimulus_is_a_system_only_if_it_comes_with_several_sentences(read, refusal):
    head = "rater,stimulus,item,rating\n"
    assert rows(read(head + "L1,a,s1,4\nL1,a,s2,3\n"))[1] == ["L1", "a", "s2", 3]
    assert "systems, sentences or files" in refusal(head + "L1,a1.wav,s1,4\nL1,a2.wav,s2,3\n")


def test_file_names_taken_as_sentences_are_pointed_out(read):
    text = "rater,system,stimulus,rating\nL1,a,a1.wav,4\nL1,b,b1.wav,3\n"
    assert "No two systems share a sentence" in read(text).notes[-1]
    ratings = read(text, columns={"sentence": ""})
    assert set(ratings.table["sentence"]) == {""}
    assert "No sentences are named" in ratings.notes[-1]


def test_a_column_for_each_system_is_read(read, refusal):
    text = "listener,sentence,gmm,neural\nL1,s1,2,4\nL2,s1,,5\n"
    ratings = read(text)
    assert rows(ratings) == [
        ["L1", "gmm", "s1", 2],
        ["L1", "neural", "s1", 4],
        ["L2", "neural", "s1", 5],
    ]
    assert "'gmm', 'neural' as systems" in ratings.notes[0]
    assert "row 3: the score '9'" in refusal(text.replace("5", "9"))
    assert len(read("listener,sentence,gmm,neural\nL1,,2,4\n").table) == 2


@pytest.mark.parametrize("headers", ["listener,q1,q2,q3,q4", "listener,sentence,age,gmm,neural"])
def test_columns_that_need_not_be_systems_are_refused(refusal, headers):
    assert "a column for each system" in refusal(f"{headers}\nL1,1,30,40,50\n", "mushra")


def test_webmushra_listeners_are_its_sessions(read):
    text = (
        f"session_test_id,email,system,session_uuid,{WEBMUSHRA}\n"
        'test,,Linux,u1,t1,reference,100,5120,"fine, really"\ntest,,Linux,u2,t1,C1,40,6100,\n'
    )
    assert rows(read(text, "mushra")) == [["u1", "reference", "t1", 100], ["u2", "C1", "t1", 40]]


def test_older_webmushra_sessions_are_told_apart_by_their_order(read, refusal):
    sessions = [(30, "t1", "t2"), (30, "t2", "t1"), (41, "t1", "t2"), (30, "t1", "t2")]
    lines = [
        f"test,{age},{trial},{system},50,900,\n"
        for age, *trials in sessions
        for trial in trials
        for system in ("reference", "C1")
    ]
    head = f"session_test_id,age,{WEBMUSHRA}\n"
    ratings = read(head + "".join(lines), "mushra")
    assert ratings.table["listener"].tolist() == [f"session-00{1 + n // 4}" for n in range(16)]
    assert any("4 sessions" in note for note in ratings.notes)
    assert "order of whole sessions" in refusal(head + "".join(sorted(lines)), "mushra")


def test_webmushra_likert_files_are_read(read, refusal):
    text = 'session_test_id,trial_id,stimuli_rating,stimuli,rating_time\nt,t1," 4 ",C1,900\n'
    assert rows(read(text + 't,t1,"  ",C2,900\n')) == [["session-001", "C1", "t1", 4]]
    text = "session_test_id,rater,trial_id,stimuli_rating1,stimuli_rating2,stimuli\nt,R,t1,4,2,C1\n"
    assert "several scales" in refusal(text)
    assert rows(read(text, columns={"score": "stimuli_rating2"})) == [["R", "C1", "t1", 2]]
