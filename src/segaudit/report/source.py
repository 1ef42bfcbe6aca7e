"""What was audited and how the files were read, in sentences."""

from collections.abc import Sequence

from segaudit.messages import Language, Message, message
from segaudit.result import Record

_CHOICE = ("read-all-columns", "left-out")
# The starts of codes that only confirm that a file was read as anyone would expect.
_ROUTINE = (
    *("read-text", "read-sheet", "read-parquet", "read-spss", "read-sas", "read-memory"),
    *("read-decimal-point", "read-decimal-comma", "read-titles", "read-answers", "read-account"),
    *("read-filled", "read-empty-rows", "rfm-", "ledger-"),
)


def scope(record: Record, say: Language) -> str:
    return say(
        "scope" if record.solutions else "scope-not-audited",
        customers=record.customers,
        variables=len(record.protocol.variables),
        resamples=max((each.resamples for each in record.solutions), default=0),
        method=say(f"choice-method-{record.protocol.method}"),
    )


def choice_of_columns(record: Record, say: Language) -> list[str]:
    """Which columns became variables and which did not, if the user named none."""
    return [say(note) for note in record.reading if note.code in _CHOICE]


def how_read(record: Record, say: Language, routine: bool = True) -> list[str]:
    def shown(notes: Sequence[Message]) -> list[Message]:
        hidden = _CHOICE if routine else (*_CHOICE, *_ROUTINE)
        return [note for note in notes if not note.code.startswith(hidden)]

    notes = shown(record.reading)
    if record.later and (later := shown(record.later.reading)):
        notes += [message("in-later-file", file=say.source(record.later.source)), *later]
    return [text if text[-1] in ".:" else f"{text}." for text in map(say, notes)]
