"""The registries of spectral methods, what may follow them, and aperiodicity and voicing."""

from typing import Annotated

from pydantic import Field

from conversion.choices import Choice, Count, Option, Width
from conversion.codebook import CODEBOOK_METHODS

_KERNEL_EXCITATION = {"aperiodicity": "dkpls", "voicing": "dkpls"}

METHODS = {
    "kernel-ridge": Choice(
        "mappers.kernel_ridge:KernelRidge",
        "Ridge regression on a Gaussian kernel of each frame and its context",
        {"centres": Option(Annotated[int, Field(ge=1, le=4000)], 1000, "Kernel centres")},
        _KERNEL_EXCITATION,
    ),
    "dkpls": Choice(
        "mappers.kernel_pls:SpectrumPls",
        "PLS on a Gaussian kernel of each frame and its two neighbours",
        {
            "centres": Option(Count, 200, "Kernel centres"),
            "kernel_width": Option(Width, 10.0, "The kernel's width, φ"),
        },
        _KERNEL_EXCITATION,
    ),
    "mlgmm-d": Choice(
        "mappers.joint_gmm:TrajectoryGmm",
        "The most likely trajectory of a joint GMM with diagonal blocks and deltas",
        {"mixtures": Option(Count | None, None, "Gaussians; by default, scaled to the data")},
    ),
    **CODEBOOK_METHODS,
}

SMOOTHERS = {"none": Choice("mappers.copied:Unsmoothed", "The method's own frames")}

POSTFILTERS = {
    "gv": Choice("postfilter:GlobalVariance", "Restores the target's global variance"),
    "none": Choice("postfilter:Unfiltered", "No postfilter"),
}

APERIODICITY = {
    "copy": Choice("mappers.copied:CopiedAperiodicity", "The source's own"),
    "gmm-f": Choice("mappers.joint_gmm:AperiodicityGmm", "A full joint GMM on the bands"),
    "dkpls": Choice("mappers.kernel_pls:AperiodicityPls", "DKPLS from spectrum and excitation"),
}

VOICING = {
    "copy": Choice("mappers.copied:CopiedVoicing", "The source's own"),
    "dkpls": Choice("mappers.kernel_pls:VoicingPls", "DKPLS from spectrum and excitation"),
}
