import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalapp.errors import StudyError
from evalapp.services.study_file import read_study_file

MINIMAL = 'name = "x"\n[systems]\na = { folder = "a" }\n[[tests]]\ntype = "mos"\n'
CORPUS = '[corpus]\npath = "c"\npairs = ["a:b"]\n'


def read(folder, text):
    (folder / "study.toml").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_study_file(folder / "study.toml")[0]


def test_a_file_saved_on_windows_is_the_same_study(tmp_path):
    assert read(tmp_path, "\ufeff" + MINIMAL.replace("\n", "\r\n")) == read(tmp_path, MINIMAL)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('titel = "t"\n' + MINIMAL, "unknown key 'titel'. Did you mean 'title'"),
        ("quota = 3\n" + MINIMAL, r"belongs under \[recruiting\]"),
        (MINIMAL + 'skip = ["a"]', "belongs at the top"),
        ('language = "Arabic"\n' + MINIMAL, "such as 'ar'"),
        (MINIMAL + "trails = 3", r"tests\[1\]: unknown key 'trails'. Did you mean 'trials'"),
        (MINIMAL + "trials = 0", r"tests\[1\].trials: .* not 0"),
        (MINIMAL + "trials = true", "trials: .*integer"),
        (MINIMAL + 'systems = ["a", "a"]', "'a' is listed twice"),
        (MINIMAL + '[[tests]]\ntype = "mos"', "two tests are called 'mos'"),
        (MINIMAL + '[texts]\nthank = "x"', "Did you mean 'thanks'"),
        (MINIMAL + '[texts]\nduration = "{min}"', "cannot fill in {min}"),
        (MINIMAL.replace('"mos"', '"moss"'), "Did you mean 'mos'"),
        (MINIMAL.replace('"mos"', "mos"), "Text goes in quotes"),
        (MINIMAL.replace('"mos"', "“mos”"), "straight quotes"),
        (MINIMAL.replace("[[tests]]", "[tests]"), "double brackets"),
        (MINIMAL.replace('"x"', '"../x"'), "name: .*letters"),
        (MINIMAL.replace("folder", "fodler"), "systems.a: .*Did you mean 'folder'"),
        (MINIMAL.replace('"a"', r'"C:\Users\me"'), "single quotes"),
        (MINIMAL.replace('"a"', r'"C:\temp\new"'), "single quotes"),
        (MINIMAL.replace('folder = "a"', 'method = "dkpls"'), r"needs a \[corpus\]"),
        (MINIMAL.replace('folder = "a"', 'method = "dkpsl"') + CORPUS, "Did you mean 'dkpls'"),
        (MINIMAL + CORPUS.replace("a:b", "a-b"), "source:target"),
        (MINIMAL + CORPUS + "test = [100001]", "ids in quotes"),
        (MINIMAL.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(StudyError, match=message):
        read(tmp_path, text)


VALUES = ["0", "-1", "1.5", "nan", "true", '""', "[]", "[[]]", "{}", "{a=1}", '["a"]', "2027-01-01"]


@given(st.data())
def test_any_value_under_any_key_gives_a_study_or_a_message(tmp_path_factory, data):
    lines = (MINIMAL + 'trials = 2\nlabels = ["a"]\n' + CORPUS + "train = 1").splitlines()
    index = data.draw(st.integers(0, len(lines) - 1))
    lines[index] = f"{lines[index].strip('[]').split()[0]} = {data.draw(st.sampled_from(VALUES))}"
    with contextlib.suppress(StudyError):
        assert read(tmp_path_factory.mktemp("study"), "\n".join(lines)).name == "x"
