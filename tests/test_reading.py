import csv
import gzip
import io
import random
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlwt
from support import QUICK, RFM_OPTIONS, checked, cli, delivered, refused, written

import segaudit
from segaudit import example, limits
from segaudit.reading.keys import tidy

pytestmark = pytest.mark.usefixtures("here")
ROWS = [(number, 10.5 * number, 100 - 7 * number) for number in range(1, 12)]
BODY = "".join(f"{i},{a},{b}\n" for i, a, b in ROWS)
CLEAN = "id,a,b\n" + BODY
EXPECTED = [[a, b] for _, a, b in ROWS]


def read(content, **settings):
    return checked(written(content), **{"variables": ["a", "b"], "id": "id"} | settings)


def column(*cells, other="1", **settings):
    return (
        read(
            "a;b\n" + "".join(f"{cell};{other}\n" for cell in cells),
            **{"variables": ["a"], "id": None} | settings,
        )
        .values[:, 0]
        .tolist()
    )


def notes(customers):
    return {note.code: note.values for note in customers.reading}


@pytest.mark.parametrize("seed", range(200))
def test_a_random_table_in_a_random_dialect_reads_back(seed):
    luck = random.Random(seed)
    separator, (mark, group) = (
        luck.choice(",;\t|"),
        luck.choice(
            [(".", ""), (",", ""), (".", ","), (",", "."), (",", " "), (".", "'"), (",", "\u00a0")]
        ),
    )
    unit, names = (
        luck.choice(["{}", "{}", "{} €", "${}", "{}%", " {} "]),
        ["Größe", "Umsatz (netto)", "x"][: luck.randint(1, 3)],
    )
    values = [
        [round(luck.uniform(-1, 1) * 10 ** luck.randint(0, 7), 2) for _ in names]
        for _ in range(luck.randint(8, 40))
    ]
    ids = [luck.choice(["{:05}", "K-{}", "{}"]).format(number) for number in range(len(values))]

    def spelled(value):
        return unit.format(f"{value:,.2f}".translate({ord(","): group, ord("."): mark}))

    rows = [
        [own, *map(spelled, row), luck.choice(["", "Müller, A.", 'a "b"', "x\ny", "a;b"])]
        for own, row in zip(ids, values, strict=True)
    ]
    if luck.random() < 0.3:
        rows.append(
            [
                luck.choice(["Total", "Summe", ""]),
                *(spelled(sum(c)) for c in zip(*values, strict=True)),
                "",
            ]
        )
    for _ in range(luck.randint(0, 2)):
        rows.insert(luck.randrange(len(rows)), luck.choice([[], [""] * len(rows[0])]))
    header = [luck.choice([str, str.lower, " {} ".format])(name) for name in ["Id", *names, "Note"]]
    rows = [
        *luck.choice([[], [["Export 2026"], []]]),
        header,
        *rows,
        *luck.choice([[], [[], ["Source: CRM, March"]]]),
    ]
    before, after = [""] * luck.randint(0, 1), [""] * luck.randint(0, 2)
    text = io.StringIO()
    quoting = luck.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(
        text, delimiter=separator, quoting=quoting, lineterminator=luck.choice(["\n", "\r\n"])
    ).writerows(row and before + row + after for row in rows)
    content = (luck.choice(["", f"sep={separator}\n"]) + text.getvalue()).encode(
        luck.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])
    )
    customers = read(luck.choice([bytes, gzip.compress])(content), variables=names)
    assert customers.values.tolist() == values
    assert tidy(customers.ids).to_list() == ids


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (CLEAN + "Total,693.0,638\n", "read-totals"),
        (CLEAN + ",693,638\n", "read-totals"),
        (CLEAN + "66,693,638\n", "read-totals"),
        (CLEAN + "Summe,693,638\nMittelwert,63,58\n", "read-totals"),
        ("id,a,b\nTotal,693,638\n" + BODY, "read-totals"),
        (CLEAN.replace("\n5,", "\nNorth Total,105,330\n5,"), "read-totals"),
        (CLEAN + "Exported on 2 March\n", "read-footnotes"),
        (CLEAN + "\nRows: 11,,\n* net of returns,,\n", "read-footnotes"),
        (CLEAN.replace("\n5,", "\nid,a,b\n5,"), "read-headers"),
        (CLEAN.replace("\n5,", "\n , ,\n5,"), "read-empty-rows"),
        ("id,a,b\n,EUR,[days]\n" + BODY, "read-header-rows"),
        ("id,a,b\n,2024,2025\n" + BODY, "read-header-rows"),
        (CLEAN + "Median,63,58\n", "read-totals"),
        ("Report,2026\nBy,sales,north\n\n" + CLEAN, "read-titles"),
        (CLEAN.replace("\n", ",,\n").replace("93,,", "93,,check"), "read-unnamed"),
        (CLEAN.replace(",", "   "), "read-text"),
        (CLEAN.replace("\n", "\r"), "read-text"),
    ],
)
def test_what_is_no_customer_is_set_aside_and_noted(content, note):
    customers = read(content)
    assert customers.values.tolist() == EXPECTED
    assert note in notes(customers)


