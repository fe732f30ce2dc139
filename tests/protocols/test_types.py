"""What each type plays and stores, judged from the sound of its clips."""

import io

import pytest
import soundfile

from evalapp.resources import bundled
from tests.support import SYSTEMS, VOICES, identify, speaker_of, toml_tests, tone, write

BOTH = 'systems = ["kestrel", "plover"]'


def heard(listener):
    return [identify(listener.hear(index)) for index in range(len(listener.step["audio"]))]


@pytest.mark.parametrize(
    ("table", "references", "same"),
    [
        ("similarity", ["target"], False),
        ("similarity\nsame_sentence = true", ["target"], True),
        ("dcr", ["target"], True),
        ("dcr\nreference = 'source'", ["source"], True),
        ("abx", ["source", "target"], False),
        ("abx\nsame_sentence = true", ["source", "target"], True),
        ("preference\nreference = 'target'", ["target"], True),
        ("ccr\nreference = 'target'\nsame_sentence = false", ["target"], False),
    ],
)
def test_references_speak_the_sentence_that_the_study_says(lab, table, references, same):
    lab.tones(4, VOICES).build(tests=toml_tests(f"{table}\n{BOTH}"), systems=VOICES)
    listener = lab.listener()
    for _ in listener.trials():
        clips = heard(listener)
        first, judged = clips[: len(references)], clips[len(references) :]
        assert sorted(name for name, _ in first) == references
        [spoken], [tested] = ({sentence for _, sentence in part} for part in (first, judged))
        assert (spoken == tested) == same
        listener.answer()


def test_a_corpus_gives_references_from_outside_the_test_sentences(lab):
    speech = bundled("demo") / "speech"
    corpus = f"[corpus]\npath = '{speech}'\npairs = ['john:cori']\ntest = 2"
    write(lab.folder / "made" / "s24.wav", tone(300, rate=22050), 22050)
    write(lab.folder / "made" / "s25.wav", tone(300, rate=22050), 22050)
    lab.build(
        corpus, toml_tests("abx"), 'made = { folder = "made" }\nreal = { recording = "target" }'
    )

    def mark(file):
        samples = soundfile.read(file)[0]
        return len(samples), samples.argmax()

    originals = {mark(p): (p.parent.name, p.stem) for p in speech.glob("[jc]*/s0[1-8].ogg")}
    listener = lab.listener()
    for _ in listener.trials():
        a, b = (originals[mark(io.BytesIO(listener.hear(n)))] for n in (0, 1))
        assert ({a[0], b[0]}, a[1]) == ({"john", "cori"}, b[1])
        listener.answer("A" if a[0] == "cori" else "B")
    responses = lab.export()("abx/responses")
    assert responses[["system", "correct"]].values.tolist() == [["made", 1]] * 2


def test_the_four_point_scale_and_chosen_pairs(lab):
    tests = toml_tests("similarity\nscale = 4", "preference\ncompare = [['wagtail', 'kestrel']]")
    lab.tones(4, VOICES).build(tests=tests, systems=VOICES)
    listener = lab.listener().skip_to("trial")
    assert [choice["label"] for choice in listener.step["choices"]][2:] == [
        "Same, not sure",
        "Same, sure",
    ]
    assert listener.put(5).status_code == 422
    listener.skip_to("done")
    assert lab.export()("preference/summary").values[:, :3].tolist() == [["wagtail", "kestrel", 4]]


@pytest.mark.parametrize(
    ("table", "kinds", "right", "wrong"),
    [
        ("mos\ngold = [{ audio = 'gold/s01.wav', expect = [5] }]", ["gold"], lambda c: 5, 1),
        ("dcr\nidentical = 2", ["identical"] * 2, lambda c: 5, 1),
        ("ccr\nidentical = 1", ["identical"], lambda c: 1, 2),
        (
            "preference\ngold = [{ better = 'target', worse = 'source' }]",
            ["gold"],
            lambda clips: "A" if clips[0][0] == "target" else "B",
            None,
        ),
        (
            "abx\nnatural_x = 2",
            ["natural-x"] * 2,
            lambda clips: "A" if clips[0][0] == clips[2][0] else "B",
            None,
        ),
    ],
)
def test_checks_look_like_trials_and_enter_no_score(lab, table, kinds, right, wrong):
    write(lab.folder / "gold" / "s01.wav", tone(5020))
    lab.tones(8, VOICES).build(tests=toml_tests(f"{table}\n{BOTH}\ntrials = 4"), systems=VOICES)
    looks = set()
    for attentive in (True, False):
        listener = lab.listener()
        for step in listener.trials():
            labels = [clip["label"] for clip in step["audio"]]
            looks.add(repr([sorted(step), labels, step["choices"], step["question"]]))
            answer = right(heard(listener))
            listener.answer(answer if attentive else wrong or {"A": "B", "B": "A"}[answer])
    assert len(looks) == 1
    read, name = lab.export(), table.split()[0]
    assert read(f"{name}/responses")["check"].dropna().tolist() == kinds * 2
    assert read(f"{name}/summary")["n"].sum() == 8
    assert read("listeners")["checks_failed"].tolist() == [0, len(kinds)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("dcr", "folder system called 'target'"),
        ("dcr\nreference = 'plovre'", "Did you mean 'plover'"),
        ("ccr\nsystems = ['plover']", "needs two systems"),
        ("ccr\ncompare = [['plover', 'plover']]", "against itself"),
        ("preference\nidentical = 1", "no_preference = true"),
        ("mos\ngold = [{ audio = 'plover', expect = [6] }]", "not on its scale"),
        ("mos\ngold = [{ audio = 'absent.wav', expect = [1] }]", "'absent.wav' is not a file"),
        ("mos\nlabels = ['a', 'b']", "needs 5 labels"),
        ("mos\ntrials = 13", "only 12"),
        ("mushra\nreference = 'plover'\nanchors = [9000]", "anchors must be lower"),
        ("sinewave", "needs a [corpus]"),
        ("abx\nsource = 'plover'\ntarget = 'plover'", "different speakers"),
        ("ccr\ngold = [{ better = 'plover', worse = 'plover' }]", "are the same"),
        ("ccr\ncompare = ['plover', 'kestrel']", "its own brackets"),
    ],
)
def test_a_test_that_its_material_does_not_suit_is_refused(lab, table, message):
    assert message in lab.tones().refusal(tests=toml_tests(table))


