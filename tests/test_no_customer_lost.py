"""Clean files whose cells look like notes and totals; and files with real ones."""

import csv
import io
import os
import random
import re
import statistics

import pandas as pd
import polars as pl
import pytest
from support import QUICK, checked, refused, written

import segaudit

pytestmark = pytest.mark.usefixtures("here")
# SEGAUDIT_FILES=5000 tries more.
FILES = int(os.environ.get("SEGAUDIT_FILES", 200))
WORDS = [
    *("Max", "Min", "Mean", "Total Energies", "Colgate Total", "Average", "Sum 41", "Count"),
    *("Note: vip", "* new", "#1 fan", "(none given)", "Source", "Anna Gesamt", "Median", "Soap"),
]
ID_FORMS = ["{}", "{:05}", "#A{}", "*{}", "({})", "Total {}", "SUM-{}", "ID: {}", "Max{}", "C {} x"]


def text_of(rows, luck):
    text = io.StringIO()
    csv.writer(text, delimiter=luck.choice(",;\t|")).writerows(rows)
    return text.getvalue()


def measure(luck):
    return luck.choice(
        [
            lambda: luck.randint(1, 5),
            lambda: luck.randint(0, 1),
            lambda: luck.randint(1, 365),
            lambda: round(luck.lognormvariate(4, 1.5), 2),
            lambda: luck.choice([9.99, 19.98, 29.97]),
        ]
    )


def extra_column(luck, count):
    empty = luck.choice([0, 0.5, 0.95])
    words = luck.sample([*WORDS, "Total", "Summe"], luck.randint(1, 6))
    return ["" if luck.random() < empty else luck.choice(words) for _ in range(count)]


def shuffled(columns, luck):
    names = luck.sample(list(columns), len(columns))
    return text_of([names, *zip(*map(columns.get, names), strict=True)], luck)


