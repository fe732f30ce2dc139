"""Checks that a listener can hear the audio, and wears headphones. Judged only on the server."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations, product
from random import Random

from evalapp.study.material import GENERATED, Material, Sample, Step, page
from evalapp.study.schema import Script

_BEEP_HZ = 440
_INTERVALS = (1, 2, 3)


@dataclass(frozen=True)
class HearingCheck:
    name: str
    answers: Mapping[str, int]
    """The right answer to each stimulus, which is named by its generator and arguments."""
    trials: int
    pass_mark: int
    attempts: int

    def samples(self) -> list[Sample]:
        return [Sample(stimulus, origin=GENERATED) for stimulus in self.answers]

    def steps(self, material: Material, rng: Random, attempt: int = 1) -> list[Step]:
        steps = [page(self.name if attempt == 1 else "hearing_retry")]
        # Drawn independently, so that earlier answers say nothing of the next.
        for number, sample in enumerate(rng.choices(self.samples(), k=self.trials), start=1):
            facts = {"check": self.name, "attempt": attempt, "expect": [self.answers[sample.name]]}
            steps.append(
                Step("hearing", None, (material.clips[sample],), facts, number, self.trials)
            )
        return steps


def hearing_checks(script: Script, material: Material) -> dict[str, HearingCheck]:
    checks = []
    if script.sound_check:
        # Small loudspeakers cannot play a low voice's sinewave, so the beeps are as low.
        voices = [
            material.speakers[s].f0_hz for test in script.tests for s in test.sinewave_speakers()
        ]
        hz = round(min(voices, default=_BEEP_HZ))
        checks.append(HearingCheck("beeps", {f"beeps {n} {hz}": n for n in range(2, 6)}, 1, 1, 3))
    if script.headphones in {"antiphase", "both"}:
        tones = {
            f"antiphase {quiet} {other}": quiet for quiet, other in permutations(_INTERVALS, 2)
        }
        checks.append(HearingCheck("antiphase", tones, 6, 5, 2))
    if script.headphones in {"huggins", "both"}:
        noises = {f"huggins {hidden} {n}": hidden for hidden, n in product(_INTERVALS, range(4))}
        checks.append(HearingCheck("huggins", noises, 6, 5, 2))
    return {check.name: check for check in checks}
