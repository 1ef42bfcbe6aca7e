"""The desk as the page shows it: plain JSON, in one language."""

from typing import Any

from segaudit import limits
from segaudit.messages import Language, Message, catalogue, cures
from segaudit.protocol.model import VARIABLE_OPTIONS, Protocol
from segaudit.protocol.toml import protocol_text
from segaudit.recipes.matching import LEAST_OVERALL
from segaudit.report.command import Paths, audit_command, rfm_command
from segaudit.report.recipe import recipe_in_words
from segaudit.report.rules import rules_in_words, scores_in_words
from segaudit.report.settings import value_in_words
from segaudit.web import downloads, fields
from segaudit.web.desk import BUSY, Desk, Review
from segaudit.web.upload import CUSTOMERS_FILE, LATER_FILE, Upload

View = dict[str, Any]


def fixtures(say: Language) -> View:
    """What does not change while the language stays."""
    own = (code for code in catalogue() if code.startswith("page-"))
    return {
        "texts": {code[5:]: say(code, megabytes=limits.UPLOAD_BYTES // 10**6) for code in own},
        "uploadBytes": limits.UPLOAD_BYTES,
        "uses": [(option, say(f"setting-label-{option}")) for option in VARIABLE_OPTIONS],
    }


def problem(found: Message, say: Language) -> View:
    column = found.values.get("name")
    offers = [
        {"name": name, "value": value, "column": column if name in VARIABLE_OPTIONS else None}
        | {"label": say.setting(name, value)}
        for name, value in cures(found)
        if value is not None or (column and name in VARIABLE_OPTIONS)
    ]
    return {"text": say(found), "column": column, "code": found.code, "cures": offers}


def state(desk: Desk, say: Language) -> View:
    view: View = {
        "step": desk.step,
        "revision": desk.revision,
        "file": desk.upload and desk.upload.file.name,
        "problems": [problem(each, say) for each in desk.problems],
        "notice": desk.notice and say(desk.notice),
        "downloads": downloads.offered(desk),
        "hasResult": desk.finished is not None,
    }
    if desk.upload and desk.step in ("log", "declare"):
        view |= _form(desk, desk.upload, say)
    elif desk.review and desk.step == "review":
        view |= _review(desk.review, say) | {"commands": commands(desk)}
    elif desk.progress and desk.step in BUSY:
        waiting = "compiling" if desk.progress.is_compiling else "web-starting"
        view |= {"share": desk.progress.share, "pace": desk.progress.describe(say) or say(waiting)}
    elif desk.finished and desk.step == "result":
        view["commands"] = desk.finished.commands
    return view


def _form(desk: Desk, upload: Upload, say: Language) -> View:
    is_log, form = desk.step == "log", desk.form
    shown = upload.preview if is_log else upload.customers_preview
    options = {transform: option for option, transform in VARIABLE_OPTIONS.items()}
    uses = {v["name"]: options[v.get("transform", "none")] for v in form.get("variables", [])}
    notes = [say("web-rows", count=shown.rows), *map(say, shown.notes)] if shown else []
    return {
        "columns": [
            {
                "name": c.name,
                "cells": c.cells,
                "remarks": list(map(say, c.remarks)),
                "use": uses.get(c.name),
            }
            for c in (shown.columns if shown else ())
        ],
        "read": " ".join(
            [say("web-made", count=shown.rows)] if upload.made and shown and not is_log else notes
        ),
        "reading": fields.reading_fields(upload, form, say),
        "fields": {"log": fields.log_fields(upload, say)}
        if is_log
        else fields.declaration_fields(upload, form, say),
        "looksLikeLog": bool(upload.preview and upload.preview.log_roles),
        "ledger": [line for line in upload.made.describe(say.code) if line] if upload.made else [],
        "hasLabels": "labels" in form,
        "knowsRecipe": bool(form.get("knows_recipe")),
        "laterFile": upload.later and upload.later.name,
        "laterIsOwn": upload.later_file is not None,
    }


def _review(review: Review, say: Language) -> View:
    protocol, finding = review.protocol, review.finding
    recipe = recipe_in_words(protocol, say)
    sentences = [say("web-recipe-declared", recipe=recipe)]
    if finding and finding.recipes:
        share = say.percent(finding.recipes[0].agreement.share, LEAST_OVERALL)
        code = "web-recipe-found" if finding.is_found else "web-recipe-not-found"
        sentences = [say(code, recipe=recipe, share=share)]
        sentences += map(say, finding.remarks)
        if protocol.rivals:
            sentences.append(say("rivals", count=len(protocol.rivals)))
    return {
        "recipe": sentences,
        "rules": [*scores_in_words(protocol, None, say), *rules_in_words(protocol, say)],
        "declaration": _declaration(protocol, review.notes, say),
        "protocol": protocol_text(protocol, say.code),
    }


def _declaration(protocol: Protocol, notes: tuple[Message, ...], say: Language) -> list[Any]:
    judged = "labels" if protocol.labels else "k" if protocol.proposed else "nothing"
    rule = {
        "recovery": say.threshold(protocol.min_recovery),
        "difference": say.threshold(protocol.min_difference),
        "rule": f"rule-{protocol.rule}",
    }
    variants = value_in_words("variants", protocol.variants, say)
    entries = {
        "web-judged": say(
            f"web-judges-{judged}", k=protocol.proposed, name=protocol.labels, ks=protocol.k
        ),
        "web-rule": say("step-7-rules" if protocol.by_rules else "step-7", **rule),
        "setting-label-resamples": say.number(protocol.resamples),
        "title-variants": variants or say("no-variants"),
        "title-reading": " ".join(map(say, notes)),
    }
    return [(say(code), words) for code, words in entries.items()]


def commands(desk: Desk) -> list[str]:
    """Those that repeat the run that is under review."""
    upload, review = desk.upload, desk.review
    if not (upload and review):
        return []
    listed, name = [], upload.customers.name
    if upload.made:
        outputs = CUSTOMERS_FILE, LATER_FILE if upload.made.later else None
        listed.append(rfm_command(upload.file.name, upload.made_with, *outputs))
    paths = Paths(name, later=upload.later.name if upload.later else None)
    diagnose = " --diagnose" * bool(desk.form.get("diagnose"))
    return [*listed, audit_command(review.protocol, paths) + diagnose]
