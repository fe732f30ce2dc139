"""The pure-prosody test (P1): who is speaking, from a sinusoid with their F0 and energy."""

from collections.abc import Iterable
from typing import Any, Literal, Self

from evalapp.protocols.base import Protocol, Row, Seat, View, choices
from evalapp.protocols.simulated import SimulatedListener
from evalapp.study.design import Design, presentation_order, seeded, shuffled
from evalapp.study.groups import matched_groups
from evalapp.study.keys import Names, shown
from evalapp.study.material import SINEWAVE, Material, Sample, Step, page, recording
from evalapp.study.texts import Texts, paragraphs

DEFAULT_TRIALS = 36
DEFAULT_SENTENCES = 20
TEACHING_SENTENCES = 2
MOST_SPEAKERS = 40


class Sinewave(Protocol):
    label = "Sinewave"
    purpose = "Does prosody identify the speaker?"
    columns = (
        *("sentence", "speaker", "answer", "alternatives", "text_shown"),
        *("correct", "own_voice", "taught", "offered"),
    )
    uses_whole_corpus = True

    speakers: Names = shown(
        [], "Speakers", "With none ticked, the whole corpus.", common=True, offers="speakers"
    )
    sentences: Names = shown([], "Sentences", "Ids, for the trials. By default, 20.")
    training: Names = shown(
        [],
        "Training sentences",
        "Ids. The first is the training page's, and any others teach the voices.",
    )
    alternatives: Literal[2, 3] | None = shown(None, "Speakers offered in a trial")
    text: bool | None = shown(None, "Show the text in half the trials")
    teach: Literal["never", "if-needed", "always"] = shown(
        "never", "Teach the voices first", common=True
    )

    def sinewave_speakers(self) -> list[str]:
        return self.speakers

    def resolve(self, material: Material, texts: Texts) -> Self:
        if not material.speakers:
            raise self._refusal("needs a [corpus] with a folder for each speaker.")
        self._require(self.speakers, list(material.speakers), "speaker")
        speakers = self.speakers or list(material.speakers)
        if len(speakers) > MOST_SPEAKERS:
            raise self._refusal(f"can offer {MOST_SPEAKERS} speakers at most. Choose 'speakers'.")
        if len({material.speakers[name].label for name in speakers}) < len(speakers):
            raise self._refusal("has two speakers with one label. Change it under [speakers].")
        grouped = sum(map(len, self._groups(speakers, material)))
        if not grouped:
            found = ", ".join(f"{name} ({material.speakers[name].category})" for name in speakers)
            raise self._refusal(
                f"needs {self.alternatives or 2} speakers of one category, but has {found}. "
                "Add speakers, or correct their categories under [speakers]."
            )
        shared = material.shared_sentences(speakers)
        self._require([*self.sentences, *self.training], shared, "shared sentence")
        wanted = 1 if self.teach == "never" else 1 + TEACHING_SENTENCES
        training = self.training or [s for s in shared if s not in self.sentences][:wanted]
        sentences = self.sentences or [s for s in shared if s not in training][:DEFAULT_SENTENCES]
        if not training or not sentences or set(training) & set(sentences):
            raise self._refusal(
                f"needs separate sentences for training ({wanted}) and trials, recorded by all its "
                f"speakers, who share {len(shared)}. Choose other 'speakers' or 'sentences'."
            )
        unprompted = [sentence for sentence in sentences if sentence not in material.prompts]
        if self.text and unprompted:
            raise self._refusal(f"has no text for '{unprompted[0]}'. Set 'prompts' under [corpus].")
        test = super().resolve(material, texts)
        return test._with(
            speakers=speakers,
            sentences=sentences,
            training=training,
            text=not unprompted if self.text is None else self.text,
            trials=self._fit_trials(grouped * len(sentences), grouped, DEFAULT_TRIALS),
        )

    def _groups(self, known: Iterable[str], material: Material) -> list[list[str]]:
        sizes = [self.alternatives] if self.alternatives else [2, 3]
        return matched_groups({name: material.speakers[name] for name in known}, sizes)

    def needs(self, material: Material) -> Iterable[Sample]:
        for speaker in self.speakers:
            yield from (recording(speaker, sentence) for sentence in self.training)
            yield from (
                recording(speaker, s, SINEWAVE) for s in [self.training[0], *self.sentences]
            )

    def plan(self, seat: Seat) -> list[Step]:
        if self.teach == "always":
            return self._steps(self.speakers, None, seat, taught=True)
        return [Step("speakers", self.name)]

    def typical_plan(self, seat: Seat) -> list[Step]:
        return self._steps(self.speakers, None, seat, taught=self.teach == "always")

    def follow_up(self, step: Step, value: Any, seat: Seat) -> list[Step]:
        oneself = self.speakers[value["self"] - 1] if value["self"] else None
        ticked = value["known"] or []
        known = [s for n, s in enumerate(self.speakers, start=1) if n in ticked or s == oneself]
        if self._groups(known, seat.material):
            return self._steps(known, oneself, seat, taught=False)
        if self.teach == "if-needed":
            return self._steps(self.speakers, oneself, seat, taught=True)
        return [page("too_few", self.name)]

    def _steps(
        self, known: list[str], oneself: str | None, seat: Seat, *, taught: bool
    ) -> list[Step]:
        clips = seat.material.clips
        group_of = {name: group for group in self._groups(known, seat.material) for name in group}
        layout, rng = seeded(seat.seed, self.name), seeded(seat.seed, self.name, seat.slot)
        sentences = shuffled(self.sentences, layout)
        # Every member of a group comes equally often, or guessing would beat its stated rate.
        speakers = shuffled(group_of, layout)
        count = min(self.trials or 0, len(speakers) * len(sentences))
        design = Design(len(speakers), 1, len(sentences), count)
        trials = []
        for cell, with_text in zip(design.cells(seat.slot), design.sides(seat.slot), strict=True):
            speaker, sentence = speakers[cell.condition], sentences[cell.sentence]
            facts = {
                "speaker": speaker,
                "sentence": sentence,
                "group": group_of[speaker],
                "text_shown": int(bool(self.text and with_text)),
                "own_voice": int(speaker == oneself),
                "taught": int(taught),
            }
            clip = clips[recording(speaker, sentence, SINEWAVE)]
            trials.append(Step("trial", self.name, (clip,), facts))

        def gallery(kind: str, each: list[tuple[str, str]]) -> Step:
            played = tuple(clips[recording(name, *how)] for name in group_of for how in each)
            return Step(kind, self.name, played, {"speakers": list(group_of)})

        lessons = [(sentence, "") for sentence in self.training[1:] or self.training]
        return [
            *([gallery("teaching", lessons)] if taught else []),
            gallery("training", [(self.training[0], ""), (self.training[0], SINEWAVE)]),
            *presentation_order(trials, lambda step: step.facts["sentence"], rng),
        ]

    def describe(self, step: Step, material: Material, texts: Texts) -> View:
        def offer(names: list[str]) -> list[View]:
            return choices(range(1, len(names) + 1), (material.speakers[n].label for n in names))

        if step.kind == "trial":
            return {
                "question": self.question,
                "prompt": material.prompts[step.facts["sentence"]]
                if step.facts["text_shown"]
                else None,
                "audio": [{"label": texts("clip")}],
                "choices": offer(step.facts["group"]),
            }
        view = {"title": texts(f"{step.kind}_title"), "button": texts("continue")}
        if step.kind == "speakers":
            everyone = offer(self.speakers)
            nobody = choices([0], [texts("speakers_none")])
            fields = [("known", "choices", everyone), ("self", "choice", nobody + everyone)]
            return view | {
                "fields": [
                    {"name": name, "type": kind, "choices": offered, "required": False}
                    | {"label": texts(f"speakers_{name}")}
                    for name, kind, offered in fields
                ]
            }
        names = step.facts["speakers"]
        labels = texts.labels("training_labels")
        if step.kind == "teaching":
            labels = [
                texts("teaching_clip", number=n + 1) for n in range(len(step.clips) // len(names))
            ]
        return view | {
            "text": paragraphs(texts(step.kind)),
            "audio": [
                {"group": material.speakers[n].label, "label": s} for n in names for s in labels
            ],
            "hear_all": step.kind == "teaching",
        }

    def rows(self, step: Step, value: Any) -> list[Row]:
        group = step.facts["group"]
        answer = group[value - 1]
        return [
            {
                **step.facts,
                "answer": answer,
                "alternatives": len(group),
                "correct": int(answer == step.facts["speaker"]),
                "offered": " ".join(group),
            }
        ]

    def simulate(self, step: Step, listener: SimulatedListener) -> object:
        if step.kind == "speakers":
            return {"known": list(range(1, len(self.speakers) + 1)), "self": 0}
        speaker, group = step.facts["speaker"], step.facts["group"]
        return 1 + group.index(max(group, key=lambda name: listener.familiarity(name, speaker)))

    def outline(self, material: Material) -> str:
        def named(name: str) -> str:
            speaker = material.speakers[name]
            return f"{name} ({speaker.category}, {speaker.f0_hz:.0f} Hz)"

        matched = self._groups(self.speakers, material)
        groups = "; ".join(", ".join(map(named, group)) for group in matched)
        if alone := [name for name in self.speakers if not any(name in g for g in matched)]:
            groups += f". In no group: {', '.join(map(named, alone))}"
        text = "half with their text" if self.text else "none with its text"
        return f"up to {self.trials} trials a listener, {text}. Groups, if all are known: {groups}"

    def procedure(self, material: Material) -> list[str]:
        known = {
            "never": "Listeners heard only speakers whom they said that they knew.",
            "if-needed": "Listeners heard speakers whom they knew, or were taught the voices.",
            "always": "All listeners were first taught the voices.",
        }
        return [
            f"Speech by {len(self.speakers)} speakers was reduced to one sinusoid that followed "
            "its F0 and energy, and was silent where it was unvoiced.",
            known[self.teach],
            f"After training on one sentence from each speaker, they had up to {self.trials} "
            f"trials from {len(self.sentences)} other sentences, each offering speakers of one "
            "category with the closest mean F0.",
            *(["Half the trials showed the sentence's text."] if self.text else []),
        ]
