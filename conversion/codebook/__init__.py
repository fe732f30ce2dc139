"""Voice transformation by PCA-reduced LSF codebooks, with its own analysis and synthesis."""

from conversion.choices import Choice

CODEBOOK_METHODS: dict[str, Choice] = {}
