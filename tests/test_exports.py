"""Exports as people deliver them: each kind of fault, on inputs of our own."""

import datetime
import os
import signal
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import COMMAND, QUICK, checked, cli, refused, written

import segaudit
from segaudit import example

pytestmark = pytest.mark.usefixtures("here")
LUCK = np.random.default_rng(0)
SCORES = LUCK.integers(1, 6, (40, 3))


def lines(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def described(file, **settings):
    protocol = segaudit.audit(file, k=2, **QUICK, **settings).protocol
    return {variable.name: variable.description for variable in protocol.variables}


def workbook(rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(list(row))
    for address, value in cells.items():
        book.active[address] = value
    book.save("b.xlsx")
    return "b.xlsx"


def rfm(source, **settings):
    return segaudit.rfm(source, id="c", date="d", amount="a", **settings)


ANSWERS = [[f"R_{n}x", *row] for n, row in enumerate(SCORES.tolist())]


def test_question_texts_describe_the_variables():
    head = "ResponseId,Q1,Q2,Q3\nResponse ID,Rate us from 1 to 5,I like it,Why not?\n"
    head += ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(4)) + "\n"
    file = written(head + lines(ANSWERS))
    expected = {"Q1": "Rate us from 1 to 5", "Q2": "I like it", "Q3": "Why not?"}
    assert described(file) == described(file, variables=list(expected), id="ResponseId") == expected
    assert checked(file).values.tolist() == SCORES.tolist()


@pytest.mark.parametrize(
    ("head", "names"),
    [
        (
            "id,How good is it?,,Buy again?\n,Price,Taste,Response\n",
            ["Price", "Taste", "Buy again?"],
        ),
        ("id,Behaviour,,\n,r,f,m\n", ["r", "f", "m"]),
        ("Who,Behaviour,,Value\nid,r,f,m\n", ["r", "f", "m"]),
        ("id,Shop,,Web\n,spend,visits,spend\n", ["spend", "visits", "Web"]),
        (",Shop,Shop,Web\nid,spend,visits,spend\n", ["Shop - spend", "visits", "Web - spend"]),
        ("id,2023,2024,2025\n", ["2023", "2024", "2025"]),
        ("id,1,2,3\n", ["1", "2", "3"]),
    ],
)
@pytest.mark.parametrize("declared", [None, "id"])
def test_headers_of_several_rows_or_of_numbers(head, names, declared):
    file = written(head + lines(ANSWERS))
    assert list(described(file, id=declared)) == names
    assert checked(file, id=declared).values.tolist() == SCORES.tolist()


@pytest.mark.parametrize(
    "rows",
    [
        [[*row, "a long note" * (n == 0)] for n, row in enumerate(ANSWERS)],
        [["Anna", 1, 2, "vip"], *(["Bo" + "b" * n, *row[:2], ""] for n, row in enumerate(SCORES))],
        np.where(SCORES > 2, "Yes", "No"),
        [["Export 2026"], *ANSWERS],
    ],
)
def test_a_customer_never_becomes_the_header(rows):
    file = written(lines(rows))
    assert "--names" in refused(checked, file)
    assert len(checked(file, names=list("vwxyz")[: len(rows[-1])]).values) >= 40


def test_a_first_customer_with_words_is_no_second_header():
    file = written("id,a,b,c\n" + lines([["R_99x", "unknown", "refused", "none"], *ANSWERS]))
    assert "has text in 1 row (row 2)" in refused(checked, file, variables=["a", "b"])
    cured = checked(file, variables=["a", "b"], missing_codes="unknown,Refused", missing="drop")
    assert cured.dropped_rows == (2,)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["T", "F", "t"], [1, 0, 1]),
        (["R$ 1.234,50", "R$ 7,00", "-R$ 2,00"], [1234.5, 7, -2]),
        (["CHF 1'200.50", "CHF 3.–", "Fr. 4"], [1200.5, 3, 4]),
        (["12,50 kr", "1 300 kr.", "kr 5"], [12.5, 1300, 5]),
        (["5 zł", "6,5 PLN"], [5, 6.5]),
        (["3 days 12:00:00", "1 day, 0:00:00", "6:00:00", "22 days"], [3.5, 1, 0.25, 22]),
    ],
)
def test_spellings_of_numbers(cells, values):
    file = written("a;b\n" + "".join(f"{cell};1\n" for cell in cells))
    assert checked(file, variables="a").values[:, 0].tolist() == values


def test_quotation_marks_as_people_type_them():
    content = 'x^,a,note\n1,1,5" disk\n2, "2",  "one, two"\n3,3,"big" one\n4,4,"x\ny"\n5,5,z"\n'
    assert checked(written(content), variables="a").values[:, 0].tolist() == [1, 2, 3, 4, 5]


