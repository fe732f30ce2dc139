"""A trained system: spectrum, postfilter, aperiodicity, voicing, F0 and duration."""

from dataclasses import dataclass, replace

import numpy as np

from conversion.arrays import Floats, serial_blas
from conversion.audio import Audio
from conversion.features import Features, Parameterisation
from conversion.parts import Part, Postfilter, Smoother, Synthesiser
from conversion.settings import REGISTRIES, SystemSettings
from conversion.speaker import F0Range
from conversion.timing import frame_positions, retime
from conversion.vocoder import analyse, synthesise

EXTENSION = "bandwidth:BandExtension"


def part_names(settings: SystemSettings) -> dict[str, str]:
    """The class of each of a system's parts, by the field of `System` that holds it."""
    names = {key: settings.choice(key).part for key in REGISTRIES}
    return {"extension": EXTENSION, "spectrum": names.pop("method"), **names}


@dataclass(frozen=True)
class Smoothed:
    """A spectral mapper with the smoother that follows it."""

    mapper: Part
    smoother: Smoother

    def predict(self, source: Features) -> Floats:
        return self.smoother.smooth(source, self.mapper)


@dataclass(frozen=True, eq=False, repr=False)
class System:
    """Converts one speaker's voice to another's. `train` and `load` make these."""

    settings: SystemSettings
    form: Parameterisation
    source_f0_range: F0Range
    extension: Part
    spectrum: Part
    smoother: Smoother
    postfilter: Postfilter
    aperiodicity: Part
    voicing: Part
    f0: Part
    duration: Part

    @property
    def rate(self) -> int:
        """The rate of the audio that it makes, in Hz."""
        return self.form.rate

    def convert(self, audio: Audio) -> Audio:
        """The source speaker's `audio`, at any rate, in the target's voice."""
        with serial_blas():
            return self.render(analyse(audio, self.form, self.source_f0_range))

    def widen(self, source: Features) -> Features:
        """`source` as the other parts expect it, with any missing upper band restored."""
        return replace(source, mcep=self.extension.predict(source))

    def predict(self, source: Features) -> Features:
        """Converted features on the source's frames, with its energy and before the postfilter."""
        source = self.widen(source)
        return replace(
            source,
            mcep=self.smoother.smooth(source, self.spectrum),
            f0_hz=self._f0_hz(source),
            aperiodicity_db=self.aperiodicity.predict(source),
        )

    def render(self, source: Features, converted: Features | None = None) -> Audio:
        """Convert an analysed utterance and synthesise it. `converted` saves a second `predict`."""
        positions = frame_positions(self.duration.predict(source))
        if isinstance(self.spectrum, Synthesiser):
            return self.spectrum.synthesise(source, self._f0_hz(self.widen(source)), positions)
        converted = converted or self.predict(source)
        filtered = replace(converted, mcep=self.postfilter.apply(converted.mcep))
        return synthesise(retime(filtered, positions), self.form)

    def _f0_hz(self, source: Features) -> Floats:
        return np.where(self.voicing.predict(source) > 0.5, self.f0.predict(source), 0)
