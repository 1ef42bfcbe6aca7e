"""One decision for each outcome, which nothing else in a report contradicts."""

import pytest
from outcomes import ALL_PAIRS, MEASURED, OUTCOMES, record
from support import blobs

import segaudit
from segaudit.messages import Language
from segaudit.report.decision import DECISIONS
from segaudit.report.findings import Findings


def test_the_table_has_every_outcome():
    assert list(OUTCOMES) == list(DECISIONS)


@pytest.mark.parametrize("lang", ["en", "de"])
@pytest.mark.parametrize("name", OUTCOMES)
def test_each_outcome_has_its_words_its_colour_and_its_gate(name, lang):
    result, tone, *texts = OUTCOMES[name]
    headline, next_step, request = (pair[lang == "de"] for pair in texts)
    note = MEASURED[lang == "de"] * bool(result.judged) + request
    findings = Findings(result, Language(lang))
    assert (findings.case, findings.tone, result.passes_gate) == (name, tone, tone == "good")
    assert (findings.headline, findings.next_steps[0]) == (headline, next_step)
    assert findings.vendor_note == note


def test_no_figure_contradicts_the_decision():
    english = Language("en")
    by_gaps = Findings(record(reason="gap", difference=0.03), english)
    assert [figure.met for figure in by_gaps.figures] == [True, None, None]
    worse = record("NOT_STABLE", "no-better-than-reference", difference=-0.12)
    assert Findings(worse, english).in_short(worse[3]) == "worse than shuffled data"
    cut = record(pairs_without_gap=ALL_PAIRS)
    assert Findings(cut, english).in_short(cut[3]) == "cuts through one cloud"


def test_the_segments_that_hold_and_those_that_fail_are_named():
    details = Findings(record("NOT_STABLE", "weak-segment", failing=1), Language("en")).stake
    assert 'At stake: 100 customers, in "1".' in details
    assert 'What holds: "2" and "3", with 200 customers.' in details


def test_a_variant_that_reverses_the_verdict_shows_in_the_advice():
    result = segaudit.audit(blobs()[0], k=3, proposed=3, variants=["noise", "ari"], noise_sd=5)
    assert "changes under a variant (noise)." in Findings(result, Language("en")).next_steps[1]
    lines = str(result).splitlines()
    above_ari = lines[next(n for n, line in enumerate(lines) if line.startswith("  ari")) - 1]
    assert "Weakest" not in above_ari