def test_other_code_pages():
    file = written("a,s\n1,Käufer\n2,Übrige\n3,Åse\n".encode("mac_roman"))
    customers = checked(file, variables="a", labels="s", encoding="Mac_Roman")
    assert set(customers.names) == {"Käufer", "Übrige", "Åse"}
    assert "--encoding" in refused(checked, file)
    assert "--encoding" in refused(checked, file, encoding="utf-8")
    assert "no encoding" in refused(checked, file, encoding="base64")


@pytest.mark.parametrize("separator", [".", "/", "-", " ", ""])
@pytest.mark.parametrize("year", ["%y", "%Y"])
@pytest.mark.parametrize("order", ["dmy", "mdy", "ymd"])
def test_the_date_order_holds_with_every_separator(order, year, separator):
    form = separator.join({"d": "%d", "m": "%m", "y": year}[part] for part in order)
    days = [datetime.date(2011, 1, 2), datetime.date(2011, 3, 4), datetime.date(2012, 5, 6)]
    file = written("c;d;a\n" + "".join(f"{n};{day:{form}};5\n" for n, day in enumerate(days)))
    assert rfm(file, date_order=order).table["recency"].to_list() == [491, 430, 1]


def test_pandas_durations_decimals_and_long_ids():
    frame = pd.DataFrame(
        {
            "id": pd.array([2**53 + 1, 2**53 + 2, 2**53 + 3, None], "Int64"),
            "since": pd.to_timedelta([36, 48, 6, 1], "h"),
            "spend": [Decimal("2.839"), Decimal("1.200"), Decimal(7), Decimal(1)],
        }
    )
    customers = checked(frame, id="id", missing="drop")
    assert customers.values.tolist() == [[1.5, 2.839], [2, 1.2], [0.25, 7]]
    assert customers.ids.cast(str).to_list() == [str(2**53 + n) for n in (1, 2, 3)]
    decimals = pl.DataFrame({"id": [10, 20, 30], "x": [1, 2, 4]}).cast(pl.Decimal(38, 9))
    table = segaudit.audit(
        pl.concat([decimals, decimals * 7, decimals * 11]), id="id", k=2, **QUICK
    )
    assert table.customer_table()["id"][:2].to_list() == ["10", "20"]


@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#NAME?", "#N/A"])
@pytest.mark.parametrize("role", [0, 1, 2])
def test_an_error_cell_is_missing_in_every_format_and_role(error, role):
    rows = [["id", "x", "s"], *([f"C{n}", n, "ab"[n % 2]] for n in range(12))]
    rows[4][role] = error
    for source in (written(lines(rows)), workbook(rows), pd.DataFrame(rows[1:], columns=rows[0])):
        customers = checked(source, variables="x", id="id", labels="s", missing="drop")
        assert (len(customers.values), customers.names) == (11, ("a", "b"))


def test_a_hidden_sheet_is_read_only_on_request():
    book = openpyxl.Workbook()
    for sheet, name in ((book.active, "new"), (book.create_sheet("old"), "x")):
        for row in [["id", name], *([n, n * n] for n in range(9))]:
            sheet.append(row)
    book["old"].sheet_state = "hidden"
    book.save("b.xlsx")
    assert 'no column "x"' in refused(checked, "b.xlsx", variables="x")
    assert len(checked("b.xlsx", variables="x", sheet="old").values) == 9


