"""What `help`, an editor and `--help` tell a user."""

import inspect
import pydoc
import runpy

import pytest
from support import ROOT, cli

import segaudit
from segaudit import result
from segaudit.protocol.settings import Frozen


def test_help_shows_every_setting_with_its_type_and_meaning():
    parameters, text = (
        inspect.signature(segaudit.audit).parameters,
        pydoc.render_doc(segaudit.audit),
    )
    assert set(segaudit.Protocol.model_fields) <= set(parameters)
    assert parameters["min_recovery"].annotation == float | None
    assert [name for name in parameters if f"{name}:" not in segaudit.audit.__doc__] == []
    assert "Default: 0.75" in " ".join(text.split())


def test_the_keywords_for_editors_are_those_of_the_protocol():
    tool = runpy.run_path(ROOT / "tools/keywords.py")
    assert tool["TARGET"].read_text() == tool["source"](), "run: python tools/keywords.py"


@pytest.mark.parametrize(
    "name", ["audit", "demo", "init", "seal", "rfm", "verify", "load_protocol"]
)
def test_each_function_has_an_example(name):
    assert f"segaudit.{name}(" in getattr(segaudit, name).__doc__


def test_each_field_of_a_result_is_explained():
    kinds = [k for k in vars(result).values() if getattr(k, "__module__", "") == result.__name__]
    for kind in (each for each in kinds if inspect.isclass(each) and issubclass(each, Frozen)):
        assert [name for name in kind.__annotations__ if f"{name}: " not in kind.__doc__] == []
    assert "dropped_rows: " in segaudit.Result.__doc__


def test_the_commands_help_begins_with_examples_and_the_common_options():
    text = cli("audit", "--help").stdout
    top = "\n".join(text.splitlines()[:28])
    assert top.count("  segaudit audit ") == 2
    assert "--labels" in top
    assert text.index("--report F") < text.index("Seldom needed") < text.index("--noise-sd")
