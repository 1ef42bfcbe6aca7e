"""One decision for each outcome, which nothing else in a report contradicts."""

from itertools import permutations

import pytest
from outcomes import ALL_PAIRS, MEASURED, OUTCOMES, record
from support import blobs

import segaudit
from segaudit.messages import Language
from segaudit.report.advice import Advice
from segaudit.report.decision import DECISIONS, kind, outcome
from segaudit.report.findings import Findings


def test_the_table_has_every_outcome():
    assert list(OUTCOMES) == list(DECISIONS)


@pytest.mark.parametrize("lang", ["en", "de"])
@pytest.mark.parametrize("name", OUTCOMES)
def test_each_outcome_has_its_words_its_colour_and_its_gate(name, lang):
    result, tone, *texts = OUTCOMES[name]
    headline, next_step, request = (pair[lang == "de"] for pair in texts)
    note = MEASURED[lang == "de"] * bool(result.judged) + request
    advice = Findings(result, Language(lang)).advice
    assert (outcome(result), advice.decision.tone) == (name, tone)
    assert result.passes_gate == (tone == "good")
    assert (advice.headline, advice.next_steps[0]) == (headline, next_step)
    assert advice.vendor_note == note


def test_no_figure_contradicts_the_decision():
    english = Language("en")
    by_gaps = Findings(record(reason="gap", difference=0.03), english)
    assert [figure.met for figure in by_gaps.measures.figures] == [True, None, None]
    worse = record("NOT_STABLE", "no-better-than-reference", difference=-0.12)
    assert Findings(worse, english).reasons.in_short(worse[3]) == "worse than shuffled data"
    cut = record(pairs_without_gap=ALL_PAIRS)
    assert Findings(cut, english).reasons.in_short(cut[3]) == "cuts through one cloud"


def test_a_row_of_bands_is_one_cloud_although_its_ends_have_a_gap():
    for pairs in permutations(ALL_PAIRS, 2):
        assert outcome(record(pairs_without_gap=pairs)) == "cut"
    two_clouds = record(k=4, pairs_without_gap=(("1", "2"), ("3", "4")))
    assert kind(two_clouds[4]) == "partly-cut"


def test_without_a_verdict_the_headline_names_the_stable_numbers():
    several = record(verdict=None)
    solutions = [several[3].model_copy(update={"k": k}) for k in (2, 3, 5)]
    assert (
        "into 2, 3 or 5 segments"
        in Advice(several.model_copy(update={"solutions": solutions}), Language("en")).headline
    )


def test_the_segments_that_hold_and_those_that_fail_are_named():
    details = Findings(record("NOT_STABLE", "weak-segment", failing=1), Language("en")).stakes
    assert 'At stake: 100 customers, in "1".' in details.in_words
    assert 'What holds: "2" and "3", with 200 customers.' in details.in_words


def test_a_variant_that_reverses_the_verdict_shows_in_the_advice():
    result = segaudit.audit(blobs()[0], k=3, proposed=3, variants=["noise", "ari"], noise_sd=5)
    assert (
        "changes under a variant (noise)." in Findings(result, Language("en")).advice.next_steps[1]
    )
    lines = str(result).splitlines()
    above_ari = lines[next(n for n, line in enumerate(lines) if line.startswith("  ari")) - 1]
    assert "Weakest" not in above_ari
