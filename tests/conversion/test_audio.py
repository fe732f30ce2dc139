import tracemalloc

import numpy as np
import pytest
import soundfile

from conversion.audio import Audio, inspect_audio, read_audio, resample, write_wav
from conversion.errors import ConversionError
from tests.support import tone, write


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 8000, "PCM_U8"),
        ("a.wav", 22050, "PCM_24"),
        ("a.wav", 44100, "PCM_32"),
        ("a.wav", 96000, "FLOAT"),
        ("é b.flac", 48000, None),
        ("a.mp3", 44100, None),
        ("a.ogg", 48000, None),
        ("a.aiff", 16000, None),
    ],
)
def test_any_format_gives_the_same_tone(tmp_path, name, rate, subtype):
    stereo = np.c_[tone(440, 1, rate, 0.6), tone(440, 1, rate, 0.2)]
    audio = resample(read_audio(write(tmp_path / name, stereo, rate, subtype=subtype)), 16000)
    assert np.abs(np.fft.rfft(audio.samples, 16000)).argmax() == 440
    assert audio.samples.std() == pytest.approx(0.4 / np.sqrt(2), rel=0.05)


def test_one_message_lists_every_bad_file(tmp_path):
    good = write(tmp_path / "good.wav", tone(200))
    noise = np.random.default_rng(0).normal(0, 0.1, 64000)
    for suffix in ["wav", "flac", "ogg", "mp3", "aiff"]:
        cut = write(tmp_path / f"cut.{suffix}", noise)
        cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not audio " * 50)
    (tmp_path / "phone.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(500))
    write(tmp_path / "tiny.wav", tone(200)[:100])
    write(tmp_path / "zero.wav", np.zeros(8000))
    write(tmp_path / "nan.wav", np.r_[tone(200), np.nan], subtype="FLOAT")
    bad = [*(set(tmp_path.iterdir()) - {good}), tmp_path / "absent.wav"]
    with pytest.raises(ConversionError) as refusal:
        inspect_audio([good, *bad])
    assert [path.name for path in bad if str(path) not in str(refusal.value)] == []
    assert str(good) not in str(refusal.value)


def test_a_wav_written_to_a_pipe_is_whole(tmp_path):
    path = write(tmp_path / "piped.wav", tone(200))
    wav = path.read_bytes()
    path.write_bytes(wav[:4] + b"\xff" * 4 + wav[8:40] + b"\xff" * 4 + wav[44:])
    assert read_audio(path).seconds == 0.15


def test_loud_audio_is_turned_down_and_not_clipped(tmp_path):
    write_wav(tmp_path / "loud.wav", Audio(tone(200, amplitude=3), 16000))
    np.testing.assert_allclose(
        soundfile.read(tmp_path / "loud.wav")[0], tone(200, amplitude=1), atol=1e-4
    )


@pytest.mark.parametrize("suffix", ["flac", "mp3"])
def test_reading_in_blocks_changes_no_sample(tmp_path, john, suffix, monkeypatch):
    path = write(tmp_path / f"a.{suffix}", *read_audio(john[0]))
    monkeypatch.setattr("conversion.audio._BLOCK_SAMPLES", 5000)
    with soundfile.SoundFile(path) as whole:
        assert np.array_equal(read_audio(path).samples, whole.read())


def test_many_channels_take_the_memory_of_one(tmp_path):
    samples = np.zeros((1_000_000, 8), np.int16)
    samples[0] = 1000
    path = write(tmp_path / "a.flac", samples, 192_000)
    tracemalloc.start()
    mono_bytes = read_audio(path).samples.nbytes
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 2 * mono_bytes


def test_too_much_audio_is_refused_by_its_header(tmp_path):
    path = write(tmp_path / "a.flac", tone(200), 192_000)
    flac = path.read_bytes()
    path.write_bytes(flac[:22] + (11 * 60 * 192_000).to_bytes(4) + flac[26:])
    with pytest.raises(ConversionError, match="longer than 10 minutes"):
        read_audio(path)
    with pytest.raises(ConversionError, match="65 channels"):
        read_audio(write(tmp_path / "a.wav", np.outer(tone(200), np.ones(65))))
