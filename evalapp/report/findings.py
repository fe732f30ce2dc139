"""All that a report is written from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from evalapp.stats.analysis import Analysis
from evalapp.stats.measured import Measured


@dataclass(frozen=True)
class TestFindings:
    """For ratings from elsewhere, nothing is known of how the test was run."""

    name: str
    analysis: Analysis
    scale: tuple[float, float] | None = None
    """The lowest and highest score, for the types that have scores."""
    question: str | None = None
    labels: Sequence[str] = ()
    """Of the scale, as listeners saw them, from its lowest end."""
    procedure: Sequence[str] = ()
    """Sentences for a paper on what was played, and in what design."""


@dataclass(frozen=True)
class ObjectiveFindings:
    measured: Measured
    scores: Mapping[str, pd.Series]
    """Each test's figure for each system."""
    model_sentences: Mapping[str, int]
    """How many each speaker's identification model was given."""
    mcd_band_hz: int
    unmeasured: str
    """Why the study has no θst and no MCD, if so."""


@dataclass(frozen=True)
class Findings:
    title: str
    tests: Sequence[TestFindings]
    listeners: pd.DataFrame
    """`listener, answers, excluded, flags`; for our own studies, `outcome` and more."""
    simulated: bool = False
    procedure: Sequence[str] = ()
    """Sentences for a paper on what all tests share: the audio and the equipment checks."""
    rules: Sequence[str] = ()
    """Each completes "Listeners were excluded if they …"."""
    objective: ObjectiveFindings | None = None
    notes: Sequence[str] = ()
    by_hand: Mapping[str, str] = field(default_factory=dict)
    """The experimenter's reason for each listener whom they excluded."""

    @property
    def panel(self) -> pd.DataFrame:
        """The listeners, less those who joined and answered nothing, and so have no slot."""
        roll = self.listeners
        return roll[roll["slot"].notna()] if "slot" in roll else roll
