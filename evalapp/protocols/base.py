"""What every test type provides. A protocol's fields are the keys of its `[[tests]]` table."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, Self

from evalapp.protocols.simulated import SimulatedListener
from evalapp.study.material import Material, Step
from evalapp.study.schema import Test
from evalapp.study.texts import Texts

if TYPE_CHECKING:
    import pandas as pd

    from evalapp.stats.analysis import Analysis


class Protocol(Test):
    """Plans trials, describes a step, checks an answer, and analyses the answers.

    The site imports protocols, so only `analyse` may import the numerical libraries.
    """

    instructions: str = ""
    question: str = ""

    @abstractmethod
    def resolve(self, material: Material, texts: Texts) -> Self:
        """A copy with every default filled in, or a `StudyError` if `material` does not suit."""

    @abstractmethod
    def plan(self, material: Material, seed: int, slot: int) -> tuple[list[Step], list[Step]]:
        """The practice and the trials of one design slot."""

    @abstractmethod
    def describe(self, step: Step, texts: Texts) -> dict[str, Any]:
        """What the page shows of a step: `question`, `audio` labels and `choices`."""

    @abstractmethod
    def check(self, step: Step, value: object) -> object:
        """`value` as it is stored, or an `InvalidAnswerError`."""

    @abstractmethod
    def columns(self) -> list[str]:
        """The type's own columns of `responses.csv`."""

    @abstractmethod
    def rows(self, step: Step, value: Any) -> list[dict[str, object]]:
        """An answer, in those columns."""

    @abstractmethod
    def analyse(self, responses: "pd.DataFrame") -> "Analysis":
        """The statistics of the scored rows."""

    @abstractmethod
    def simulate(self, step: Step, listener: SimulatedListener) -> object:
        """A simulated listener's answer."""

    @abstractmethod
    def outline(self, material: Material) -> str:
        """The design in a sentence, for the experimenter."""
