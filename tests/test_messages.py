import ast
import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from segaudit.messages import LANGUAGES, Language, catalogue, cures, message

SOURCE = ROOT / "src/segaudit"
SAME_IN_BOTH = {
    "recipe",
    "head-segment",
    "head-variable",
    "page-use-log1p",
    "term-log",
    "term-log1p",
}


def placeholders(text):
    return {name for _, name, _, _ in string.Formatter().parse(text) if name}


def test_every_message_is_translated():
    for code, texts in catalogue().items():
        assert tuple(texts) == LANGUAGES, code
        assert placeholders(texts["en"]) == placeholders(texts["de"]), code
        assert texts["en"] != texts["de"] or code in SAME_IN_BOTH, code


def test_every_code_in_the_source_is_in_the_catalogue():
    used = set()
    for file in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            called = getattr(node, "func", None)
            if getattr(called, "id", getattr(called, "attr", "")) in (
                "say",
                "_say",
                "message",
                "refusal",
                "FitError",
            ):
                choices = [getattr(node.args[0], side, node.args[0]) for side in ("body", "orelse")]
                used |= {choice.value for choice in choices if isinstance(choice, ast.Constant)}
    for file in SOURCE.rglob("*.html"):
        used |= set(re.findall(r'say\("([a-z-]+[a-z])"', file.read_text()))
    script = "".join(file.read_text() for file in (SOURCE / "web/static").glob("*.js"))
    used |= {
        f"page-{code}"
        for code in re.findall(
            r'\b(?:text|button|heading|folded|section|goTo)\("([a-z-]+)"', script
        )
    }
    assert len(used) > 250
    assert used <= set(catalogue())


def test_templates_hold_no_words_of_their_own():
    for file in (SOURCE / "report/templates").glob("*.html"):
        words = re.sub(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", "", file.read_text(), flags=re.S)
        assert not re.findall(r"[A-Za-z]{2,}", re.sub(r"<[^>]*>", "", words)), file.name


@given(st.floats(-1, 1) | st.floats(0.7499, 0.7501), st.sampled_from([0.75, 0.1, 0.755, 0.0]))
def test_a_figure_never_rounds_across_its_threshold(value, threshold):
    assert (float(Language().figure(value, threshold).replace("−", "-")) >= threshold) == (
        value >= threshold
    )


@pytest.mark.parametrize(
    ("code", "texts"),
    [("en", ["0.7496", "12,345.5", "99.9%"]), ("de", ["0,7496", "12.345,5", "99,9\u00a0%"])],
)
def test_numbers_follow_the_language(code, texts):
    say = Language(code)
    assert [say.figure(0.7496, 0.75), say.number(12345.5), say.percent(0.999)] == texts


def test_on_the_page_no_sentence_names_an_option_that_has_a_control():
    labelled = {code.removeprefix("setting-label-") for code in catalogue() if "-label-" in code}
    for code, texts in catalogue().items():
        if not code.startswith(("option-", "help-", "seal-with-search")):
            options = re.findall(r"--([a-z][\w-]*)", " ".join(texts.values()))
            assert not {*options, *(each.replace("-", "_") for each in options)} & labelled, code


def test_a_setting_is_an_option_in_a_terminal_and_a_control_on_the_page():
    found = message("missing-role", name="id", count=1, rows=["3"])
    assert "with --missing drop." in Language("en")(found)
    assert "„Fehlende Werte: diese Zeilen auslassen“" in Language("de", on_page=True)(found)
    assert list(cures(found)) == [("missing", "drop")]
