"""Whether a model file's arrays make a system that works, found out before any file is converted.

The archive's checksums catch damage. These checks catch a file that another program has changed.
"""

import hashlib
import json
import math
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np

from conversion.arrays import serial_blas
from conversion.audio import Audio
from conversion.errors import ConversionError
from conversion.records import Arrays
from conversion.settings import MAX_WORKING_RATE
from conversion.speaker import ANY_VOICE
from conversion.system import System
from conversion.vocoder import analyse

MOST_BYTES = 500_000_000

# By field: the numbers that decide how much time and memory a conversion takes.
_LIMITS = {
    "floor_hz": (ANY_VOICE.floor_hz, ANY_VOICE.ceiling_hz),
    "ceiling_hz": (ANY_VOICE.floor_hz, ANY_VOICE.ceiling_hz),
    "rate": (8000, MAX_WORKING_RATE),
    "working_rate": (8000, MAX_WORKING_RATE),
    "order": (2, 50),
    "particles": (2, 1000),
    "stretch": (1 / 3, 3),
}
# Below every working rate, so that the band extension is tried too.
_TRIAL_RATE = 8000
_TRIAL_SECONDS = 0.25


def check_sizes(path: Path) -> None:
    """Before any reading, since numpy allocates whatever an array's header declares."""
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise ConversionError(
                f"{path} unpacks to over {MOST_BYTES // 10**6} MB, too large for a model. "
                "Check the path, or train it on fewer sentences."
            )
        for member in archive.infolist():
            # Other methods unpack a whole block at once, whatever its declared size.
            if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile(member.filename)
            with archive.open(member) as file:
                if np.lib.format.read_magic(file) != (1, 0):
                    raise BadZipFile(member.filename)
                shape, _, dtype = np.lib.format.read_array_header_1_0(file)
            if math.prod(max(n, 1) for n in shape) > MOST_BYTES or (
                math.prod(shape) * dtype.itemsize > member.file_size
            ):
                raise BadZipFile(member.filename)


def content_digest(settings: object, arrays: Arrays) -> str:
    """Shows a change that leaves a working system, though not the one that was trained."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for name, values in sorted(arrays.items()):
        digest.update(f"{name} {values.dtype.str} {values.shape}".encode())
        digest.update(values.tobytes())
    return digest.hexdigest()


def check_numbers(arrays: Arrays) -> None:
    for name, values in arrays.items():
        low, high = _LIMITS.get(name.rpartition(".")[2], (-np.inf, np.inf))
        if values.dtype.kind not in "bif" or not np.isfinite(values).all():
            raise ValueError(f"{name} does not hold finite numbers")
        if (values < low).any() or (values > high).any():
            raise ValueError(f"{name} is out of range")


def try_out(system: System) -> None:
    """Convert one made-up syllable. Arrays that do not fit together raise numpy's own errors."""
    limits = system.source_f0_range
    if limits.floor_hz >= limits.ceiling_hz:
        raise ValueError("the F0 range is empty")
    times = np.arange(round(_TRIAL_SECONDS * _TRIAL_RATE)) / _TRIAL_RATE
    f0_hz = np.sqrt(limits.floor_hz * limits.ceiling_hz)
    buzz = (times * f0_hz % 1 - 0.5) * np.hanning(len(times))
    with serial_blas():
        source = analyse(Audio(buzz, _TRIAL_RATE), system.form, limits)
        with np.errstate(all="raise", under="ignore"):
            try:
                converted = system.predict(source)
                audio = system.render(source, converted)
            except ConversionError as error:
                raise ValueError(error) from error
    for track in ("mcep", "f0_hz", "aperiodicity_db"):
        if getattr(converted, track).shape != getattr(source, track).shape:
            raise ValueError(f"{track} has the wrong shape")
    if not np.isfinite(audio.samples).all():
        raise ValueError("the audio is not finite")
