"""The registry of ways to convert F0."""

F0_METHODS = {"log-mv": "prosody.mean_variance:LogMeanVariance"}
