"""The desk as the page shows it: plain JSON, in one language."""

from typing import Any

from segaudit import limits
from segaudit.messages import Language, Message, catalogue
from segaudit.protocol.model import VARIABLE_OPTIONS, Protocol
from segaudit.protocol.sections import Reading
from segaudit.protocol.spellings import VARIANTS
from segaudit.protocol.toml import protocol_text
from segaudit.protocol.transactions import RfmSettings
from segaudit.report.command import Paths, audit_command
from segaudit.report.recipe import recipe_in_words
from segaudit.web.desk import Desk

# These have controls of their own, or cannot be set from a page.
_NOT_EXPERT = (
    "format",
    "variables",
    "variants",
    "exclude",
    "rules",
    "rivals",
    "inferred",
    "id",
    "labels",
    "value",
    "weight",
    "k",
    "proposed",
    "missing",
    "clusterer",
    "distance",
    "reference",
    "assign",
    "noise_labels",
)


def fixtures(say: Language) -> dict[str, Any]:
    """What does not change: the texts, and the settings with their choices."""

    def fields(model: type[Reading], names: list[str], prefix: str) -> list[dict[str, Any]]:
        return [
            {
                "name": name,
                "about": say(f"{prefix}-{name}"),
                "choices": [
                    choice
                    for choice in model.choices(name)
                    if choice not in ("custom", "model", "rules")
                ],
                "flag": model.model_fields[name].annotation is bool,
            }
            for name in names
        ]

    reading = list(Reading.model_fields)
    return {
        "texts": {
            code[5:]: say(code, megabytes=limits.UPLOAD_BYTES // 10**6)
            for code in catalogue()
            if code.startswith("page-")
        },
        "uploadBytes": limits.UPLOAD_BYTES,
        "variants": VARIANTS,
        "transforms": list(VARIABLE_OPTIONS.values()),
        "reading": fields(Reading, reading, "about"),
        "expert": fields(
            Protocol,
            [n for n in Protocol.model_fields if n not in (*_NOT_EXPERT, *reading)],
            "about",
        ),
        "rfm": fields(
            RfmSettings, [n for n in RfmSettings.model_fields if n not in reading], "about-rfm"
        ),
    }


def problem(found: Message, say: Language) -> dict[str, Any]:
    return {"text": say(found), "column": found.values.get("name"), "code": found.code}


def state(desk: Desk, say: Language) -> dict[str, Any]:
    view: dict[str, Any] = {
        "step": desk.step,
        "file": desk.file and desk.file.name,
        "form": desk.form,
        "columns": [
            column | {"remarks": list(map(say, column["remarks"]))} for column in desk.columns
        ],
        "reading": " ".join([say("web-rows", count=desk.rows), *map(say, desk.notes)])
        if desk.columns
        else "",
        "ledger": desk.rfm.describe(say.code) if desk.rfm else [],
        "problems": [problem(each, say) for each in desk.problems],
        "downloads": desk.downloads(),
    }
    if desk.file and desk.protocol and desk.step != "declare":
        view["declaration"] = _declaration(desk.protocol, say)
        view["protocol"] = protocol_text(desk.protocol, say.code)
        view["command"] = audit_command(desk.protocol, Paths(desk.file.name))
        view["sealable"] = not desk.protocol.find_recipe
    if desk.step == "running" and desk.progress:
        view["share"] = desk.progress.share
        view["progress"] = desk.progress.describe(say) or say(
            "compiling" if desk.progress.is_compiling else "web-starting"
        )
    return view


def _declaration(protocol: Protocol, say: Language) -> list[tuple[str, str]]:
    judged = (
        "web-judges-labels"
        if protocol.labels
        else "web-judges-k"
        if protocol.proposed
        else "web-judges-nothing"
    )
    rule = {
        "recovery": say.threshold(protocol.min_recovery),
        "difference": say.threshold(protocol.min_difference),
    }
    return [
        (say("web-judged"), say(judged, k=protocol.proposed, name=protocol.labels, ks=protocol.k)),
        (say("web-recipe"), recipe_in_words(protocol, say)),
        (say("web-rule"), say("step-7", **rule, rule=f"rule-{protocol.rule}")),
        (
            say("web-draws"),
            say(
                "web-resamples",
                resamples=protocol.resamples,
                preset=protocol.preset,
                seed=protocol.seed,
            ),
        ),
        (say("title-variants"), ", ".join(protocol.variants) or say("no-variants")),
    ]
