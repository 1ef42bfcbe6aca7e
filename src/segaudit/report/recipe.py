"""A recipe in one line, step by step."""

from segaudit.messages import Language, printable
from segaudit.protocol.model import Protocol
from segaudit.protocol.sections import Variable


def recipe_in_words(protocol: Protocol, say: Language) -> str:
    steps = [say.format_field([_term(each, protocol, say) for each in protocol.variables], "*")]
    by_scores = any(variable.score for variable in protocol.variables)
    method = "scores" if by_scores else protocol.method
    if protocol.fills:
        steps.append(say("recipe-filled", how=f"fill-{protocol.missing}"))
    if protocol.cap:
        code = "recipe-cap-iqr" if protocol.cap == "iqr" else "recipe-cap"
        steps.append(say(code, share=protocol.cap))
    if not protocol.takes_raw_rows and not protocol.by_rules:
        steps.append(say(f"scale-{protocol.scale}"))
    if protocol.pca:
        code = "recipe-pca" if protocol.pca >= 1 else "recipe-pca-share"
        steps.append(say(code, pca=protocol.pca))
    steps.append(printable(protocol.clusterer) if protocol.needs_code else say(f"method-{method}"))
    if protocol.weight:
        steps.append(say("recipe-weight", name=protocol.weight))
    return "; ".join(steps)


def _term(variable: Variable, protocol: Protocol, say: Language) -> str:
    term = variable.name
    if variable.transform != "none" and not protocol.by_rules:
        term = say(f"term-{variable.transform}", name=term)
    return term if variable.factor == 1 else f"{term} × {say.number(variable.factor)}"
