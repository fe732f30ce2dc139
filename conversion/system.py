"""A trained system: spectrum, postfilter, aperiodicity, voicing and F0."""

from dataclasses import dataclass, replace

import numpy as np

from conversion.arrays import serial_blas
from conversion.audio import Audio
from conversion.features import Features, Parameterisation
from conversion.mappers import APERIODICITY, METHODS, VOICING
from conversion.parts import Part, Postfilter
from conversion.prosody import F0_METHODS
from conversion.settings import POSTFILTERS, SystemSettings
from conversion.speaker import F0Range
from conversion.vocoder import analyse, synthesise


def part_names(settings: SystemSettings) -> dict[str, str]:
    """The registry's entry for each of a system's parts, by the field of `System` that holds it."""
    return {
        "extension": "bandwidth:BandExtension",
        "spectrum": METHODS[settings.method].part,
        "postfilter": POSTFILTERS[settings.postfilter],
        "aperiodicity": APERIODICITY[settings.aperiodicity],
        "voicing": VOICING[settings.voicing],
        "f0": F0_METHODS[settings.f0],
    }


@dataclass(frozen=True, eq=False, repr=False)
class System:
    """Converts one speaker's voice to another's. `train` and `load` make these."""

    settings: SystemSettings
    form: Parameterisation
    source_f0_range: F0Range
    extension: Part
    spectrum: Part
    postfilter: Postfilter
    aperiodicity: Part
    voicing: Part
    f0: Part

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

    def render(self, source: Features) -> Audio:
        """Convert an analysed utterance and synthesise it. Frame energy stays the source's."""
        source = self.widen(source)
        voiced = self.voicing.predict(source) > 0.5
        converted = replace(
            source,
            mcep=self.postfilter.apply(self.spectrum.predict(source)),
            f0_hz=np.where(voiced, self.f0.predict(source), 0),
            aperiodicity_db=self.aperiodicity.predict(source),
        )
        return synthesise(converted, self.form)
