"""The inputs in ../shared/faults/, each with its right value."""

import json

import polars as pl
import pytest
from support import cli

pytestmark = pytest.mark.usefixtures("here")
V, R = "--id id --var recency --var spend", "--var recency --var frequency"
T = "--id customer --date date --amount amount -o out.csv"


@pytest.fixture
def run(data):
    return lambda command, file, options: cli(
        command, data.parent / "faults" / file, *options.split()
    )


@pytest.mark.parametrize(
    ("file", "options", "customers", "variables"),
    [
        ("hash_ids.csv", V, 90, "recency spend"),
        ("respondent_max.csv", "--id id", 40, "a b c d e"),
        ("big_first_customer.csv", V, 90, "recency spend"),
        ("no_header.csv", "--names id,recency,spend,note", 90, "recency spend"),
        ("merged_header.xlsx", "--id id", 90, "recency frequency spend"),
        ("qualtrics.csv", "--var Q1 --var Q2 --var Q3", 40, "Q1 Q2 Q3"),
        ("surveymonkey.csv", "--id RespondentID", 60, None),
        ("multiselect.csv", "", 60, "a b"),
        ("postcode.csv", "--proposed 2", None, "a b c"),
        ("code_99.csv", "--missing-codes 99 --missing drop", None, "a b c d e f"),
        ("far_cell.xlsx", "", 90, "recency spend"),
        ("period_column.parquet", R, 360, "recency frequency"),
        ("far_date.parquet", R, 360, "recency frequency"),
    ],
)
def test_customers_and_variables(run, file, options, customers, variables):
    result = json.loads(run("audit", file, f"{options} --json").stdout)
    names = " ".join(variable["name"] for variable in result["protocol"]["variables"])
    assert (result["customers"], names) == (customers or result["customers"], variables or names)


@pytest.mark.parametrize(
    ("command", "file", "options", "code", "said"),
    [
        ("rfm", "hash_orders.csv", T, 0, "input: 300 rows, amount 25,694.58"),
        ("rfm", "product_named_total.csv", T, 0, "table: 300 rows, amount 2,997.00"),
        ("audit", "no_header.csv", "", 2, "--names"),
        ("audit", "qualtrics.csv", "--var Q1 --var Q2 --json", 0, "I like new brands"),
        ("audit", "code_99.csv", "--proposed 2", 2, "--missing-codes=99"),
        ("rfm", "currencies.csv", T, 2, "--currency"),
        ("rfm", "currencies.csv", f"{T} --currency EUR", 0, "table: 1 row, amount 9.00"),
        ("rfm", "rounded_orders.csv", f"{T} --order order", 2, "were rounded"),
        ("rfm", "sixteen_digit_ids.xlsx", T, 2, "were rounded"),
        ("audit", "hidden_sheet.xlsx", f"{R} --var basket", 2, '"basket EUR"'),
        ("audit", "error_label.csv", f"{R} --labels seg", 2, '"seg" is empty or missing'),
        ("audit", "mac_roman.csv", f"{R} --labels seg --encoding mac_roman", 0, "Käufer"),
    ],
)
def test_what_is_said(run, command, file, options, code, said):
    ran = run(command, file, options)
    assert (ran.exit_code, said in ran.output) == (code, True), ran.output


@pytest.mark.parametrize("order", ["", "--date-order ymd"])
def test_dotted_dates(run, order):
    run("rfm", "dotted_ymd.csv", f"{T} {order}")
    assert pl.read_csv("out.csv")["recency"].mean() == pytest.approx(88.85, abs=0.005)


def test_ids_in_outputs(run, data):
    run("rfm", "plus_ids.csv", T)
    cli("audit", "out.csv", "--id", "id", "--proposed", 2, "--customers", "c.csv")
    log = pl.read_csv(data.parent / "faults/plus_ids.csv", infer_schema=False)
    assert set(pl.read_csv("c.csv", infer_schema=False)["id"]) == set(log["customer"])
    run("audit", "decimal_ids.parquet", f"{R} --id customer_id --proposed 3 --customers d.csv")
    assert pl.read_csv("d.csv", infer_schema=False)["id"][0] == "1"
