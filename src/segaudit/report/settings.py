"""Settings and their values in words."""

from typing import Any

from segaudit.messages import Language, catalogue
from segaudit.protocol.model import Protocol

_SHOWN_ELSEWHERE = {"format", "variables", "rules", "rivals", "title"}


def value_in_words(name: str, value: Any, say: Language) -> str:
    if isinstance(value, bool):
        return say("choice-yes" if value else "choice-no")
    if isinstance(value, list | tuple):
        return ", ".join(value_in_words(name, each, say) for each in value)
    if (code := f"choice-{name}-{value}") in catalogue():
        return say(code)
    return say.format_field(value, "d" if name in ("seed", "missing_codes") else "")


def _idle(protocol: Protocol) -> set[str]:
    """The settings that had no effect, and would mislead: the starts of k-means beside rules."""
    method, draws = protocol.method, {protocol.scheme, *protocol.variants}
    in_effect = {
        ("start", "starts", "whole_file_starts", "max_steps"): method == "kmeans",
        ("distance",): method in ("kmeans", "ward"),
        ("assign",): method == "ward" or protocol.needs_code,
        ("noise_labels",): protocol.needs_code,
        ("scale",): method not in ("rules", "model"),
        ("reference", "copies", "permutations", "reference_resamples"): method != "rules",
        ("rule", "min_difference"): method != "rules",
        ("subsample_share",): "subsample" in draws,
        ("noise_sd",): "noise" in draws,
        ("more_resamples",): "more-resamples" in draws,
    }
    return {name for names, counts in in_effect.items() if not counts for name in names}


def settings_in_words(protocol: Protocol, say: Language) -> dict[str, str]:
    settings = protocol.model_dump(mode="json", exclude=_SHOWN_ELSEWHERE | _idle(protocol))
    return {
        say(f"setting-label-{name}"): value_in_words(name, value, say)
        for name, value in settings.items()
        if value not in (None, "", []) and value is not False
    }