@pytest.mark.timeout(1800)
def test_no_clean_file_loses_a_row_or_is_refused():
    for seed in range(FILES):
        luck = random.Random(seed)
        count, columns = luck.randint(12, 90), {}
        for name in "abcd"[: luck.randint(1, 4)]:
            draw = measure(luck)
            columns[name] = [draw() for _ in range(count)]
            columns[name][2:4] = 0, 1  # never constant
        variables = list(columns)
        kind = luck.choice(["codes", "codes", "names", "none"])
        # One customer dwarfs the others. With no id and "Total" in a cell, that would be doubtful.
        if kind != "none" and luck.random() < 0.3:
            place = luck.choice([0, -1])
            for name in variables:
                columns[name][place] = 1234 * max(columns[name])
        if kind == "codes":
            columns["id"] = list(map(luck.choice(ID_FORMS).format, range(1, count + 1)))
        elif kind == "names":
            columns["id"] = [
                chr(65 + n % 26) + "ab"[: n // 26] + "x" * (n // 78) for n in range(count)
            ]
            for place, word in zip([0, -1, 5], luck.sample(WORDS, 3), strict=True):
                columns["id"][place] = word
        for name in ("name", "note")[: luck.randint(0, 2)]:
            columns[name] = extra_column(luck, count)
        declared = "id" if "id" in columns and luck.random() < 0.7 else None
        file = written(shuffled(columns, luck))
        try:
            assert len(checked(file, variables=variables, id=declared).values) == count, seed
        except segaudit.Refusal as refusal:
            pytest.fail(f"seed {seed}: {refusal}")


@pytest.mark.timeout(1800)
def test_no_clean_log_loses_a_row_or_is_refused():
    for seed in range(FILES):
        luck = random.Random(seed)
        count, draw = luck.randint(8, 90), measure(luck)
        ids = [*map(luck.choice(ID_FORMS).format, range(1, 9))]
        ids += luck.sample([*WORDS, "Total", "", ""], luck.randint(0, 3))
        day = luck.choice(["2025-01-{}", "{}.01.2025", "202501{}", "{} Jan 2025"])
        columns = {
            "customer": [ids[0], *(luck.choice(ids) for _ in range(count - 1))],
            "date": [day.format(luck.randint(13, 28)) for _ in range(count)],
            "amount": [7, *(draw() for _ in range(count - 1))],
        }
        if luck.random() < 0.5:
            columns["order"] = list(map(luck.choice(ID_FORMS).format, range(count)))
        for name in ("item", "coupon")[: luck.randint(0, 2)]:
            columns[name] = extra_column(luck, count)
        file = written(shuffled(columns, luck))
        try:
            made = segaudit.rfm(file, id="customer", date="date", amount="amount")
        except segaudit.Refusal as refusal:
            pytest.fail(f"seed {seed}: {refusal}")
        purchases = sum(e.rows for e in made.ledger if e.what in ("kept", "no-id", "net-zero"))
        assert (purchases, made.total.rows) == (count, count), seed
        assert made.total.amount == pytest.approx(sum(columns["amount"])), seed


SUMMARIES = {
    **dict.fromkeys(["Total", "Summe", "Grand Total", "Gesamtergebnis", ""], sum),
    **dict.fromkeys(["Mean", "Mittelwert"], lambda cells: round(statistics.mean(cells), 2)),
    "Std": lambda cells: round(statistics.stdev(cells), 2),
}


@pytest.mark.timeout(1800)
def test_real_totals_and_notes_give_the_clean_result_or_a_cure_that_works():
    refusals = 0
    for seed in range(FILES):
        luck = random.Random(seed)
        form, draws = luck.choice(["{}", "K{}", "#{}", None]), [measure(luck) for _ in "ab"]
        draws.append(lambda luck=luck: round(luck.uniform(5, 500), 2))

        def summary(label, block, how=sum, off=1):
            return [label, *(round(off * how(c), 2) for c in list(zip(*block, strict=True))[1:])]

        clean, rows = [], []
        subtotal = luck.choice([None, None, "{} Total", "{} Ergebnis", "Zwischensumme", ""])
        for region in ("North", "South", "East", "West")[: luck.randint(2, 4)]:
            numbers = range(len(clean) + 1, len(clean) + luck.randint(7, 15))
            block = [
                [form.format(n) if form else region + chr(96 + n % 26), *(d() for d in draws)]
                for n in numbers
            ]
            clean += block
            rows += block + ([] if subtotal is None else [summary(subtotal.format(region), block)])
        rows += [[]] * luck.randint(0, 1)
        for label in luck.sample(list(SUMMARIES), luck.randint(0, 2)):
            stale = SUMMARIES[label] is sum and luck.random() < 0.2
            rows.append(summary(label, clean, SUMMARIES[label], 1.07 if stale else 1))
        rows += luck.choice([[], [["Source: CRM"]], [[], ["Exported on 2 March", "", "", ""]]])
        title = luck.choice([[], [["Customers 2026"], []], [["Report", "March"]]])
        file = written(text_of([*title, ["id", "a", "b", "c"], *rows], luck))
        settings = {"variables": ["c"], "id": luck.choice(["id", None])}
        try:
            customers = checked(file, **settings)
        except segaudit.Refusal as refusal:
            refusals += 1
            cure = re.search(r"--skip-rows ([\d,-]+)", str(refusal))
            assert cure, (seed, str(refusal))
            customers = checked(file, skip_rows=cure[1], **settings)
        assert customers.values[:, 0].tolist() == [row[3] for row in clean], seed
    assert refusals < 0.25 * FILES


def test_no_row_of_a_table_in_memory_or_a_typed_file_is_a_stray():
    frame = pd.DataFrame({"id": [*"abcdefg", "Total"], "x": [1, 2, 3, 4, 5, 6, 7, 28]})
    frame.to_parquet("t.parquet")
    for source in (frame, pl.from_pandas(frame), "t.parquet"):
        assert len(checked(source, id="id").values) == 8


def test_the_ledger_starts_from_the_files_own_rows():
    lines = "".join(f"C{n % 4},2025-01-{n + 10},{n}.25\n" for n in range(1, 9))
    content = f"Orders\n\nc,d,a\n{lines}\nTotal,,38\nC9,2025-01-20,900\nSource: shop,,\n"
    made = segaudit.rfm(written(content), id="c", date="d", amount="a", skip_rows=14)
    assert {entry.what: entry.rows for entry in made.ledger if entry.rows} == {
        "kept": 8,
        "empty-rows": 1,
        "totals": 1,
        "skipped": 1,
        "footnotes": 1,
    }
    assert (made.total.rows, made.total.amount) == (12, 38)
    assert "Rows in the input: 15. Header and titles: 3" in repr(made)


def test_skipped_rows_go_by_the_files_numbers():
    file = written("Title\nx,y\n" + "".join(f"{n},{n % 3}\n" for n in range(3, 13)))
    for spelling in ("4,6-8", [4, "6-8"], [8, 7, 6, 4, 4]):
        assert checked(file, variables="x", skip_rows=spelling).rows.tolist() == [
            3,
            5,
            9,
            10,
            11,
            12,
        ]
    assert "ends with row 12" in refused(checked, file, skip_rows=13)
    assert "362,365-370" in refused(checked, file, skip_rows="8-6")


def test_customers_above_the_header_are_no_titles():
    content = "".join(f"C{n},{n},{n * n}\n" for n in range(20)).replace("C7,", "id,a,b\nC7,")
    assert "--skip-rows 1-7" in refused(checked, written(content), variables=["a", "b"])


def test_dropped_customers_stand_beside_the_verdict_with_their_value():
    table = {"x": [None, None, *range(18)], "revenue": [300, 310, *[21.5] * 17, 24.5]}
    result = segaudit.audit(
        table, variables="x", value="revenue", missing="drop", k=2, proposed=2, **QUICK
    )
    said = '2 customers were dropped for missing values: 10% of the rows and 61% of "revenue".'
    assert said in " ".join(repr(result).split("\n\n")[1].split())
    assert "61% of" in result.to_html().split("</section>")[0]