@pytest.mark.parametrize("address", ["XFD1048576", "D1048576", "XFD3", "A900000"])
def test_a_far_cell_costs_no_gigabytes(address):
    rows = [["id", *"abcdefgh"], *([f"C{n}", *LUCK.random(8).tolist()] for n in range(400))]
    code = (
        "import resource, segaudit, sys; from segaudit.api.inputs import load_table;"
        "print(load_table(sys.argv[1], segaudit.Protocol())[0].cells.height,"
        "resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    # Through a shell that forks, since a child inherits its parent's peak of memory.
    command = ["sh", "-c", '"$@"; true', "sh", sys.executable, "-c", code]
    said = subprocess.check_output([*command, workbook(rows, **{address: "x"})])
    count, kilobytes = map(int, said.split())
    assert (count, kilobytes < 500_000) == (400, True)


def test_a_customer_far_below_the_table_is_not_passed_over():
    rows = [["id", *"abcdefgh"], *([f"C{n}", *range(8)] for n in range(9))]
    assert "Ctrl+End" in refused(checked, workbook(rows, A900000="C10", B900000=5))


ODD_COLUMNS = {
    "offset": pa.array([1] * 40, pa.timestamp("us", "+05:30")),
    "far": pa.array([2**62] * 40, pa.timestamp("us", "Europe/Berlin")),
    "day": pa.array([2**31 - 1] * 40, pa.date32()),
    "long": pa.array([2**62] * 40, pa.duration("ms")),
    "wide": pa.array([Decimal(1)] * 40, pa.decimal256(50, 2)),
    "list": pa.array([[2**62]] * 40, pa.list_(pa.timestamp("us"))),
    "bytes": pa.array([b"\xff"] * 40),
    "period": pa.array(pd.period_range("2020-01", periods=40, freq="M").array),
}


@pytest.mark.parametrize("name", ODD_COLUMNS)
def test_a_column_that_is_not_used_never_fails_a_run(name):
    table = pa.table({"x": SCORES[:, 0], "y": SCORES[:, 1], name: ODD_COLUMNS[name]})
    pq.write_table(table, "t.parquet")
    for place, source in enumerate((table, "t.parquet")):
        segaudit.init(source, f"{place}.toml", k=2, **QUICK)
        segaudit.seal(f"{place}.toml", source)
        result = segaudit.audit(source, protocol=f"{place}.toml")
        assert result.protocol.variable_names == ["x", "y"]


@pytest.mark.parametrize("code", [99, -9, 9, 999, -1, 98, -99, 77])
def test_a_code_far_outside_a_scale_is_refused_until_it_is_settled(code):
    values = SCORES.copy()
    values[:4, 1] = code
    assert f"--missing-codes={code} " in refused(checked, values)
    assert len(checked(values, missing_codes="none").values) == 40
    assert checked(values, missing_codes=code, missing="drop").dropped_rows == (1, 2, 3, 4)


def test_counts_and_two_sided_scales_hold_no_codes():
    counts = [*[1] * 90, *[2] * 30, 3, 3, 3, 4, 5, 9]
    for column in (counts, [*counts, 14, 99], np.arange(50) % 7 - 3, [-1, 1] * 9, [0, 50, 99] * 9):
        assert len(checked({"x": column}).values) == len(column)


def test_one_currency_must_be_chosen():
    log = {"c": [1, 2, 3], "d": ["2025-01-05"] * 3, "a": [9, 180, 11]}
    for more in (
        {"Währung": ["eur", "MXN", "EUR"]},
        {"unit": ["EUR", "MXN", "EUR"]},
        {"a": ["9 €", "MXN 180", "EUR 11"]},
    ):
        assert "EUR, MXN" in refused(rfm, log | more)
        made = rfm(log | more, currency="eur")
        assert (made.table["id"].to_list(), made.total.rows, made.total.amount) == (
            ["1", "3"],
            3,
            20,
        )
        assert "one of: EUR, MXN" in refused(rfm, log | more, currency="USD")
    assert rfm(log | {"currency": ["EUR", "", "EUR"]}).table.height == 3
    assert rfm(log | {"currency": ["EUR", "USD", "EUR"]}, currency="converted").table.height == 3


@pytest.mark.parametrize(
    "keys",
    [
        ["5.12345E+12", "5.12346E+12", "7"],
        ["5,1e12", "5,2e12", "5,3e12"],
        ["1.23E+08", "1.24E+08", "1.25E+08"],
        ["5123450000000", "5123460000000", "5123470000000"],
        ["4000000000000030", "4000000000000050", "4000000000000020"],
        [4e15 + 30, 4e15 + 50, 4e15 + 20],
        [1.2345678901234567e18, 1.3345678901234567e18, 7.0],
    ],
)
def test_rounded_keys_are_refused_in_every_spelling_and_role(keys):
    log = {"c": [1, 2, 3], "d": ["2025-01-05"] * 3, "a": [9, 180, 11], "key": keys}
    assert "were rounded" in refused(rfm, log, order="key")
    assert "were rounded" in refused(rfm, log | {"c": keys})
    assert "were rounded" in refused(checked, log, id="key", variables="a")


def test_long_keys_that_are_whole_are_kept():
    for keys in (["4000000000000031", "4000000000000050", "1"], ["99999", "1e+05", "100001"]):
        made = rfm({"c": keys, "d": ["2025-01-05"] * 3, "a": [9, 180, 11]})
        assert set(made.table["id"]) == set(keys)


def test_a_setting_given_twice_is_refused():
    for words in (
        ["audit", "--labels", "A", "--labels=B"],
        ["rfm", "-o", "a", "--output", "b", "--id=a", "--date=b"],
    ):
        ran = cli(*words, example.DATA)
        assert (ran.exit_code, "more than once" in ran.stderr) == (2, True)


def test_audit_init_and_the_page_choose_the_same_variables():
    from segaudit.reading.source import NamedFile
    from segaudit.web.desk import Desk

    n = np.arange(60)
    real = {
        "Loyalty index": LUCK.integers(0, 100, 60),
        "Account balance": LUCK.integers(1000, 90_000, 60),
        "Phone calls": n % 7,
        "Number of orders": n % 9,
        "member": n % 2,
    }
    others = {
        "Customer No": n * 7,
        "PLZ": LUCK.choice([10117, 80331], 60),
        "area": LUCK.choice(["01067", "80331"], 60),
        "Mobile": LUCK.integers(10**9, 10**10, 60),
        "AccountNumber": LUCK.integers(10**5, 10**7, 60),
        "joined": 20240101 + n % 28,
        "channels": LUCK.choice(["1,2", "1", "2,3", "1,4"], 60),
        "Duration (in seconds)": LUCK.integers(60, 900, 60),
        "Progress": LUCK.choice([50, 100], 60),
        "code text": [*["12"] * 59, "12b"],
        "income": [None, *range(100, 159)],
        "big": [*[1.5] * 59, np.inf],
    }
    pl.DataFrame(real | others, strict=False).write_csv("c.csv")
    result = segaudit.audit("c.csv", k=2, **QUICK)
    segaudit.init("c.csv", "p.toml")
    Path("desk").mkdir()
    (desk := Desk(Path("desk"))).open(NamedFile(Path("c.csv"), "c.csv"))
    assert result.protocol.variable_names == list(real)
    assert segaudit.load_protocol("p.toml").variable_names == list(real)
    assert [variable["name"] for variable in desk.form["variables"]] == list(real)
    top = " ".join(repr(result).split("\n\n")[1].split())
    assert all(f'"{name}"' in top for name in real | others)
    assert "member" in described("c.csv", labels=n % 2)
    assert "income" in described("c.csv", missing="drop")
    without = cli("audit", "c.csv", "--exclude", "member", "--exclude", "phone calls", "--k", "2")
    assert 'excluded by you): "Phone calls", "member"' in " ".join(without.stdout.split())
    assert 'no column "membr"' in refused(checked, "c.csv", exclude="membr")
    assert "several answers" in refused(checked, "c.csv", variables="channels")


def test_ids_join_back_and_formulas_stay_text():
    ids = ["+49170", "+49 171-22", "-7", "'t Hooft", "007", "=1+1", "@x", "+1+1"]
    log = {"c": ids * 2, "d": [f"2025-01-{day}" for day in range(10, 26)], "a": range(1, 17)}
    rfm(log, output="c.csv")
    segaudit.audit("c.csv", id="id", k=2, customers="out.csv", **QUICK)
    expected = {*ids[:5], "'=1+1", "'@x", "'+1+1"}
    assert set(pl.read_csv("c.csv")["id"]) == set(pl.read_csv("out.csv")["id"]) == expected


@pytest.mark.parametrize("feed", ["< c.csv {}", "cat c.csv | {}"])
def test_what_came_through_standard_input_is_not_overwritten(feed):
    written(example.DATA.read_bytes(), "c.csv")
    command = feed.format(" ".join([*COMMAND, "audit - --k 2 --customers c.csv"]))
    ran = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert "is an input" in ran.stderr
    assert Path("c.csv").read_bytes() == example.DATA.read_bytes()


def test_a_read_only_output_is_not_replaced():
    Path(written("old", "r.html")).chmod(0o444)
    assert "read-only" in refused(segaudit.demo, report="r.html")
    assert Path("r.html").read_text() == "old"


def test_a_hang_up_leaves_no_draft():
    code = "import os, time; os.fsync = lambda _: time.sleep(60)\n"
    code += "from segaudit.cli.main import run; run()"
    process = subprocess.Popen([sys.executable, "-c", code, "demo", "--report", "r.html"])
    while not os.listdir() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGHUP)
    assert (process.wait(30), os.listdir()) == (129, [])


@pytest.mark.parametrize(("ending", "content"), [("nbi", b""), ("nbc", b""), ("nbc", b"\x80\x05x")])
def test_a_damaged_compile_cache_mends_itself(ending, content):
    code = "from segaudit.numerics import streams; streams.uniforms(1, 2)\n"
    code += "print(len(streams._fill_uniform.stats.cache_hits))"

    def hits():
        environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
        return int(subprocess.check_output([sys.executable, "-c", code], env=environment))

    hits()
    for file in Path("cache").rglob(f"*.{ending}"):
        file.write_bytes(content)
    assert (hits(), hits()) == (0, 1)
