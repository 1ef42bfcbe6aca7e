"""A later period: planted moves, the published table, and every bad input."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import QUICK, RFM_OPTIONS, blobs, cli, refused, written

import segaudit

NAMES = np.array(["A", "B", "C"])
CENTRES = np.array([[20.0, 20.0], [40.0, 20.0], [30.0, 40.0]])
DECLARED = {"id": "id", "variables": ["x", "y"], "k": 3, "proposed": 3, **QUICK}
LABELLED = DECLARED | {"labels": "segment", "value": "worth"}
RULES = [
    {"segment": "C", "when": {"y": "> 30"}},
    {"segment": "A", "when": {"x": "< 30"}},
    {"segment": "B", "when": {}},
]


def period(ids, groups, seed):
    random = np.random.default_rng(seed)
    x, y = (CENTRES[groups] + random.standard_normal((len(ids), 2))).T
    worth = random.integers(1, 100, len(ids))
    return pl.DataFrame({"id": ids, "x": x, "y": y, "worth": worth, "segment": NAMES[groups]})


def planted(stay=0.7):
    random = np.random.default_rng(1)
    before = random.choice(3, 900, p=[0.5, 0.3, 0.2])
    after = np.where(random.random(900) < stay, before, random.permutation(before))
    first = period(np.arange(1, 901), before, 2)
    later = period(np.arange(201, 1051), np.r_[after[200:], random.choice(3, 150)], 3)
    return first, later.sample(fraction=1, shuffle=True, seed=4)


@pytest.mark.parametrize(
    "recipe",
    [
        {},
        {"method": "ward"},
        {"method": "gmm"},
        {"pca": 2, "cap": 0.99},
        {"method": "rules", "rules": RULES},
        {"model": make_pipeline(StandardScaler(), KMeans(3, n_init=2))},
        {"clusterer": AgglomerativeClustering(), "assign": "nearest-neighbour"},
        {"preset": "classic"},
    ],
    ids=lambda recipe: "-".join(map(str, recipe.values()))[:20],
)
def test_planted_moves_are_counted_exactly(recipe):
    first, later = planted()
    result = segaudit.audit(first, later=later.drop("segment"), **LABELLED | recipe)
    joined = first.join(later, "id", "full", suffix="_later", coalesce=True)
    expected = joined.group_by("segment", "segment_later").agg(
        pl.len(), pl.coalesce("worth", "worth_later").sum()
    )
    found = {(m.before, m.after, m.customers, m.value) for m in result.later.moves}
    assert found == set(expected.rows())
    assert (result.later.customers, result.later.new) == (850, 150)
    both = joined.drop_nulls()
    for each in result.later.segments:
        own = both.filter(segment=each.name)
        assert each.gone == each.size - own.height
        assert each.stayed == pytest.approx((own["segment_later"] == each.name).mean())
        assert each.by_chance == pytest.approx((both["segment_later"] == each.name).mean())
        assert each.returns == 1
    table = result.customer_table()
    truth = first.join(later, "id", "left", maintain_order="left")["segment_right"]
    assert table["later_segment"].to_list() == truth.to_list()
    assert table["gone"].to_list() == truth.is_null().to_list()


def test_it_changes_nothing_else_and_no_row_order_matters():
    first, later = planted()
    alone, result = (segaudit.audit(first, later=each, **DECLARED) for each in (None, later))
    assert (result.verdict, result.solutions) == (alone.verdict, alone.solutions)
    turned = segaudit.audit(first.reverse(), later=later.reverse(), **DECLARED).later
    assert (turned.segments, turned.moves) == (result.later.segments, result.later.moves)
    assert segaudit.Result.from_json(result.to_json()) == result


def test_the_cdnow_table(data, here):
    log = [data / "CDNOW_sample.txt", "--names", "master,id,date,cds,dollars"]
    roles = ["--id", "id", "--date", "date", "--amount", "dollars"]
    said = cli("rfm", *log, *roles, "-o", "first.csv", "--later", "later.csv").stdout
    assert "1997-01-01 to 1997-09-30 (273 days)" in said
    assert "1997-10-01 to 1998-06-30 (273 days)" in said
    options = ["--later", "later.csv", "--id", "id", "--k", 3, "--proposed", 3, *RFM_OPTIONS]
    later = json.loads(cli("audit", "first.csv", *options, "--json").stdout)["later"]
    assert (later["customers"], later["new"]) == (684, 0)
    published = [
        (1151, 931, 0.550, 0.341, 0.777),
        (893, 662, 0.576, 0.379, 0.752),
        (305, 72, 0.438, 0.281, 0.776),
    ]
    for own, (size, gone, *shares) in zip(later["segments"], published, strict=True):
        assert [own["size"], own["gone"]] == pytest.approx([size, gone], rel=0.02)
        assert [own["stayed"], own["by_chance"], own["returns"]] == pytest.approx(shares, abs=0.02)


def sentences(result, lang="en"):
    return " ".join(result.summary(lang).split())


@pytest.mark.parametrize("variables", [2, 5])
@pytest.mark.parametrize("seed", range(5))
def test_a_period_without_groups_calls_for_new_segments(variables, seed):
    values = blobs(1500, variables=variables)[0]
    cloud = np.random.default_rng(seed).standard_normal(values.shape) * values.std(axis=0)
    first, later = (pl.DataFrame(each).with_row_index("id", 1) for each in (values, cloud))
    result = segaudit.audit(first, later=later, id="id", k=3, proposed=3, scale="none", **QUICK)
    assert "Segment anew" in sentences(result)
    # In a plane, a fresh cut of a cloud can fall on the old borders by chance.
    assert min(each.returns for each in result.later.segments) < 0.75 or not result.later.gaps


def test_reshuffled_members_stay_at_chance_in_segments_that_return():
    first, later = planted(stay=0)
    result = segaudit.audit(first, later=later, **DECLARED)
    for each in result.later.segments:
        assert each.returns == 1
        error = np.sqrt(each.by_chance * (1 - each.by_chance) / (each.size - each.gone))
        assert each.stayed == pytest.approx(each.by_chance, abs=3 * error)
    for part in (
        "every segment is still there",
        "no clear gain on what chance",
        "reassign customers each",
    ):
        assert part in sentences(result)
        assert part in result.to_html()
    assert "in jedem Zeitraum neu zu" in sentences(result, "de")


def test_members_who_stay_need_no_reassigning_and_a_failed_verdict_stands():
    first, later = planted(stay=1)
    assert "seldom need" in sentences(segaudit.audit(first, later=later, **DECLARED))
    strict = DECLARED | {"min_difference": 0.99, "rule": "margin"}
    said = sentences(segaudit.audit(first, later=later, **strict))
    assert "does not lift the verdict" in said
    assert "Keep the programmes" not in said


def test_a_dropped_customer_is_neither_gone_nor_new(here):
    first, later = (
        each.with_columns(x=pl.when(~pl.col("id").is_in(ids)).then("x"))
        for each, ids in zip(planted(), ([300, 301, 500], [400, 500]), strict=True)
    )
    result = segaudit.audit(first, later=later, missing="drop", bundle="b.zip", **LABELLED)
    assert (result.later.new, sum(each.gone for each in result.later.segments)) == (150, 200)
    assert sum(m.customers for m in result.later.moves if m.kind == "unplaced") == 3
    assert segaudit.verify("b.zip").recomputed


def test_ids_and_categories_may_be_spelled_otherwise():
    first, later = (each.with_columns(kind="segment") for each in planted())
    first = first.with_columns(pl.col("id").cast(str).str.zfill(6))
    later = later.filter(pl.col("kind") != "A").with_columns(pl.col("kind").str.to_lowercase())
    variables = {"x": "none", "y": "none", "kind": "one-hot"}
    result = segaudit.audit(first, later=later, **LABELLED | {"variables": variables})
    assert {m.after for m in result.later.moves} == {"B", "C", None}
    assert result.later.segments[0].returns == 0


def test_a_shifted_level_is_cautioned():
    first, later = planted()
    for factor, expected in ((1, []), (2, ["x"])):
        result = segaudit.audit(first, later=later.with_columns(pl.col("x") * factor), **DECLARED)
        shifted = [c.values["name"] for c in result.cautions if c.code == "caution-level-shift"]
        assert shifted == expected


def test_labels_that_are_not_reproduced_are_not_followed(here):
    first, later = planted()
    first = first.with_columns(pl.col("segment").shuffle(0))
    result = segaudit.audit(first, later=later, bundle="b.zip", **LABELLED)
    assert result.later is None
    assert "was not compared" in sentences(result)
    assert segaudit.verify("b.zip")


class NoWork(segaudit.Progress):
    def begin(self, total):
        raise AssertionError("the resampling began")


def test_bad_input_is_refused_before_the_long_work():
    first, later = (each.with_columns(kind="segment") for each in planted())

    def why(later, data=first, **changes):
        return refused(segaudit.audit, data, later=later, progress=NoWork(), **DECLARED | changes)

    assert "with --id" in why(later, id=None)
    assert "--proposed" in why(later, k=[2, 3], proposed=None)
    strangers = why(later.sort("id").with_columns(id="K" + pl.col("id").cast(str)))
    assert '"1", "2"' in strangers
    assert '"K201"' in strangers
    assert why(later.drop("y")).startswith("In the later file")
    assert '"id"' in why(pl.concat([later, later.head(1)]))
    assert "same period" in why(first.reverse())
    odd = later.with_columns(pl.col("kind").replace("C", "Z"))
    assert '"Z"' in why(odd, variables={"x": "none", "kind": "one-hot"})
    negative = later.with_columns(pl.col("x") - 25)
    assert "In the later file" in why(negative, variables={"x": "log", "y": "none"})
    rules = [*RULES[:2], {"segment": "B", "when": {"x": "< 50"}}]
    assert "no rule covers" in why(later.with_columns(pl.col("x") * 2), method="rules", rules=rules)
    encoded = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    frames = [pd.DataFrame(each.to_dict(as_series=False)) for each in (odd, first)]
    model = make_pipeline(encoded, KMeans(3))
    assert "cannot place" in why(*frames, variables=["x", "kind"], model=model)


def test_the_later_file_has_its_own_rows_to_skip(here):
    first, later = planted()
    text = later.write_csv(separator=";", decimal_comma=True) + "9999;n.v.;1;1;A\n"
    assert "--later-skip-rows" in refused(segaudit.audit, first, later=written(text), **DECLARED)
    result = segaudit.audit(first, later="data.csv", later_skip_rows=852, **DECLARED)
    assert result.later.moves == segaudit.audit(first, later=later, **DECLARED).later.moves
    assert "data.csv" in refused(
        segaudit.audit, first, later="data.csv", customers="data.csv", **DECLARED
    )


def test_seal_bundle_and_verify_cover_it(here):
    first, later = planted()
    first.write_csv("first.csv")
    later.write_csv("later.csv")
    segaudit.init("first.csv", "p.toml", **LABELLED)
    segaudit.seal("p.toml", "first.csv")
    audit = ["audit", "first.csv", "--protocol", "p.toml"]
    assert not json.loads(cli(*audit, "--later", "later.csv", "--json").stdout)["later"]["sealed"]
    assert "does not cover" in sentences(segaudit.audit(first, protocol="p.toml", later=later))
    cli("seal", "p.toml", "first.csv", "--later", "later.csv")
    assert "was sealed is left out" in cli(*audit).stderr
    later.with_columns(pl.col("x") + 1).write_csv("other.csv")
    assert "The later file changed" in cli(*audit, "--later", "other.csv").stderr
    cli(*audit, "--later", "later.csv", "--bundle", "b.zip")
    assert segaudit.verify("b.zip").recomputed
    result = segaudit.audit("first.csv", protocol="p.toml", later="later.csv")
    assert result.later.sealed
    result.model_copy(update={"later": result.later.model_copy(update={"new": 0})}).write_bundle(
        "forged.zip"
    )
    assert "later.new" in segaudit.verify("forged.zip").describe()[0]
    result.write_bundle("bare.zip", rows=False)
    assert not [name for name in zipfile.ZipFile("bare.zip").namelist() if "later" in name]


@pytest.mark.parametrize("sealed", [False, True])
def test_the_later_file_may_lack_the_value(sealed, here):
    first, later = planted()
    bare, declared = later.drop("worth"), LABELLED
    if sealed:
        segaudit.init(first, "p.toml", **LABELLED)
        segaudit.seal("p.toml", first, later=bare)
        declared = {"protocol": "p.toml"}
    result = segaudit.audit(first, later=bare, bundle="b.zip", **declared)
    whole = segaudit.audit(first, later=later, **LABELLED)
    for move, known in zip(result.later.moves, whole.later.moves, strict=True):
        assert move.customers == known.customers
        assert move.value == (None if move.before is None else known.value)
    assert "value of new customers is not known" in result.to_html()
    assert segaudit.verify("b.zip").recomputed


def test_scores_with_ties_verify_whatever_the_title_rows(here):
    first, later = (each.with_columns(pl.col("x", "y").round()) for each in planted())
    variables = [{"name": name, "score": 2, "ties": "row-order"} for name in "xy"]
    data = written("A title\n" + "\n" * 30 + first.write_csv())
    settings = {"id": "id", "method": "rules", "variables": variables, **QUICK}
    segaudit.audit(data, later=later, bundle="b.zip", **settings)
    assert segaudit.verify("b.zip").recomputed


@pytest.mark.parametrize(
    ("split", "frequencies"), [(None, [4, 4]), ("2026-01-03", [2, 2]), ("2026-01-09", [1, 1])]
)
def test_rfm_makes_two_periods_of_equal_length(split, frequencies, here):
    log = written("id,day,paid\n" + "".join(f"1,2026-01-0{day},5\n" for day in range(1, 10)))
    roles = {"id": "id", "date": "day", "amount": "paid"}
    made = segaudit.rfm(log, later="later.csv", split=split, **roles)
    for each, frequency in zip((made, made.later), frequencies, strict=True):
        assert each.table.select("recency", "frequency").row(0) == (1, frequency)
        assert sum(entry.amount for entry in each.ledger) == 45
    assert Path("later.csv").exists()
    assert "two periods" in refused(segaudit.rfm, log, later=True, split="2026-01-01", **roles)


def test_the_advice_does_not_go_beyond_what_the_later_file_shows():
    first, later = planted(stay=1)
    few = pl.concat([later.sort("id").head(3), later.with_columns(pl.col("id") + 5000)])
    said = sentences(segaudit.audit(first, later=few, **DECLARED))
    assert "only 3 customers in common" in said
    assert "Keep the programmes" not in said
    assert "gaps between them have closed" not in sentences(
        segaudit.audit(first, later=later.head(12), **DECLARED)
    )
    renewed = later.with_columns(pl.col("id") + 5000 * (pl.col("segment") == "C"))
    said = sentences(segaudit.audit(first, later=renewed, **LABELLED))
    assert 'All members of "C" are gone. Keep the programmes; the customers who remain' in said
    by_rules = DECLARED | {"method": "rules", "rules": RULES}
    said = sentences(segaudit.audit(first, later=later.with_columns(y=20), **by_rules))
    assert 'no customer meets the rule for "C"' in said


def test_an_unpacked_bundle_keeps_its_later_period_under_a_model(here):
    first, later = planted()
    result = segaudit.audit(first, later=later, model=KMeans(3), bundle="b.zip", **DECLARED)
    zipfile.ZipFile("b.zip").extractall("b")
    again = segaudit.audit("b/data.csv", protocol="b/protocol.toml", model=KMeans(3))
    assert again.later.moves == result.later.moves
