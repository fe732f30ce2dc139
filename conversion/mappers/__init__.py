"""The registry of spectral methods, and of the ways to convert aperiodicity and voicing.

Entries name their classes as `module:Class`, so settings are checked without loading numpy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

Count = Annotated[int, Field(ge=1, le=1000)]
Width = Annotated[float, Field(ge=0.1, le=1000)]


@dataclass(frozen=True)
class Method:
    """A spectral mapper, and the defaults of a system that is built around it."""

    part: str
    options: Mapping[str, tuple[Any, Any]] = field(default_factory=dict)
    """The type and default of each keyword that the mapper's `fit` takes."""
    aperiodicity: str = "gmm-f"
    voicing: str = "copy"


METHODS = {
    "dkpls": Method(
        "mappers.kernel_pls:SpectrumPls",
        {"centres": (Count, 200), "kernel_width": (Width, 10.0)},
        aperiodicity="dkpls",
        voicing="dkpls",
    ),
    "mlgmm-d": Method("mappers.joint_gmm:TrajectoryGmm", {"mixtures": (Count | None, None)}),
}

APERIODICITY = {
    "copy": "mappers.copied:CopiedAperiodicity",
    "gmm-f": "mappers.joint_gmm:AperiodicityGmm",
    "dkpls": "mappers.kernel_pls:AperiodicityPls",
}

VOICING = {
    "copy": "mappers.copied:CopiedVoicing",
    "dkpls": "mappers.kernel_pls:VoicingPls",
}
