"""The tries of a diagnosis, in plain words."""

from segaudit.messages import Language
from segaudit.result import Record


def diagnosis_in_words(record: Record, say: Language) -> list[str]:
    """A sentence on how to read them, then one for each try; nothing if there were none."""
    if not record.diagnosis or not record.judged:
        return []
    least = record.protocol.min_recovery
    sentences = [say("explain-diagnosis", weakest=say.figure(record.judged.weakest, least))]
    for each in record.diagnosis:
        code = "try-cap" if each.cap else f"try-{each.change}"
        tried = say(code, names=each.of, share=each.cap or each.share)
        if each.weakest is None:
            sentences.append(say("try-failed", tried=tried))
        else:
            code = "try-reaches" if each.weakest >= least else "try-misses"
            sentences.append(say(code, tried=tried, weakest=say.figure(each.weakest, least)))
    return sentences