def test_mushra_needs_every_slider_on_its_scale(lab):
    lab.tones().build(tests=toml_tests(f"mushra\nreference = '{SYSTEMS[0]}'"))
    listener = lab.listener().skip_to("trial")
    whole = dict.fromkeys("ABCD", 50)
    for value in [None, {"A": 50}, whole | {"A": 101}, whole | {"A": "5"}, whole | {"E": 1}]:
        assert listener.put(value).status_code == 422
    listener.answer(whole)
    assert set(lab.export()("mushra/summary")["system"]) == {
        *SYSTEMS[1:],
        "reference",
        "anchor-3500",
    }


def sinewave_listener(lab, keys, known, oneself=0):
    lab.build(lab.voices(7), toml_tests(f"sinewave\n{keys}"), "")
    listener = lab.listener().skip_to("speakers")
    listener.answer({"known": known, "self": oneself})
    return listener


def test_sinewave_offers_only_known_speakers_of_one_category(lab):
    listener = sinewave_listener(lab, "", known=[1, 2, 4], oneself=3)
    training = [
        (c["group"], speaker_of(listener.hear(n))) for n, c in enumerate(listener.step["audio"])
    ]
    assert training == [(name, name) for name in ["ann", "bea", "cat"] for _ in range(2)]
    shown = []
    for step in listener.trials():
        assert [choice["label"] for choice in step["choices"]] == ["ann", "bea", "cat"]
        shown.append((speaker_of(listener.hear()), step["prompt"]))
        listener.answer(3)
    read = lab.export()
    rows = list(read("sinewave/responses").itertuples())
    assert shown == [
        (r.speaker, f"Sentence {r.sentence[-1]}." if r.text_shown else None) for r in rows
    ]
    assert all(
        r.own_voice == r.correct == (r.speaker == "cat") and r.sentence != "s01" for r in rows
    )
    [row] = read("sinewave/summary").itertuples()
    assert (row.n, row.mean, row.chance) == pytest.approx((18, 1 / 3, 1 / 3))
    assert read("sinewave/breakdown")["n"].tolist() == [9, 9, 12, 6]


def test_a_listener_who_knows_too_few_skips_the_sinewaves(lab):
    listener = sinewave_listener(lab, "", known=[1, 4])
    assert "at least two" in listener.step["text"][0]
    assert lab.export()("listeners")["outcome"].tolist() == ["screened_out"]
    lab.tones().build(lab.voices(), toml_tests("sinewave", "mos\ntrials = 2"), name="two")
    listener = lab.listener("two").skip_to("speakers")
    listener.answer()
    assert "at least two" in listener.step["text"][0]
    assert len(listener.skip_to("trial").step["choices"]) == 5


def test_or_is_taught_the_voices(lab):
    listener = sinewave_listener(lab, "teach = 'if-needed'", known=[])
    assert (listener.step["kind"], len(listener.step["audio"])) == ("teaching", 10)
    listener.skip_to("done")
    responses = lab.export()("sinewave/responses")
    assert responses["taught"].all()
    assert set(responses["alternatives"]) == {2, 3}
    assert responses["sentence"].min() == "s04"
    assert "taught the voices" in lab.run("results", "trial-run")


@pytest.mark.parametrize("side", ["A", "B"])
def test_always_pressing_one_side_fails_an_abx_check_in_every_slot(lab, side):
    tests = toml_tests(f"abx\nnatural_x = 2\n{BOTH}\ntrials = 2")
    lab.tones(8, VOICES).build(tests=tests, systems=VOICES)
    for _ in range(2):
        listener = lab.listener()
        for _ in listener.trials():
            listener.answer(side)
    assert lab.export()("listeners")["checks_failed"].tolist() == [1, 1]
