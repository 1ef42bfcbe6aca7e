"""The seals in words, so that rules which were tried before stay in sight."""

import json
from typing import Any

from segaudit.messages import Language, Message, catalogue
from segaudit.report.decision import flag_code
from segaudit.report.settings import value_in_words
from segaudit.result import Record


def status(record: Record, say: Language) -> list[str]:
    """Whether the data is synthetic, and whether the rules were sealed."""
    marks = [say("status-synthetic")] if record.protocol.synthetic else []
    if record.exploratory:
        return [*marks, say("status-exploratory")]
    *earlier, last = record.seals
    marks.append(say("status-sealed", time=last.time, digest=last.digest[:16]))
    if record.later and not record.later.sealed:
        marks.append(say("status-later-unsealed"))
    if earlier:
        marks.append(say("status-resealed", count=len(earlier)))
    return marks


def earlier_tries(record: Record, say: Language) -> list[str]:
    """For the side of the verdict. Sealing the same thing twice is no other try."""
    if not any(seal.changes for seal in record.seals):
        return []
    earlier = record.seals[:-1]
    if results := [flag_code(seal.verdict) for seal in earlier if seal.verdict]:
        return [say("tried-before", count=len(earlier), results=results)]
    return [say("sealed-before", count=len(earlier))]


def seals_in_words(record: Record, say: Language) -> list[str]:
    lines = []
    for seal in record.seals:
        thresholds = {
            "recovery": say.threshold(seal.min_recovery),
            "difference": say.threshold(seal.min_difference),
        }
        sentences = [say("seal-entry", time=seal.time, digest=seal.digest[:16], **thresholds)]
        sentences += [_change(change, say) for change in seal.changes]
        sentences += [say("seal-result", flag=flag_code(seal.verdict))] if seal.verdict else []
        lines.append(" ".join(sentences))
    return lines


def _change(change: Message, say: Language) -> str:
    """A refusal names a setting as a protocol file spells it; a report gives it in words."""
    name = change.values.get("setting", "")
    if change.code != "changed-setting":
        return say(change)
    if f"setting-label-{name}" not in catalogue():
        variable = name.rpartition(".")[0]
        return say("changed-variable", name=variable) if variable else say("changed-recipe")

    def shown(value: Any) -> str:
        return say("web-none") if value in (None, "", []) else value_in_words(name, value, say)

    before, after = (shown(json.loads(change.values[side])) for side in ("before", "after"))
    return say(change.code, setting=say(f"setting-label-{name}"), before=before, after=after)
