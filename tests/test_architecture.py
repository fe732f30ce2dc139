"""The guide's two examples, run as they are written."""

import re
import sys
from pathlib import Path
from types import ModuleType

import conversion
from conversion.choices import Choice, Option
from conversion.mappers import METHODS
from evalapp.protocols import PROTOCOLS
from tests.support import toml_tests

GUIDE = (Path(__file__).parents[1] / "docs" / "architecture.md").read_text("utf-8")


def follow(monkeypatch, file, registry):
    code, entry = re.search(rf"# {file}.py\n(.*?)```.*?```text\n(.*?)```", GUIDE, re.S).groups()
    module = ModuleType(file.replace("/", "."))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(code, vars(module))
    [added] = eval(f"{{{entry}}}", {"Choice": Choice, "Option": Option} | vars(module)).items()
    monkeypatch.setitem(registry, *added)


def test_a_method_is_one_file_and_one_line(lab, monkeypatch):
    follow(monkeypatch, "conversion/mappers/shift", METHODS)
    lab.voices(2)
    folders = [lab.folder / "corpus" / name for name in ("ann", "dan")]
    whole, half = (conversion.train(*folders, {"method": "shift", "share": s}) for s in (1, 0.5))
    conversion.save(half, lab.folder / "model")
    assert whole.spectrum.shift.any()
    assert (2 * conversion.load(lab.folder / "model").spectrum.shift == whole.spectrum.shift).all()


def test_a_test_type_is_one_file_and_one_line(lab, monkeypatch):
    follow(monkeypatch, "evalapp/protocols/effort", PROTOCOLS)
    lab.tones().build(tests=toml_tests("effort"))
    step = lab.listener().skip_to("trial").step
    assert ("effort" in step["question"], step["choices"][0]["label"]) == (True, "Extreme")
    lab.run("simulate", "trial-run", "--listeners", 12)
    summary = lab.export("--simulated")("effort/summary").set_index("system")["mean"]
    assert summary["wagtail"] > summary["plover"] > summary["kestrel"]
