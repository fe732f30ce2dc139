"""What every test type provides. A protocol's fields are the keys of its `[[tests]]` table."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from conversion.errors import suggestion
from evalapp.errors import StudyError
from evalapp.protocols.simulated import SimulatedListener
from evalapp.study.keys import Words, shown
from evalapp.study.material import Material, Sample, Step
from evalapp.study.schema import Test
from evalapp.study.texts import Texts

MOST_TRIALS = 2000

View = dict[str, Any]
Row = dict[str, object]


class Seat(NamedTuple):
    """All that a listener's plan depends on."""

    material: Material
    seed: int
    slot: int


class Protocol(Test):
    """Plans trials, describes a step, and turns an answer into rows for the statistics.

    An answer is checked against the choices or fields that `describe` gives. The site imports
    protocols, so they import nothing numerical.
    """

    label: ClassVar[str] = ""
    purpose: ClassVar[str] = ""
    """What the type tells, for an experimenter who is choosing one."""
    like: ClassVar[str] = ""
    """Another type, whose statistics, report and default texts this one shares."""
    columns: ClassVar[Sequence[str]]
    """The type's own columns of `responses.csv`."""
    plays_whole_clips: ClassVar[bool] = True
    """Whether an answer needs every clip heard to its end."""
    uses_whole_corpus: ClassVar[bool] = False

    instructions: Words | None = shown(
        None, "Instructions", "By default, the type's own.", lines=True
    )
    question: Words | None = shown(None, "Question", "By default, the type's own.")
    trials: int | None = shown(
        None,
        "Trials a listener",
        "By default, about ten minutes' worth at most.",
        common=True,
        strict=True,
        ge=1,
        le=MOST_TRIALS,
    )

    @property
    def family(self) -> str:
        return self.like or self.type

    def resolve(self, material: Material, texts: Texts) -> Self:
        """A copy with every default filled in, or a `StudyError` if `material` does not suit."""
        return self._with(
            question=self.question or texts(f"{self.family}_question"),
            instructions=self.instructions or texts(f"{self.family}_instructions"),
        )

    @abstractmethod
    def needs(self, material: Material) -> Iterable[Sample]:
        """The audio that the test plays, beyond the systems' samples."""

    @abstractmethod
    def plan(self, seat: Seat) -> list[Step]:
        """The steps after the instructions."""

    def follow_up(self, step: Step, value: Any, seat: Seat) -> list[Step]:
        """Steps that depend on the answer to a step with `fields`, and come straight after it."""
        return []

    def typical_plan(self, seat: Seat) -> list[Step]:
        """A plan with its follow-ups, to tell how long the test takes."""
        return self.plan(seat)

    @abstractmethod
    def describe(self, step: Step, material: Material, texts: Texts) -> View:
        """What the page shows of a step: its words, `audio` labels, and `choices` or `fields`."""

    @abstractmethod
    def rows(self, step: Step, value: Any) -> list[Row]:
        """An answer to a trial, in `columns`."""

    @abstractmethod
    def simulate(self, step: Step, listener: SimulatedListener) -> object:
        """A simulated listener's answer to a step that has choices or fields."""

    @abstractmethod
    def outline(self, material: Material) -> str:
        """The design in a sentence, for the experimenter."""

    @abstractmethod
    def procedure(self, material: Material) -> list[str]:
        """What was played, and in what design, in sentences for a paper."""

    def scale_ends(self) -> tuple[float, float] | None:
        return None

    def shown_labels(self) -> Sequence[str]:
        return ()

    def _with(self, **keys: object) -> Self:
        return self.model_copy(update=keys)

    def _refusal(self, fault: str) -> StudyError:
        return StudyError(f"Test '{self.name}' {fault}")

    def _require(self, names: Iterable[str], known: Sequence[str], what: str) -> None:
        for name in names:
            if name not in known:
                raise self._refusal(f"has no {what} '{name}' to play. {suggestion(name, known)}")

    def _fit_trials(self, cells: int, conditions: int, fitting: int) -> int:
        """`trials`, by default as many whole sets of conditions as are `fitting`."""
        if self.trials and self.trials > cells:
            raise self._refusal(
                f"asks for {self.trials} trials, but has only {cells} different ones. "
                "Lower 'trials', or add sentences."
            )
        return self.trials or min(cells, fitting - fitting % conditions or fitting) or 1


def choices(values: Iterable[object], labels: Iterable[str]) -> list[View]:
    return [{"value": value, "label": label} for value, label in zip(values, labels, strict=True)]


def lettered(texts: Texts, count: int) -> list[View]:
    """Labels for clips A, B, …, and the keys that play them in any language."""
    labels = texts.labels("letters")[:count]
    return [{"label": label, "key": chr(ord("A") + n)} for n, label in enumerate(labels)]
