"""The registries of ways to convert F0 and duration."""

from typing import Annotated

from pydantic import Field

from conversion.choices import Choice, Option

_Few = Annotated[int, Field(ge=1, le=100)]

F0_METHODS = {
    "log-mv": Choice("prosody.mean_variance:LogMeanVariance", "Mean and variance of log F0"),
    "mv": Choice("prosody.mean_variance:MeanVariance", "Mean and variance of F0 in Hz"),
    "gmm": Choice(
        "prosody.f0_gmm:F0Gmm",
        "A joint GMM of aligned log F0",
        {"f0_mixtures": Option(_Few, 4, "Gaussians; fewer if there is little voiced speech")},
    ),
    "syllable-codebook": Choice(
        "prosody.syllable_codebook:SyllableCodebook",
        "The target's own contour for each syllable, chosen by a classification tree",
        {
            "f0_candidates": Option(_Few, 20, "Contours pre-selected for a syllable"),
            "f0_averaged": Option(_Few, 1, "How many of the best candidates are averaged"),
        },
    ),
}

DURATIONS = {
    "copy": Choice("mappers.copied:CopiedDuration", "The source's own"),
    "global": Choice("prosody.durations:GlobalDuration", "One factor for the speaking rate"),
    "syllable": Choice(
        "prosody.durations:SyllableDuration", "A factor for each syllable, from its context"
    ),
}
