import datetime
import random
from collections import defaultdict

import pandas as pd
import polars as pl
import pytest
from support import QUICK, cli, refused, written

import segaudit

pytestmark = pytest.mark.usefixtures("here")
DAYS = [datetime.date(2024, 1, 2), datetime.date(2024, 3, 25), datetime.date(2024, 12, 5)]


def rfm(rows, **settings):
    content = "c;d;a;o\n" + "".join(";".join(map(str, [*row, ""][:4])) + "\n" for row in rows)
    return segaudit.rfm(written(content), id="c", date="d", amount="a", **settings)


def naive_rfm(lines, as_of):
    """Each return, latest first, undoes the latest purchase day of the same amount before it."""
    table = []
    for customer in sorted({line[0] for line in lines}):
        bought, returned = defaultdict(int), defaultdict(int)
        for _, day, amount in (line for line in lines if line[0] == customer and line[2]):
            (bought if amount > 0 else returned)[day] += abs(amount)
        net = sum(bought.values()) - sum(returned.values())
        for day in sorted(returned, reverse=True):
            if same := [d for d, amount in bought.items() if d <= day and amount == returned[day]]:
                del bought[max(same)]
        if net > 0:
            table.append(
                (str(customer), (as_of - max(bought)).days + 1, len(bought), net, net / len(bought))
            )
    return table


@pytest.mark.parametrize("seed", range(25))
def test_rfm_equals_a_naive_implementation_and_its_ledger_adds_up(seed):
    luck = random.Random(seed)
    lines = [
        (
            luck.choice(["", *range(1, 9)]),
            DAYS[0] + datetime.timedelta(luck.randrange(14)),
            luck.choice([10, 10, 20, 35, 0, -10, -20]),
        )
        for _ in range(70)
    ]
    since, as_of = datetime.date(2024, 1, 3), datetime.date(2024, 1, 13)
    made = rfm(lines, since=since, as_of="13.01.2024")
    assert made.table.rows() == naive_rfm(
        [line for line in lines if line[0] and since <= line[1] <= as_of], as_of
    )
    assert sum(entry.rows for entry in made.ledger) == made.total.rows == 70
    assert (
        sum(entry.amount for entry in made.ledger)
        == made.total.amount
        == sum(line[2] for line in lines)
    )


@pytest.mark.parametrize(
    "spell",
    [
        *(
            f"{{:{form}}}".format
            for form in (
                "%Y-%m-%d",
                "%Y-%m-%dT08:15:00Z",
                "%d.%m.%Y",
                "%d.%m.%y 17:05",
                "%Y%m%d",
                "%d/%m/%Y",
                "%m/%d/%Y 1:05 PM",
                "%Y/%m/%d",
                "%d-%b-%y",
                "%B %d, %Y",
                "%d%b%Y:00:00:00",
                " %Y-%m-%d ",
            )
        ),
        lambda day: f"{day.month}/{day.day}/{day.year} 10:11",
        lambda day: f"{(day - datetime.date(1899, 12, 30)).days},75",
    ],
)
def test_every_date_spelling_gives_the_same_days(spell):
    assert rfm([(n, spell(day), 5) for n, day in enumerate(DAYS)]).table["recency"].to_list() == [
        339,
        256,
        1,
    ]


def test_dates_in_workbooks_and_tables():
    log = pd.DataFrame(
        {"c": [1, 2, 3], "d": pd.to_datetime(DAYS) + pd.Timedelta(hours=23), "q": 2, "p": 1.5}
    )
    log.to_excel("log.xlsx", index=False)
    for source in ("log.xlsx", log, pl.from_pandas(log)):
        table = segaudit.rfm(source, id="c", date="d", quantity="q", price="p").table
        assert table.rows() == [("1", 339, 1, 3, 3), ("2", 256, 1, 3, 3), ("3", 1, 1, 3, 3)]


