"""What a release stored opens in every later one. Only this module knows older formats."""

from typing import Any

FORMAT = 2


def protocol_from_format_1(settings: dict[str, Any]) -> dict[str, Any]:
    """It keeps the rules of its day, also those that it left unsaid."""
    rule = "margin" if settings.get("preset") == "classic" else "margin-or-gap"
    unsaid = {"rule": rule, "max_resamples": 0, "copies": "apart", "variable_order": "declared"}
    return unsaid | settings | {"format": FORMAT}


def result_from_format_1(result: dict[str, Any]) -> dict[str, Any]:
    def with_shares(solution: dict[str, Any]) -> dict[str, Any]:
        listed = [s | {"share": s["size"] / result["customers"]} for s in solution["segments"]]
        return solution | {"segments": listed, "resamples": result["protocol"]["resamples"]}

    def with_resamples(variant: dict[str, Any]) -> dict[str, Any]:
        count = {"resamples": int(variant["parameters"]["resamples"])}
        return variant | {"solutions": [each | count for each in variant["solutions"]]}

    def with_settings(recipe: dict[str, Any]) -> dict[str, Any]:
        variables = [{"name": name, "transform": how} for name, how in recipe["transforms"].items()]
        declared = {"scale": recipe["scale"], "method": result["protocol"]["method"]}
        return recipe | {"settings": {"variables": variables, **declared}}

    first = result["solutions"][:1]
    values = [segment["value"] for each in first for segment in each["segments"]] or [None]
    if delivered := result["delivered"]:
        delivered = delivered | {"recipes": list(map(with_settings, delivered["recipes"]))}
    return result | {
        "delivered": delivered,
        "format": FORMAT,
        "solutions": [with_shares(solution) for solution in result["solutions"]],
        "variants": [with_resamples(variant) for variant in result["variants"]],
        "reading": [_note_from_format_1(note) for note in result["reading"]],
        "dropped_value_share": None,
        "scales": {},
        "total_value": None if None in values else sum(values),
    }


def _note_from_format_1(note: dict[str, Any]) -> dict[str, Any]:
    code, values = note["code"], note["values"]
    if code.startswith("left-out-"):
        why = code.replace("left-out-", "why-")
        return {"code": "left-out", "values": {"names": [values["name"]], "why": why}}
    if code == "read-units":
        return {"code": "read-header-rows", "values": {"rows": values["rows"]}}
    return note
