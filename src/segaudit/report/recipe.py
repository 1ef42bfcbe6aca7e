"""A recipe in one line, step by step."""

from segaudit.messages import Language, printable
from segaudit.protocol.model import Protocol


def recipe_in_words(protocol: Protocol, say: Language) -> str:
    terms = [
        (
            v.name
            if v.transform == "none" or protocol.by_rules
            else say(f"term-{v.transform}", name=v.name)
        )
        + f" × {say.number(v.factor)}" * (v.factor != 1)
        for v in protocol.variables
    ]
    steps = [say.format_field(terms, "*")]
    by_scores = any(variable.score for variable in protocol.variables)
    method = "scores" if by_scores else protocol.method
    if protocol.fills:
        steps.append(say("recipe-filled", how=f"fill-{protocol.missing}"))
    if protocol.cap:
        steps.append(
            say("recipe-cap-iqr" if protocol.cap == "iqr" else "recipe-cap", share=protocol.cap)
        )
    if not protocol.takes_raw_rows and not protocol.by_rules:
        steps.append(say(f"scale-{protocol.scale}"))
    if protocol.pca:
        steps.append(
            say("recipe-pca" if protocol.pca >= 1 else "recipe-pca-share", pca=protocol.pca)
        )
    steps.append(printable(protocol.clusterer) if protocol.needs_code else say(f"method-{method}"))
    if protocol.weight:
        steps.append(say("recipe-weight", name=protocol.weight))
    return "; ".join(steps)
