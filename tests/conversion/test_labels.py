import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversion import ConversionError, labels
from conversion.audio import read_audio
from conversion.labels import Phone, find_labels, read_labels

PHONES = [Phone("sil", 0, 0.125), Phone("hh", 0.125, 0.2), Phone("iy", 0.2, 0.5)]
FORMS = {
    "festival": "#\n0.125 125 sil\n0.2 125 hh\n0.5 125 iy\n",
    "no header": "0.125 26 sil\n0.2 26 hh\n0.5 26 iy",
    "xwaves": "nfields 1\nseparator ;\n#\n 0.125 121 sil ; x\n .2 -1 hh;\n 5e-1 122 iy\n",
    "htk": "0 1250000 sil -81.2\n1250000 2000000 hh -9 HE\n2000000 2000000 sp\n2000000 5000000 iy",
    "triphones": '0 1250000 "sil"\n1250000 2000000 sil-hh+iy\n2000000 5000000 hh-iy+sil\n',
    "hts": "0 1250000 x^x-sil+hh=iy@x_x/A:0_0/B:x-x-x\n1250000 2000000 x^sil-hh+iy=x@1_2/C:1+1\n"
    "2000000 5000000 sil^hh-iy+x=x@2_1\n",
    "states": "0 50000 sil[2]\n50000 1250000 sil[3]\n1250000 2000000 x^sil-hh+iy=x[2]\n"
    "2000000 3000000 sil^hh-iy+x=x[2]\n3000000 5000000 sil^hh-iy+x=x[3]\n",
    "seconds": "# start end phone\n0 0.125 sil\n0.125 0.2 hh\n0.1999 0.5 iy\n",
    "windows": "\ufeff0,000\t0,125\tsil\r\n0,125\t0,200\thh\r\n\r\n0,200\t0,500\tiy\r\n",
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "a.lab"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labels(path)

    return read


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_phones(read, form):
    assert read(FORMS[form]) == PHONES


def test_a_repeated_phone_stays_two_and_a_gap_stays_empty(read):
    assert read("0 .1 n[2]\n.1 .2 n[3]\n.2 .3 n[2]\n.5 .6 ax-h\n.6 .7 #") == [
        ("n", 0, 0.2),
        ("n", 0.2, 0.3),
        ("ax-h", 0.5, 0.6),
        ("#", 0.6, 0.7),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("AUTHOR OF THE DANGER TRAIL\n", "may be a transcript"),
        ("12 angry men\n", "may be a transcript"),
        ("", "no phone times"),
        ("#\n0.2 125 a\n0.1 125 b\n", "line 3: '0.1 125 b' goes back"),
        ("0 0.2 a\n0.1 0.3 b\n", "line 2: .* overlap"),
        ("0 0.2 a\n\n0.2 nan b\n", "line 3: .* not a phone's label"),
        ("0 0.2 a\n0.2 0.3\n", "line 2"),
        ("#\n0.2 125 a\n0.2 0.3 b\n", "line 3: .* no colour"),
        ("0 80 a\n80 200 b\n", "line 2: .* seconds or units of 100 ns"),
        ("0 3050 h#\n3050 4559 sh\n", "seconds or units of 100 ns"),
        ("0 0.2 é".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_file(read, content, message):
    with pytest.raises(ConversionError, match=rf"a\.lab.*{message}"):
        read(content)


def test_a_huge_file_is_refused(read):
    with pytest.raises(ConversionError, match="over 10 MB"):
        read(b" " * (labels.MOST_BYTES + 1))


WORDS = st.sampled_from(
    [
        "#",
        "0",
        "125",
        "0.1",
        ".2",
        "0,3",
        "1e99",
        "-1",
        "nan",
        "2000000",
        "a",
        "a[2]",
        "[3]",
        "a-b+c",
        ";",
        "٣",
    ]
)
LINES = st.lists(st.lists(WORDS | st.text(max_size=2), max_size=4).map(" ".join), max_size=5)
DAMAGED = st.builds(
    lambda text, at, cut, word: text[:at] + word + text[at + cut :],
    st.sampled_from(list(FORMS.values())),
    st.integers(0, 70),
    st.integers(0, 4),
    WORDS,
)


@given(LINES.map("\n".join) | DAMAGED | st.binary(max_size=20))
def test_any_file_gives_ordered_phones_or_a_clear_error(read, content):
    try:
        phones = read(content)
    except ConversionError as error:
        assert "a.lab" in str(error)
        return
    times = [time for phone in phones for time in phone[1:]]
    assert phones and times == sorted(times) and np.isfinite(times).all()
    assert all(name and 0 <= start_s < end_s for name, start_s, end_s in phones)


@given(st.lists(st.integers(2, 900), min_size=1, max_size=9), st.integers(0, 2))
def test_written_times_are_read_back(read, lengths_ms, form):
    ends = np.cumsum(lengths_ms).tolist()
    spans = list(zip([0, *ends], ends, strict=False))
    lines = [
        (f"{b / 1000} 125 a", f"{a}0000 {b}0000 a", f"{a / 1000} {b / 1000} a")[form]
        for a, b in spans
    ]
    assert read("\n".join(["#"] * (form == 0) + lines)) == [
        ("a", a / 1000, b / 1000) for a, b in spans
    ]


def test_labels_are_found_beside_the_audio_or_in_a_lab_folder(tmp_path):
    audio = tmp_path / "wav" / "a.1.wav"
    assert find_labels(audio) is None
    for folder in ("lab", "wav"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.1.lab").touch()
        assert find_labels(audio) == tmp_path / folder / "a.1.lab"


def test_arctic_labels_end_with_their_audio(shared_data):
    for audio in sorted((shared_data / "arctic" / "slt").glob("*.wav"))[:10]:
        phones = read_labels(find_labels(audio))
        assert phones[0].name == phones[-1].name == "pau"
        assert phones[-1].end_s == pytest.approx(read_audio(audio).seconds, abs=0.2)