def named_customers(subtotal=None):
    """Twenty customers with text ids in two blocks, each followed by `subtotal` if there is one."""
    rows = [(f"K{i}", 10.5 * i + i * i, 200 - 7 * i) for i in range(1, 21)]
    lines = ["id,a,b"]
    for name, block in (("A", rows[:8]), ("B", rows[8:])):
        lines += [",".join(map(str, row)) for row in block]
        if subtotal is not None:
            lines.append(
                f"{subtotal.format(name)},{sum(r[1] for r in block)},{sum(r[2] for r in block)}"
            )
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("subtotal", [None, "{} Ergebnis", "Zwischensumme", "", "Segment {}"])
@pytest.mark.parametrize(
    "foot",
    [
        "",
        "Gesamtergebnis,5075,2530\n",
        "Anzahl,20,20\nMittelwert,253.8,126.5\nMin,11.5,60\nMax,610,193\n",
        "Summe,,\n",
    ],
)
def test_subtotals_and_statistics_under_text_ids(subtotal, foot):
    assert len(read(named_customers(subtotal) + foot, id=None).values) == 20


@pytest.mark.parametrize("row", [0, 20, 39])
def test_infinity_is_nobodys_sum(row):
    cells = ["inf" if place == row else place + 0.5 for place in range(40)]
    assert "infinite" in refused(
        read, "a\n" + "".join(f"{cell}\n" for cell in cells), variables=["a"], id=None
    )


def test_block_means_are_set_aside_but_a_category_called_average_stays():
    content = named_customers().replace("\nK9,", "\nA Mittelwert,72.75,168.5\nK9,")
    assert len(read(content).values) == 20
    assert len(read("s,a,b\n" + "Average,1,1\nGood,2,5\nAverage,1,1\n" * 9, id=None).values) == 27


def test_doubtful_rows_at_the_foot_are_refused_and_a_customer_called_max_stays():
    assert len(read(named_customers() + "Max,33,44\n").values) == 21
    assert len(read(named_customers().replace("K2,25.0", "Max Total,11.5")).values) == 20
    assert "looks like a total" in refused(read, named_customers() + ",5000,2500\n", id=None)
    assert "second table" in refused(read, CLEAN + "\nGold,1,2\nSilver,3,4\n")


def test_months_and_unused_codes_do_not_settle_the_decimal_mark():
    assert "--decimal" in refused(column, "1.200", "950", other="01.2024")
    assert "--decimal" in refused(column, "1.200", "950", other="48.13")
    assert read("a;b\n1.200;0.5\n950;2\n", id=None).values[:, 0].tolist() == [1.2, 950]


@pytest.mark.parametrize("cells", [["Yes", "No"], ["12 €", "3 €"], ["$5", "1 000"], ["-2", "2"]])
def test_ordinary_last_rows_are_no_footnotes_or_totals(cells):
    luck = random.Random(0)
    for _ in range(15):
        content = "a;b\n" + "".join(
            f"{luck.choice(cells)};{luck.choice(cells)}\n" for _ in range(40)
        )
        assert len(read(content, id=None).values) == 40
    assert "--missing drop" in refused(read, content + "NA;NA\n", id=None)


