"""How delivered segments were made, or why that is not known, in sentences."""

from collections.abc import Iterator

from segaudit.messages import Language
from segaudit.recipes.matching import LEAST_JACCARD, LEAST_OVERALL, LEAST_PER_SEGMENT
from segaudit.report.command import Paths, audit_command, fits_in_options
from segaudit.report.decision import flag_code
from segaudit.report.recipe import recipe_in_words
from segaudit.result import Record, Reproduction

# A delivered sum of squares this far above the recipe's own is clearly a worse optimum.
WORSE_OPTIMUM = 0.02


def segment_match(delivered: Reproduction, value: float, say: Language) -> str:
    if delivered.measure == "jaccard":
        return say.figure(value, LEAST_JACCARD)
    return say.percent(value, LEAST_PER_SEGMENT)


def how_made(record: Record, say: Language) -> Iterator[str]:
    delivered, protocol = record.delivered, record.protocol
    if delivered is None:
        return
    lowest = min(delivered.segments, key=lambda segment: segment.reproduced)
    facts = {
        "share": say.percent(delivered.share, LEAST_OVERALL),
        "name": lowest.name,
        "lowest": segment_match(delivered, lowest.reproduced, say),
    }
    measure = "jaccard" if delivered.measure == "jaccard" else "share"
    origin = "inferred" if protocol.inferred or delivered.recipe_adopted else "declared"
    recipe = recipe_in_words(protocol, say)
    if delivered.reproduced:
        yield say(f"made-{origin}", recipe=recipe, match=say(f"match-{measure}", **facts))
        if protocol.inferred and any(variable.factor != 1 for variable in protocol.variables):
            yield say("made-by-weights")
        yield from (say(note) for note in delivered.search if note.code != "search-tried")
        yield from _on_rivals(record, say)
        if (delivered.excess_within_ss or 0) >= WORSE_OPTIMUM:
            yield say("detail-worse-optimum", share=delivered.excess_within_ss)
        return
    # Where all but one segment match, it is that segment which fails.
    missed = "one-segment" if measure == "share" and delivered.share >= LEAST_OVERALL else measure
    yield say(f"missed-{origin}", recipe=recipe, match=say(f"missed-{missed}", **facts))
    if any(each.consistent for each in delivered.recipes):
        yield say("detail-other-recipes")
    else:
        yield from map(say, delivered.search)
        yield from [say("search-other-columns")] if origin == "declared" else []
    yield say("missed-says-nothing")


def _on_rivals(record: Record, say: Language) -> Iterator[str]:
    if not record.rivals:
        return
    yield say("rivals", count=len(record.rivals))
    for settings, judged in zip(record.protocol.rivals, record.rivals, strict=False):
        recipe = recipe_in_words(record.protocol.with_recipe(settings), say)
        weakest = say.figure(judged.weakest, record.protocol.min_recovery)
        yield say("rival", recipe=recipe, flag=flag_code(judged.flag), weakest=weakest)


def other_recipes(record: Record, paths: Paths, say: Language) -> Iterator[tuple[str, str]]:
    """If the declared recipe fails: those that fit the labels, each with its command."""
    if record.delivered is None or record.delivered.reproduced:
        return
    for recipe in record.delivered.recipes:
        if recipe.consistent:
            adopted = record.protocol.with_recipe(recipe.settings).replace(find_recipe=False)
            # What options cannot say is found again by the search.
            searching = record.protocol.replace(find_recipe=True)
            command = audit_command(adopted if fits_in_options(adopted) else searching, paths)
            yield recipe_in_words(adopted, say), command
