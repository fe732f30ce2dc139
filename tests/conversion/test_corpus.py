import pytest

from conversion.corpus import find_sentences, find_speakers, shared_sentences
from conversion.errors import ConversionError


def lay_out(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def test_audio_is_found_in_natural_order_and_clutter_passed_over(tmp_path):
    lay_out(tmp_path, "s10.wav", "s2.WAV", "s 3é.flac", "._s2.wav", ".DS_Store", "s2.lab")
    lay_out(tmp_path, "__MACOSX/s1.wav", "notes.txt")
    assert list(find_sentences(tmp_path)) == ["s2", "s10", "s 3é"]


@pytest.mark.parametrize(
    ("files", "speakers", "sentence"),
    [
        (
            [f"cmu_us_{s}_arctic/{d}/a1.wav" for s in ["bdl", "slt"] for d in ["wav", "orig"]],
            ["bdl", "slt"],
            "a1",
        ),
        (["p225/p225_001.wav", "p226/p226_001.wav", "doc/read.txt"], ["p225", "p226"], "001"),
        (["mac/cafe\u0301.wav", "pc/caf\u00e9.wav", "__MACOSX/mac/a.wav"], ["mac", "pc"], "café"),
    ],
)
def test_common_layouts_share_their_sentences(tmp_path, files, speakers, sentence):
    found = find_speakers(lay_out(tmp_path, *files))
    assert list(found) == speakers
    assert shared_sentences(*map(find_sentences, found.values())) == [sentence]


def test_two_files_for_one_sentence_are_named(tmp_path):
    with pytest.raises(ConversionError, match=r"a\.flac and .*a\.wav"):
        find_sentences(lay_out(tmp_path, "a.wav", "a.flac"))