def test_a_customer_who_only_resembles_a_total_stays():
    named = "id,a,b\n" + "".join(f"Firm {i},{a},{b}\n" for i, a, b in ROWS)
    assert len(read(named + "Total Energies,5,6\n").values) == 12
    assert len(read(named + "Whale,90000,80000\n").values) == 12
    assert len(read(named + "Total,693,638\n").values) == 11
    assert "--skip-rows 13" in refused(read, named + "Total,5,6\n")
    assert "--missing drop" in refused(read, named + "Last Firm,5,\n")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,56", "2.839", "7"], [1234.56, 2839, 7]),
        (["1,234.56", "2,839", "7"], [1234.56, 2839, 7]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["0.123", "1.234"], [0.123, 1.234]),
        (
            ["(12,50)", "3,5-", "−4", "-€ 5", "€-6", "7,-", "1,2E+03"],
            [-12.5, -3.5, -4, -5, -6, 7, 1200],
        ),
        (["Ja", "nein", "YES", "false", "1"], [1, 0, 1, 0, 1]),
        (["2.839"] * 3000 + ["1,5"], [2839] * 3000 + [1.5]),
        (["7"] * 3000 + ["1,5"], [7] * 3000 + [1.5]),
    ],
)
def test_numbers_are_decided_from_the_whole_column(cells, values):
    assert column(*cells) == values


def test_an_open_decimal_mark_follows_the_file_or_the_option_or_is_refused():
    assert column("2.839", "12", other="0,5") == [2839, 12]
    assert read("a,b\n2.839,0.5\n12,1\n", variables=["a"], id=None).values[0, 0] == 2.839
    assert column("2.839", "12", decimal="comma") == [2839, 12]
    assert "--decimal" in refused(column, "2.839", "12")
    assert "--decimal" in refused(column, *["12"] * 3000, "2,839")
    assert "mixes decimal" in refused(column, "1.5", "2.5", "3,5")
    assert "mixes units" in refused(column, "5 €", "$6")
    assert "mixes units" in refused(column, "50%", "0.25")
    assert '"1.5"' in refused(column, "1.5", "2", decimal="comma")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("3,31.5,79", "3,many,79", 'Column "a" has text in 1 row (row 4): "many"'),
        ("3,31.5,79", "3,,79", '"a" is empty or missing (NA, NaN) in 1 row (row 4)'),
        ("3,31.5,79", "3,NaN,79", "--missing drop"),
        ("3,31.5,79", "3,inf,79", "infinite"),
        ("3,31.5,79", "3,1e300,79", "beyond 1e100"),
        ("3,31.5,79", "2.0,31.5,79", "duplicate ids in 1 row (row 4)"),
        ("3,31.5,79", "3,31,5,79", "(row 4; the first has 4 fields)"),
        ("3,31.5,79", "3,79", "(row 4; the first has 2 fields)"),
        ("11,115.5,23", "11,115", "(row 12; the first has 2 fields)"),
        ("3,31.5,79", '3,"31.5,79', "Row 4"),
        ("id,a,b", "id,a,bb", 'no column "b". Did you mean "bb"'),
        ("id,a,b", "id,a,a", 'More than one column is called "a"'),
        ("id,a,b\n", "", "--names"),
        (CLEAN, "\n" + BODY, "--names"),
        (BODY, "", "no rows"),
        (BODY, "1,,3\n2,,4\n", '"a" is empty in every row'),
        (CLEAN, "", "no rows"),
        (CLEAN, "\0\1\2\0\0", "no known format"),
        (BODY, "1,2,3\n2,2,4\n", '"a" is constant'),
    ],
)
def test_a_faulty_file_is_refused_with_column_row_and_cure(old, new, said):
    assert said in refused(read, CLEAN.replace(old, new))


