import subprocess
import sys

import pytest
from pydantic import ValidationError

from conversion import SystemSettings
from conversion.mappers import METHODS
from conversion.validation import explain


def test_each_method_brings_the_defaults_of_its_thesis_system():
    proposed, baseline = SystemSettings(method="dkpls"), SystemSettings(method="mlgmm-d")
    assert (proposed.method, proposed.aperiodicity, proposed.voicing) == ("dkpls",) * 3
    assert (baseline.aperiodicity, baseline.voicing) == ("gmm-f", "copy")


def test_strings_from_a_command_line_are_parsed():
    settings = SystemSettings.model_validate({"centres": "50", "rate": "22050", "voicing": "copy"})
    assert settings.options("method") == {"centres": 50, "ridge": 1}
    assert (settings.rate, settings.voicing) == (22_050, "copy")


@pytest.mark.parametrize("method", METHODS)
def test_settings_survive_a_dump(method):
    settings = SystemSettings(method=method)
    assert SystemSettings.model_validate(settings.model_dump()) == settings
    assert SystemSettings.model_validate_json(settings.model_dump_json()) == settings


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"method": "dkpsl"}, "method: unknown value 'dkpsl'. Did you mean 'dkpls'?"),
        ({"postfiltr": "none"}, "Did you mean 'postfilter'?"),
        ({"centers": 9}, "Did you mean 'centres'?"),
        ({"mixtures": 9}, "unknown key 'mixtures' for kernel-ridge"),
        ({"particles": 9}, "It needs smoother to be particles."),
        ({"method": "pls", "kernel_width": 9}, "It needs method to be dkpls or kpls."),
        ({"method": "pca-codebook", "postfilter": "gv"}, "takes no 'postfilter'"),
        ({"centres": "0"}, "centres: Input should be greater"),
        ({"ridge": "nan"}, "ridge: "),
        ({"rate": 8000}, "rate: Input should be greater than or equal to 16000"),
        ({"method": ["dkpls"]}, "method: Input should be a valid string"),
    ],
)
def test_a_mistake_is_named(table, message):
    with pytest.raises(ValidationError) as caught:
        SystemSettings.model_validate(table)
    assert message in explain(caught.value)


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [("conversion.SystemSettings(method='mlgmm-d')", "numpy"), ("conversion.train", "scipy")],
)
def test_imports_stay_light_and_quiet(code, unwanted, pytestconfig):
    script = f"import sys, conversion; {code}; assert '{unwanted}' not in sys.modules"
    command = [sys.executable, "-W", "error", "-c", script]
    subprocess.run(command, check=True, cwd=pytestconfig.rootpath)
