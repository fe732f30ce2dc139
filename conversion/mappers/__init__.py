"""The registries of spectral methods, what may follow them, and aperiodicity and voicing."""

from typing import Annotated

from pydantic import Field

from conversion.choices import Choice, Count, Option, Width
from conversion.codebook import CODEBOOK_METHODS

_KERNEL_EXCITATION = {"aperiodicity": "dkpls", "voicing": "dkpls"}
_KERNEL = {
    "centres": Option(Count, 200, "Kernel centres"),
    "kernel_width": Option(Width, 10.0, "The kernel's width, φ"),
}
_MIXTURES = {"mixtures": Option(Count | None, None, "Gaussians; by default, scaled to the data")}
_CLUSTERS = {
    "clusters": Option(
        Annotated[int, Field(ge=1, le=100)] | None, None, "Clusters; by default, scaled to the data"
    )
}


def _gmm_options(*, most: int, smooth: bool) -> dict[str, Option]:
    count = Annotated[int, Field(ge=1, le=most)] | None
    return {
        "mixtures": _MIXTURES["mixtures"]._replace(type=count),
        "smooth_posteriors": Option(bool, smooth, "Low-pass filter the posteriors over time"),
    }


METHODS = {
    "kernel-ridge": Choice(
        "mappers.kernel_ridge:SpectrumRidge",
        "Ridge regression on a Laplacian kernel of each frame and its context",
        {
            "centres": Option(Annotated[int, Field(ge=1, le=4000)], 1000, "Kernel centres"),
            "ridge": Option(Width, 1.0, "The penalty's strength; more gives a smoother map"),
        },
        {"aperiodicity": "kernel-ridge", "voicing": "kernel-ridge"},
    ),
    "dkpls": Choice(
        "mappers.kernel_pls:SpectrumPls",
        "PLS on a Gaussian kernel of each frame and its two neighbours",
        _KERNEL,
        _KERNEL_EXCITATION,
    ),
    "kpls": Choice(
        "mappers.kernel_pls:StaticKernelPls", "PLS on a Gaussian kernel of each frame", _KERNEL
    ),
    "lmr": Choice("mappers.linear:LeastSquares", "One linear map of full rank"),
    "pls": Choice("mappers.linear:Pls", "One linear map, by partial least squares"),
    "dpls": Choice("mappers.linear:DynamicPls", "PLS on each frame and its two neighbours"),
    "source-gmm": Choice(
        "mappers.source_gmm:SourceGmm",
        "Least squares on each frame, weighted by the posteriors of a source GMM",
        _gmm_options(most=64, smooth=False),
    ),
    "gmm-pls": Choice(
        "mappers.source_gmm:GmmPls",
        "PLS on each frame, weighted by the posteriors of a source GMM",
        _gmm_options(most=64, smooth=True),
    ),
    "gmm-dpls": Choice(
        "mappers.source_gmm:GmmDynamicPls",
        "GMM-PLS on each frame and its two neighbours",
        _gmm_options(most=32, smooth=True),
    ),
    "gmm-d": Choice(
        "mappers.joint_gmm:DiagonalGmm",
        "A joint GMM with diagonal blocks",
        _gmm_options(most=1000, smooth=False),
    ),
    "gmm-f": Choice(
        "mappers.joint_gmm:FullGmm",
        "A joint GMM with full covariances",
        _gmm_options(most=256, smooth=False),
    ),
    "mlgmm-d": Choice(
        "mappers.joint_gmm:TrajectoryGmm",
        "The most likely trajectory of a joint GMM with diagonal blocks and deltas",
        _MIXTURES,
    ),
    "cpls": Choice("mappers.clusters:ClusterPls", "PLS for each cluster of frames", _CLUSTERS),
    "crm": Choice(
        "mappers.clusters:ClusterLeastSquares", "A map of full rank for each cluster", _CLUSTERS
    ),
    "pf-pls": Choice(
        "mappers.clusters:KMeansPls",
        "PLS for each cluster, then the best sequence by particle filter and Viterbi",
        _CLUSTERS,
        {"smoother": "particles"},
    ),
    "frame-selection": Choice(
        "mappers.selection:FrameSelection",
        "The target's real frames that are nearest to those of GMM-F",
        _gmm_options(most=256, smooth=False),
    ),
    "vq": Choice(
        "mappers.selection:MappingCodebook",
        "A mapping codebook, weighted by the histogram of paired codewords",
        {"codewords": Option(Count | None, None, "Codewords; by default, scaled to the data")},
    ),
    **CODEBOOK_METHODS,
}

SMOOTHERS = {
    "none": Choice("mappers.copied:Unsmoothed", "The method's own frames"),
    "particles": Choice(
        "mappers.smoothers:ParticleSmoother",
        "Balances each frame against continuity, by particle filter and Viterbi",
        {
            "particles": Option(Annotated[int, Field(ge=2, le=1000)], 150, "Particles"),
            "error_power": Option(
                Annotated[float, Field(ge=1, le=2)], 2.0, "The power p of a frame's error"
            ),
        },
    ),
    "exact": Choice("mappers.smoothers:ExactSmoother", "The optimum that the particles approach"),
}

POSTFILTERS = {
    "gv": Choice("postfilter:GlobalVariance", "Restores the target's global variance"),
    "formant": Choice(
        "postfilter:FormantEmphasis",
        "Deepens the peaks and valleys of each spectrum",
        {"emphasis": Option(Annotated[float, Field(ge=0, le=1)], 0.4, "The strength, β")},
    ),
    "none": Choice("postfilter:Unfiltered", "No postfilter"),
}

APERIODICITY = {
    "kernel-ridge": Choice("mappers.kernel_ridge:AperiodicityRidge", "Kernel ridge regression"),
    "copy": Choice("mappers.copied:CopiedAperiodicity", "The source's own"),
    "gmm-f": Choice("mappers.joint_gmm:AperiodicityGmm", "A full joint GMM on the bands"),
    "dkpls": Choice("mappers.kernel_pls:AperiodicityPls", "DKPLS from spectrum and excitation"),
}

VOICING = {
    "kernel-ridge": Choice("mappers.kernel_ridge:VoicingRidge", "Kernel ridge regression"),
    "copy": Choice("mappers.copied:CopiedVoicing", "The source's own"),
    "dkpls": Choice("mappers.kernel_pls:VoicingPls", "DKPLS from spectrum and excitation"),
}