def test_a_short_row_is_found_even_if_only_an_unused_column_goes_empty():
    content = CLEAN.replace("\n", ",9\n").replace("b,9", "b,c").replace("3,31.5,79,9", "3,79,9")
    assert "row 4" in refused(read, content)


def test_all_problems_are_listed_together():
    content = "id,a,b,c,d\n1,0,x,5,-3\n1,2,3,5,1\n3,4,,5,2\n4,5,6,5,3\n"
    text = refused(
        read,
        content,
        variables={"a": "log", "b": "none", "c": "none", "d": "log1p", "e": "none"},
        k=5,
    )
    for said in (
        "--log1p",
        '"x"',
        "--missing drop",
        "constant",
        "too low for log1p",
        'no column "e"',
        "duplicate ids",
        "fewer than k",
    ):
        assert said in text


def test_too_few_distinct_rows_gaps_in_classic_ids_and_large_input_are_refused(monkeypatch):
    assert "2 distinct rows" in refused(checked, np.array([[0, 1], [1, 0]] * 9), k=3)
    assert "customer 3 has" in refused(read, CLEAN.replace("\n3,", "\n33,"), preset="classic")
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    assert "limit" in refused(read, CLEAN * 20)
    assert "limit" in refused(read, gzip.compress(CLEAN.encode() * 20))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["Åse", "ÉLITE", "Schläfer €", "µ°½²", "„a“ – £"])
def test_a_few_special_characters_among_many_digits(name, encoding):
    for rows in (1, 2000):
        content = "a;s\n" + "".join(f"{row};x\n" for row in range(rows)) + f"-1;{name}\n"
        assert name in read(content.encode(encoding), variables=["a"], id=None, labels="s").names


def test_dropped_rows_are_counted_and_named():
    customers = read(CLEAN.replace("3,31.5", "3,").replace(",44\n", ",NA\n"), missing="drop")
    assert (len(customers.values), customers.dropped_rows) == (9, (4, 9))
    assert notes(customers)["read-dropped"] == {
        "count": 2,
        "rows": ["4", "9"],
        "columns": ["a", "b"],
    }


def test_supplied_names_labels_and_standard_input():
    assert read("A title\n" + BODY, names="id,a,b").values.tolist() == EXPECTED
    assert read(CLEAN, names="id,a,b").values.tolist() == EXPECTED
    assert "2 names were given for 3 columns" in refused(read, BODY, names="a,b")
    labelled = read(
        "a,s\n1,Top  Tier\n2,top tier \n3,Top Tier\n4,NA\n", variables=["a"], id=None, labels="S"
    )
    assert (labelled.names, labelled.labels.tolist()) == (("NA", "Top Tier"), [1, 1, 1, 0])
    assert (
        "360 customers"
        in cli("audit", "-", *RFM_OPTIONS, "--k", "2", input=example.DATA.read_bytes()).stdout
    )


@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls"])
def test_workbooks_with_a_title_text_numbers_and_several_sheets(ending):
    rows = [
        ["Customers"],
        [],
        ["ID", "A", "B"],
        *map(list, ROWS),
        [12, "1.234,5", 1.234],
        ["Total", 1927.5, 639.234],
    ]
    sheets = {"Notes": [["Read me"]], "2025": rows, "2026": rows[:6]}
    if ending == "xls":
        book = xlwt.Workbook()
        for name, own in sheets.items():
            sheet = book.add_sheet(name)
            for place, cell in (
                ((r, c), cell) for r, row in enumerate(own) for c, cell in enumerate(row)
            ):
                sheet.write(*place, cell)
        book.save("b.xls")
    else:
        with pd.ExcelWriter(f"b.{ending}") as book:
            for name, own in sheets.items():
                pd.DataFrame([[*row, None, None, None][:3] for row in own]).to_excel(
                    book, sheet_name=name, header=False, index=False
                )
    assert '"2025", "2026". Choose one with --sheet' in refused(
        checked, f"b.{ending}", variables=["a", "b"]
    )
    customers = checked(f"b.{ending}", variables=["a", "b"], id="id", sheet="2025")
    assert customers.values.tolist() == [*EXPECTED, [1234.5, 1.234]]
    assert (customers.rows[0], customers.ids[0]) == (4, "1")