def test_ambiguous_or_mixed_dates_are_refused():
    rows = [(1, "01/02/2024", 5), (2, "03/02/2024", 5)]
    assert "--date-order" in refused(rfm, rows)
    assert rfm(rows, date_order="dmy").table["recency"].to_list() == [3, 1]
    assert rfm(rows, date_order="mdy").table["recency"].to_list() == [61, 1]
    assert '(row 4): "2024-02-05"' in refused(rfm, [*rows, (3, "2024-02-05", 5)])
    assert '"31.02.2024"' in refused(rfm, [(1, "01.02.2024", 5), (1, "31.02.2024", 5)])


def test_two_digit_years_placeholders_and_slips_of_the_pen():
    for form in ("%y/%m/%d", "%d/%m/%y", "%A, %d. %B %Y", "%d.%m.%Y, 10:15 Uhr"):
        assert rfm([(n, f"{day:{form}}", 5) for n, day in enumerate(DAYS)]).table[
            "recency"
        ].to_list() == [339, 256, 1]
    assert "--date-order" in refused(rfm, [(1, "24/03/13", 5), (2, "24/03/14", 5)])
    for placeholder in ("01.01.1900", "31.12.9999"):
        assert "--missing drop" in refused(rfm, [(1, "01.10.2024", 5), (2, placeholder, 5)])
    assert "--as-of" in refused(rfm, [(1, "01.10.2024", 5), (2, "01.10.2142", 5)])
    log = {"c": [1, 1], "d": DAYS[:2], "q": [2, -1], "p": [10, -10]}
    assert "both negative" in refused(segaudit.rfm, log, id="c", date="d", quantity="q", price="p")


def test_ids_keep_their_spelling_and_doubtful_ones_are_refused():
    assert rfm(
        [("00017", DAYS[0], 5), ("13069.0", DAYS[0], 5), ("13069", DAYS[1], 5)]
    ).table.select("id", "frequency").rows() == [("00017", 1), ("13069", 2)]
    twins = [("017", DAYS[0], 5), ("17", DAYS[1], 5)]
    assert "--ids loose" in refused(rfm, twins)
    assert [rfm(twins, ids=how).table.height for how in ("exact", "loose")] == [2, 1]
    assert "were rounded" in refused(rfm, [("1,23457E+11", DAYS[0], 5)])


def test_orders_and_missing_cells():
    rows = [
        (1, DAYS[0], 5, "A"),
        (1, DAYS[0], 7, "B"),
        (1, DAYS[0], 1, "B"),
        (1, DAYS[1], 9, "C"),
        (1, DAYS[2], -9, "R"),
        (2, "", 4, "D"),
    ]
    assert "--missing drop" in refused(rfm, rows, order="o")
    made = rfm(rows, order="o", missing="drop")
    assert made.table.rows() == [("1", 339, 2, 13, 6.5)]
    assert [(e.rows, e.amount) for e in made.ledger if e.what == "missing"] == [(1, 4)]


def test_the_cdnow_log_gives_the_published_customers(data):
    ran = cli(
        "rfm",
        data / "CDNOW_sample.txt",
        "--names",
        "id,sample,date,cds,dollars",
        "--id",
        "id",
        "--date",
        "date",
        "--amount",
        "dollars",
        "-o",
        "c.csv",
    )
    assert "2,349 customers" in ran.stdout
    assert "amount 244,091.94" in ran.stdout
    ours, theirs = pl.read_csv("c.csv"), pl.read_csv(data / "cdnow_sample_rfm.csv")
    assert ours.columns == theirs.columns
    assert ours.to_numpy() == pytest.approx(theirs.sort("id").to_numpy(), abs=1e-3)


@pytest.mark.parametrize("order", [None, "InvoiceNo"])
def test_a_cancelled_order_adds_nothing(data, order):
    made = segaudit.rfm(
        data / "online_retail_2011-12-09.csv",
        id="CustomerID",
        date="InvoiceDate",
        quantity="Quantity",
        price="UnitPrice",
        order=order,
    )
    assert "16446" not in made.table["id"]
    assert "13069" in made.table["id"]
    assert sum(entry.amount for entry in made.ledger) == pytest.approx(made.total.amount)
    assert segaudit.audit(made, log="monetary", k=2, **QUICK).customers == made.table.height
