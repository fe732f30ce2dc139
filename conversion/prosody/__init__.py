"""The registries of ways to convert F0 and duration."""

from conversion.choices import Choice

F0_METHODS = {
    "log-mv": Choice("prosody.mean_variance:LogMeanVariance", "Mean and variance of log F0"),
}

DURATIONS = {"copy": Choice("mappers.copied:CopiedDuration", "The source's own")}
