"""Reading, checking, resampling and writing audio files."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from conversion.errors import ConversionError, counted
from conversion.files import atomic_write
from conversion.parallel import Progress, parallel_map

MIN_SECONDS = 0.05
MAX_SECONDS = 1800
MIN_RATE = 4000
MAX_RATE = 192_000
MAX_SAMPLES = 600 * MAX_RATE
"""In one channel. As mono audio, they take under 1 GB."""
MAX_CHANNELS = 64
PCM_SCALE = 32768
FULL_SCALE = (PCM_SCALE - 1) / PCM_SCALE

# libsndfile reads a cut WAV or AIFF file as a shorter one, and says so only in its log.
_CUT_CHUNK = re.compile(r"^\s*(?:data|SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
# A program that writes to a pipe cannot know the length, and declares a huge one.
_UNKNOWN_LENGTH = 0x7FFF0000
_CUT_OGG = ("lacks an end-of-stream bit", "Junk after the last page")
# The length of an MP3 file may be an estimate.
_LEAST_DECODED_SHARE = 0.9
_BLOCK_SAMPLES = 2**18
# Some programs write floats at the scale of whole numbers.
_HIGHEST_PEAK = 2**31


class Audio(NamedTuple):
    """Mono `samples` of shape (n,), with full scale at 1, and their `rate` in Hz."""

    samples: NDArray[np.float64]
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


class AudioInfo(NamedTuple):
    """A usable file's rate and length, and the SHA-256 of its bytes."""

    rate: int
    seconds: float
    digest: str


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after each block, which disturbs the MP3 decoder.
        return False


def read_audio(path: Path) -> Audio:
    """The file as mono audio, or a `ConversionError` that says why it cannot be used."""
    try:
        with Path(path).open("rb") as stream, _open_sound(stream) as file:
            if fault := _header_fault(file):
                raise ConversionError(f"{path}: {fault}")
            audio = Audio(_mixed(file), file.samplerate)
            if len(audio.samples) < _LEAST_DECODED_SHARE * file.frames:
                raise ConversionError(f"{path}: is shorter than its header says; copy it again")
    except OSError as error:
        raise ConversionError(f"{path}: {error.strerror}") from error
    except soundfile.LibsndfileError as error:
        raise ConversionError(
            f"{path}: is empty, damaged, or not WAV, FLAC, MP3, Ogg, AIFF or NIST audio; "
            "save it again as WAV or FLAC"
        ) from error
    if fault := _signal_fault(audio):
        raise ConversionError(f"{path}: {fault}")
    return audio


def _open_sound(stream: BinaryIO) -> soundfile.SoundFile:
    # By descriptor, the format comes from the content and decoding runs without the GIL.
    return _Stream(stream.fileno(), closefd=False)


def _mixed(file: soundfile.SoundFile) -> NDArray[np.float64]:
    """The mean of the channels, of which only a block is held at a time."""
    samples, filled = np.empty(file.frames), 0
    size = _BLOCK_SAMPLES // file.channels
    while len(block := file.read(min(size, len(samples) - filled), always_2d=True)):
        samples[filled : filled + len(block)] = block.mean(axis=1)
        filled += len(block)
    return samples[:filled]


def _header_fault(file: soundfile.SoundFile) -> str | None:
    cut = _CUT_CHUNK.search(file.extra_info)
    if cut and int(cut[2]) + 1 < int(cut[1]) < _UNKNOWN_LENGTH:
        return f"is cut short, at {cut[2]} of {cut[1]} bytes of audio; copy it again"
    if all(sign in file.extra_info for sign in _CUT_OGG):
        return "is cut short; copy it again"
    if not MIN_RATE <= file.samplerate <= MAX_RATE:
        return f"has a rate of {file.samplerate} Hz; resample it to {MIN_RATE}–{MAX_RATE} Hz"
    if file.channels > MAX_CHANNELS:
        return f"has {file.channels} channels; mix it down to at most {MAX_CHANNELS}"
    if file.frames > (most := min(MAX_SECONDS * file.samplerate, MAX_SAMPLES)):
        return (
            f"is longer than {most // file.samplerate // 60} minutes, the most at its rate, "
            "or cut short; split or copy it again"
        )
    return None


def _signal_fault(audio: Audio) -> str | None:
    if audio.seconds < MIN_SECONDS:
        return f"has only {len(audio.samples)} samples; at least {MIN_SECONDS} s is needed"
    low, high = audio.samples.min(), audio.samples.max()
    if not -_HIGHEST_PEAK <= low <= high <= _HIGHEST_PEAK:
        return "has samples that are NaN, infinite or far past full scale; make it again"
    # Under one step of 16 bits, whatever is made from it would be written as zeros.
    if high - low < 1 / PCM_SCALE:
        return "is silent, or its channels cancel when mixed; replace or remove it"
    return None


def inspect_audio(
    paths: Iterable[Path], *, progress: Progress | None = None
) -> dict[Path, AudioInfo]:
    """Check every file, and raise one error that lists all those that cannot be used."""
    unique = list(dict.fromkeys(paths))
    found = parallel_map(_inspect, unique, label="Checking audio", progress=progress)
    if faults := [str(result) for result in found if isinstance(result, ConversionError)]:
        raise ConversionError(
            "\n  ".join([f"{counted(len(faults), 'file')} cannot be used:", *faults])
        )
    return {p: info for p, info in zip(unique, found, strict=True) if isinstance(info, AudioInfo)}


def _inspect(path: Path) -> AudioInfo | ConversionError:
    try:
        audio = read_audio(path)
    except ConversionError as error:
        return error
    return AudioInfo(audio.rate, audio.seconds, file_digest(path))


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, which names it in caches."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def resample(audio: Audio, rate: int) -> Audio:
    if audio.rate == rate:
        return audio
    return Audio(soxr.resample(audio.samples, audio.rate, rate), rate)


def encode_wav(file: BinaryIO, audio: Audio) -> None:
    """Write 16-bit WAV with no metadata. Audio past full scale is turned down, never clipped."""
    peak = np.abs(audio.samples).max()
    gain = PCM_SCALE * (FULL_SCALE / peak if peak > FULL_SCALE else 1)
    pcm = np.rint(audio.samples * gain).astype(np.int16)
    soundfile.write(file, pcm, audio.rate, format="WAV", subtype="PCM_16")


def write_wav(path: Path, audio: Audio) -> None:
    with atomic_write(Path(path)) as file:
        encode_wav(file, audio)