def test_sas(program):
    pyreadstat.write_sav(pd.DataFrame(ROWS, columns=["id", "a", "b"]), "d.sav")
    subprocess.run([program("readstat"), "d.sav", "d.sas7bdat"], check=True, capture_output=True)
    assert checked("d.sas7bdat", variables=["a", "b"], id="id").values.tolist() == EXPECTED


def test_parquet_and_spss():
    frame = pd.DataFrame(ROWS, columns=["id", "a", "b"]).assign(s=[1, 2] * 5 + [1])
    frame.to_parquet("d.parquet")
    assert checked("d.parquet", variables=["a", "b"]).values.tolist() == EXPECTED
    pyreadstat.write_sav(
        frame,
        "d.sav",
        column_labels={"a": "Spend"},
        missing_ranges={"b": [93]},
        variable_value_labels={"s": {1: "Loyal", 2: "New"}},
    )
    customers = checked("d.sav", variables=["a", "b"], labels="s", missing="drop")
    assert (customers.values.tolist(), customers.names) == (EXPECTED[1:], ("Loyal", "New"))
    assert (
        segaudit.audit("d.sav", variables=["a"], k=2, **QUICK).protocol.variables[0].description
        == "Spend"
    )


@pytest.mark.parametrize(
    "start",
    [
        b"PK\x03\x04",
        b"\xd0\xcf\x11\xe0",
        b"PAR1",
        b"$FL2",
        b"\x1f\x8b",
        bytes(12) + bytes.fromhex("c2ea8160"),
    ],
)
def test_a_damaged_file_of_any_format_is_refused(start):
    assert "damaged" in refused(read, start + bytes(300))


def test_names_that_polars_takes_for_patterns():
    written(delivered().write_csv().replace("recency", "*").replace("segment", "^s.*$"))
    variables = {"*": "log", "frequency": "none", "basket": "log"}
    segaudit.audit("data.csv", variables=variables, labels="^s.*$", bundle="b.zip", **QUICK)
    assert segaudit.verify("b.zip").recomputed
    assert "*" in segaudit.init("data.csv")[0]


def test_an_id_with_gaps_and_no_telling_name_is_no_variable():
    table = {"enc": np.arange(500) * 3, "a": np.arange(500) % 7, "b": np.arange(500) ** 3}
    assert notes(checked(table))["read-all-columns"]["names"] == ["a", "b"]


def test_every_column_of_an_array_is_a_variable():
    assert checked(np.c_[np.arange(20), np.arange(20) % 3]).values.shape == (20, 2)
    assert notes(checked(np.c_[np.arange(20), np.ones(20)]))["left-out"]["names"] == ["1"]


def test_missing_values_in_tables_in_memory():
    for table in (
        pl.DataFrame({"a": [1.0, float("nan"), 3, 4]}),
        pd.DataFrame({"a": [1, None, 3, 4]}, dtype="Int64"),
        np.ma.masked_equal([[1], [9], [3], [4]], 9),
    ):
        assert "in 1 row (row 2)" in refused(checked, table, variables=["a"])


def test_every_public_table_is_audited_or_cured(data):
    cures = {"CDNOW_sample.txt": {"names": "master_id,sample_id,date,cds,dollars"}}
    cures["online_retail_2011-12-09.csv"] = {"exclude": "CustomerID"}
    for file in sorted(data.iterdir()):
        if file.suffix == ".md":
            continue
        cure = cures.get(file.name, {})
        for option in cure:
            assert f"--{option}" in refused(segaudit.audit, file)
        assert segaudit.audit(file, k=2, **QUICK, **cure).customers > 100
        segaudit.init(file, f"{file.name}.toml", k=2, **QUICK, **cure)
        assert segaudit.audit(file, protocol=f"{file.name}.toml").solutions
    clean, noted = (
        checked(data / f"wholesale_{end}.csv") for end in ("customers", "trailing_commas")
    )
    assert clean.values.tolist() == noted.values.tolist()
