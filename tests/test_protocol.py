import json
from pathlib import Path

import polars as pl
import pytest
from support import cli, refused, written

import segaudit
from segaudit import Protocol, example
from segaudit.protocol.toml import parse_protocol, protocol_text


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"k": "2-4", "proposed": 5}, "not among those to audit (2, 3, 4)"),
        ({"k": "6-2"}, "4, 2-6 or 2,3,5"),
        ({"k": 1}, "from 2 to 50"),
        ({"k": range(2, 10**12)}, "from 2 to 50"),
        ({"resample": 5}, 'Did you mean "resamples"'),
        ({"resamples": 10**9}, "at most 100,000"),
        ({"min_recovery": float("nan")}, "min_recovery"),
        ({"scale": "unit"}, "z, minmax, robust, none"),
        ({"variables": {"a": "cube"}}, "none, log, log1p"),
        ({"variables": ["a", "a"]}, "more than once"),
        ({"variant": "jitter"}, "subsample, ari"),
        ({"rivals": [{"variables": ["a"]}] * 3}, "rivals may have at most 2 entries"),
        ({"format": 3}, "newer segaudit"),
        ({"find_recipe": True}, "--labels"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cure(settings, said):
    assert said in refused(Protocol, **settings)


@pytest.mark.parametrize("resolved", [True, False])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"preset": "classic", "resamples": 7},
        {"labels": 'a "b"\n', "resamples": 400, "variant": "all", "rule": "margin"},
    ],
)
def test_a_protocol_survives_toml(settings, resolved):
    protocol = Protocol(variables={"ä = [x]": "log"}, **settings)
    assert (
        parse_protocol(protocol_text(protocol, "de", resolved=resolved).encode(), "p").model_dump()
        == protocol.model_dump()
    )


def test_init_leaves_out_what_is_no_variable_and_runs_as_written(here):
    table = pl.read_csv(example.DATA).with_columns(country=pl.lit("DE"), year=2026)
    table.with_columns(pl.when(pl.col("customer_id") > 3).then("frequency")).write_csv("c.csv")
    said = cli("init", "c.csv", "-o", "p.toml").stdout
    for remark in (
        "looks like an id",
        "holds text",
        "is constant",
        '"recency" is skewed',
        "has missing values",
    ):
        assert remark in said
        assert remark in Path("p.toml").read_text()
    result = segaudit.audit("c.csv", protocol="p.toml")
    assert (result.protocol.id, result.protocol.variable_names, result.customers) == (
        "customer_id",
        ["recency", "basket"],
        360,
    )
    assert result.exploratory
    assert "exists already" in refused(segaudit.init, "c.csv", "p.toml")


@pytest.fixture
def sealed(here):
    pl.read_csv(example.DATA).with_columns(note=pl.lit("x")).write_csv("c.csv")
    written(example.PROTOCOL.read_text(), "p.toml")
    assert "received it beforehand" in cli("seal", "p.toml", "c.csv").stdout


def test_comments_line_ends_spelled_defaults_and_dialects_leave_a_seal_whole(sealed):
    written(
        "\ufeff# more\r\nresamples = 100\r\n" + Path("p.toml").read_text().replace("\n", "\r\n"),
        "p.toml",
    )
    pl.read_csv("c.csv").write_csv("c.csv", separator=";", decimal_comma=True)
    assert not segaudit.audit("c.csv", protocol="p.toml").exploratory
    assert not segaudit.audit(
        pl.read_csv(example.DATA).with_columns(note=pl.lit("x")), protocol="p.toml"
    ).exploratory


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("c.csv", "\n2,42,", "\n2,43,", 'column "recency", among data rows 1–20'),
        ("c.csv", "28.29,x", "28.29,y", 'column "note"'),
        ("c.csv", "\n1,22,12,28.29,x", "", "from 360 to 359"),
        ("c.csv", "note", "remark", 'added: "remark"'),
        (
            "p.toml",
            "proposed",
            "min_recovery = 0.6\nproposed",
            "min_recovery changed from 0.75 to 0.6",
        ),
        ("p.toml", '"log"', '"log1p"', 'recency.transform changed from "log" to "log1p"'),
        ("p.lock", '"min_recovery": 0.75', '"min_recovery": 0.6', "damaged, edited"),
    ],
)
def test_a_change_after_sealing_is_refused_and_named(sealed, file, old, new, said):
    written(Path(file).read_text().replace(old, new, 1), file)
    ran = cli("audit", "c.csv", "--protocol", "p.toml")
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert said in ran.stderr


def test_labels_that_are_equal_as_numbers_cannot_be_swapped_under_a_seal(here):
    written('labels = "s"\n', "p.toml")
    segaudit.seal("p.toml", {"x": [1, 9, 2, 8], "s": ["1.1", "1.1", "1.10", "1.10"]})
    swapped = {"x": [1, 9, 2, 8], "s": ["1.1", "1.10", "1.1", "1.10"]}
    assert "segment names changed" in refused(segaudit.audit, swapped, protocol="p.toml")


def test_sealing_again_keeps_tried_thresholds_visible(sealed):
    written("min_recovery = 0.6\n" + Path("p.toml").read_text(), "p.toml")
    segaudit.seal("p.toml", "c.csv")
    result = segaudit.audit("c.csv", protocol="p.toml", bundle="b.zip")
    assert [seal.min_recovery for seal in result.seals] == [0.75, 0.6]
    assert "changed from 0.75 to 0.6" in result.to_html()
    assert json.loads(Path("p.lock").read_text())["seals"][0]["data"]["rows"] == 360
    assert segaudit.verify("b.zip").recomputed


def test_options_beside_a_protocol_are_refused(sealed):
    ran = cli("audit", "c.csv", "--protocol", "p.toml", "--seed", "1", "--log", "basket")
    assert ran.exit_code == 2
    assert "seed" in ran.stderr
    assert "variables" in ran.stderr


@pytest.mark.parametrize(
    "changes", [{"resamples": 1000}, {"preset": "classic"}, {"proposed": 9}, {"labels": "s"}]
)
def test_replace_equals_declaring_it_from_the_start(changes):
    assert Protocol().replace(**changes) == Protocol(**changes)
    assert Protocol(permutations=3).replace(**changes) == Protocol(permutations=3, **changes)


def test_a_rival_is_spelled_like_any_recipe():
    protocol = segaudit.Protocol(labels="s", proposed=2, rivals=[{"variables": ["x", "y"]}])
    assert protocol.for_rivals()[0].variable_names == ["x", "y"]
    assert "names no variables" in refused(segaudit.Protocol, labels="s", rivals=[{"scale": "z"}])
