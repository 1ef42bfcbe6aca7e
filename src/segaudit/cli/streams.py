"""Output to a console or a pipe that cannot carry every character, as on Windows."""

import codecs
import io
import sys

_LOOKALIKES = {
    "−": "-",
    "–": "-",
    "≤": "<=",
    "≥": ">=",
    "≈": "~",
    "×": "x",
    "…": "...",
    "\u00a0": " ",
}
_LOOKALIKES |= dict.fromkeys("„“”", '"')


def _escaped(character: str) -> str:
    """As TOML and JSON would write it, so that nothing is lost."""
    code = ord(character)
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def _substitute(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_LOOKALIKES.get(each) or _escaped(each) for each in lacking), error.end


def tolerate_any_character() -> None:
    codecs.register_error("segaudit", _substitute)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="segaudit")


def toml_for_standard_output(text: str) -> str:
    """TOML must be UTF-8. In plain ASCII it is, whatever code page a shell saves it in."""
    if codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8":
        return text
    return "".join(each if each.isascii() else _escaped(each) for each in text)
