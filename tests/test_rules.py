"""Segments by rules, against pandas."""

import numpy as np
import pandas as pd
import pytest
from support import NOT_STABLE, QUICK, SHARED, refused, written

import segaudit
from segaudit.recipes.scores import Ranked, scores

pytestmark = pytest.mark.usefixtures("here")
LUCK = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "R": LUCK.integers(1, 365, 1003),
        "F": 1 + LUCK.poisson(1.5, 1003),
        "M": LUCK.lognormal(4, 1, 1003).round(2),
        "channel": LUCK.choice(["web", "shop", "phone"], 1003),
    }
)
SCORED = [
    {"name": "R", "score": 5, "reverse": True},
    {"name": "F", "score": 5, "ties": "row-order"},
    {"name": "M", "score": 5},
]
RULES = [
    {"segment": "Champions", "when": {"R": ">= 4", "F": "4-5"}},
    {"segment": "Valuable", "when": {"(sum)": "> 9"}},
    {"segment": "Others"},
]
BANDS_ONLY = "PROPOSED_SEGMENTATION_BANDS_ONLY"


def by_pandas(frame, drawn=None):
    """Everyone's scores, at the quantiles of the rows drawn."""
    columns = frame["R"], frame["F"].rank(method="first"), frame["M"]
    edges = (
        np.quantile(x if drawn is None else x.iloc[drawn], [0.2, 0.4, 0.6, 0.8]) for x in columns
    )
    r, f, m = (1 + np.searchsorted(cuts, x) for cuts, x in zip(edges, columns, strict=True))
    return 6 - r, f, m


def named(r, f, m):
    return np.select([(r >= 4) & (f >= 4), r + f + m > 9], ["Champions", "Valuable"], "Others")


def audit(frame=FRAME, **settings):
    return segaudit.audit(
        frame, **{"method": "rules", "variables": SCORED, "rules": RULES} | settings
    )


@pytest.mark.parametrize("steps", [3, 4, 5, 10])
def test_scores_equal_pandas(steps):
    def own(name, ties):
        ranked, places = Ranked(FRAME[name].to_numpy(float)), np.arange(len(FRAME))
        return (
            scores(ranked.values, ranked.cuts(steps, ties, np.ones(len(FRAME)), places), places) - 1
        )

    assert (own("R", "lower") == pd.qcut(FRAME["R"], steps, labels=False)).all()
    assert (
        own("F", "row-order") == pd.qcut(FRAME["F"].rank(method="first"), steps, labels=False)
    ).all()
    assert (own("F", "average-rank") == np.ceil(FRAME["F"].rank(pct=True) * steps) - 1).all()


def test_recoveries_and_the_share_decided_by_order_equal_a_plain_loop():
    result, original = audit(resamples=200), named(*by_pandas(FRAME))
    assert result.customer_table()["segment"].to_list() == original.tolist()
    found, moved = [], []
    for seed in range(60):
        luck = np.random.default_rng(seed)
        order = luck.permutation(len(FRAME))
        again = named(*by_pandas(FRAME.iloc[order], luck.integers(len(FRAME), size=len(FRAME))))
        both = [(original[order] == s.name, again == s.name) for s in result.judged.segments]
        found.append([(a & b).sum() / (a | b).sum() for a, b in both])
        moved.append(np.mean(named(*by_pandas(FRAME.iloc[order])) != original[order]))
    assert [s.recovery for s in result.judged.segments] == pytest.approx(
        np.mean(found, 0), abs=0.015
    )
    assert result.borders.decided_by_order == pytest.approx(np.mean(moved), abs=0.01)
    assert (result.judged.reference, result.judged.difference) == (None, None)


def test_rules_are_printed_and_survive_protocol_report_and_bundle():
    result = audit(variant="all", bundle="b.zip", **QUICK)
    text = " ".join(repr(result).split())
    for words in (
        '"Champions" if R score ≥ 4 and F score ≥ 4 and ≤ 5',
        '"Valuable" if sum of the scores > 9',
        '"Others" for all others',
        "with 5 for the lowest values",
        "merely sorted anew",
    ):
        assert words in text
    assert "Summe der Punktwerte" in result.to_html("de")
    assert segaudit.verify("b.zip").recomputed
    assert segaudit.Result.from_json(result.to_json()) == result


def test_a_file_that_was_sorted_after_scoring_is_still_reproduced():
    r, f, m = by_pandas(FRAME)
    frame = FRAME.assign(label=named(r, f, m), f_score=f).sample(frac=1, random_state=0)
    assert audit(frame, labels="label", **QUICK).delivered.share == 1
    assert segaudit.audit(frame, labels="label", **QUICK).protocol.variables[1].ties == "row-order"


def test_there_may_be_125_score_cells():
    frame = pd.concat([FRAME] * 4, ignore_index=True).assign(
        M=LUCK.random(4012), R=LUCK.random(4012)
    )
    r, f, m = by_pandas(frame)
    declared = audit(frame, rules=(), **QUICK)
    found = segaudit.audit(
        frame.assign(label=100 * r + 10 * f + m), labels="label", report="r.html", **QUICK
    )
    assert (declared.proposed, found.proposed, found.verdict) == (125, 125, NOT_STABLE)
    assert {s.name: s.size for s in declared.judged.segments} == {
        s.name: s.size for s in found.judged.segments
    }


def test_fixed_thresholds_recover_fully_which_is_said_to_be_no_finding():
    written(
        'method = "rules"\nvariables = ["M", { name = "channel", transform = "codes" }]\n'
        '[[rules]]\nsegment = "Big online"\nwhen = { M = "> 100", channel = ["web"] }\n'
        '[[rules]]\nsegment = "Rest"\n',
        "p.toml",
    )
    result = segaudit.audit(FRAME, protocol="p.toml")
    near = (FRAME["channel"] == "web") & (FRAME["M"] * 1.05 > 100) & (FRAME["M"] * 0.95 <= 100)
    assert (result.verdict, result.judged.weakest, result.passes_gate) == (BANDS_ONLY, 1, False)
    assert result.borders.near_a_threshold == pytest.approx(near.mean())
    assert "a recovery of 1 is no finding" in " ".join(repr(result).split())


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"rules": RULES[:2]}, "No rule applies"),
        ({"rules": [{"segment": "A", "when": {"X": 1}}, *RULES]}, "not among the variables"),
        ({"rules": [{"segment": "A", "when": {"R": "high"}}, *RULES]}, '">= 4"'),
        ({"rules": [{"segment": "A", "when": {"R": ["1"]}}, *RULES]}, "wrong kind"),
        ({"method": "kmeans"}, 'method = "rules"'),
        ({"pca": 2}, "Remove transforms"),
        ({"rules": (), "variables": ["R"]}, "2 to 125"),
    ],
)
def test_faulty_rules_are_refused(settings, said):
    assert said in refused(audit, **settings)


@pytest.mark.parametrize(
    ("file", "labels", "weakest", "moved"),
    [
        ("01", "Segment", 0.67, 0.03),
        ("04", "Segment", 0.84, 0.03),
        ("05", "Segment", 0.79, 0.07),
        ("35", "segment", 0.57, 0.09),
    ],
)
def test_real_rule_files_give_their_known_figures(data, file, labels, weakest, moved):
    result = segaudit.audit(SHARED / f"delivered/{file}.csv.gz", labels=labels)
    assert result.judged.weakest == pytest.approx(weakest, abs=0.04)
    assert result.borders.decided_by_order == pytest.approx(moved, abs=0.015)
