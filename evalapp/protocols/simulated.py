"""A simulated listener, whose opinions follow a known model and not the audio."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from evalapp.study.design import seeded

LISTENER_SD = 0.5
SENTENCE_SD = 0.3
NOISE_SD = 0.7


@dataclass(frozen=True)
class SimulatedListener:
    """Opinions are in points of a five-point scale, with 0 at its middle."""

    effects: Mapping[str, float]
    seed: int
    rng: Random
    leniency: float

    @classmethod
    def draw(cls, effects: Mapping[str, float], seed: int, rng: Random) -> "SimulatedListener":
        return cls(effects, seed, rng, rng.gauss(0, LISTENER_SD))

    def opinion(self, system: str, sentence: str) -> float:
        appeal = seeded(self.seed, "sentence", sentence).gauss(0, SENTENCE_SD)
        return self.effects.get(system, 0) + self.leniency + appeal + self.rng.gauss(0, NOISE_SD)

    def familiarity(self, candidate: str, speaker: str) -> float:
        """How much a clip by `speaker` reminds them of `candidate`."""
        cue = self.effects.get(speaker, 0) if candidate == speaker else 0
        return cue + self.rng.gauss(0, NOISE_SD)
