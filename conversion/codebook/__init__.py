"""Voice transformation by PCA-reduced LSF codebooks, with its own analysis and synthesis."""

from typing import Annotated

from pydantic import Field

from conversion.choices import Choice, Option

_Codewords = Annotated[int, Field(ge=1, le=256)]
_CODEBOOKS = {
    "lpc_rate": Option(
        Annotated[int, Field(ge=8000, le=48_000, multiple_of=1000)],
        16_000,
        "The rate of LPC analysis and synthesis in Hz",
    ),
    "lpc_order": Option(
        Annotated[int, Field(ge=2, le=50, multiple_of=2)] | None,
        None,
        "LSFs; by default, the rate in kHz plus 2",
    ),
    "lsf_components": Option(
        Annotated[int, Field(ge=1, le=50)] | None,
        None,
        "Principal components, N; by default, two thirds of the LSFs",
    ),
    "voiced_codewords": Option(_Codewords, 64, "Voiced codewords, L"),
    "unvoiced_codewords": Option(_Codewords, 16, "Unvoiced codewords"),
}
_TOLERANCE = Option(
    Annotated[float, Field(ge=0, le=100)],
    4.0,
    "D: how far a spectral step may differ from the source's; 100 allows any",
)
_WITHOUT_VOCODER = {"smoother": "none", "postfilter": "none", "aperiodicity": "copy"}

CODEBOOK_METHODS = {
    "pca-codebook": Choice(
        "codebook.mappers:PcaCodebook",
        "LSF codebooks mapped by dynamic programming, with LPC synthesis",
        {**_CODEBOOKS, "tolerance_db": _TOLERANCE},
        fixed=_WITHOUT_VOCODER,
    ),
    "histogram-max": Choice(
        "codebook.mappers:HistogramMax",
        "LSF codebooks mapped frame by frame, with LPC synthesis",
        _CODEBOOKS,
        fixed=_WITHOUT_VOCODER,
    ),
}
