"""The tables that leave an audit, in Python and in a spreadsheet."""

import csv
import subprocess
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from support import QUICK, RFM, RFM_OPTIONS, cli, delivered, refused

import segaudit

NAMES = ("Großkunden", "Süd; Ost", "=Übrige, alle")


def customers():
    table = delivered(NAMES).with_columns(id=pl.col("customer_id").cast(str).str.zfill(6))
    return table.with_columns(basket=pl.when(pl.col("customer_id") != 3).then("basket"))


def opened_in_libreoffice(soffice, file, lang):
    """As tab-separated text in English, with quotation marks around all that it took for text.

    A CSV file is imported with the separator and the number format of the language.
    """
    separator, locale = {"de": (59, 1031), "en": (44, 1033)}[lang]
    settings = [f"--infilter=CSV:{separator},34,76,1,,{locale}"] * file.endswith(".csv")
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    saved = ["--convert-to", "csv:Text - txt - csv (StarCalc):9,34,76,1,,1033,true,true,false"]
    command = [soffice, profile, "--headless", *settings, *saved, "--outdir", "opened", file]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    lines = Path("opened/t.csv").read_text("utf-8").splitlines()
    return list(csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("file", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize("lang", ["de", "en"])
def test_libreoffice_finds_columns_numbers_umlauts_and_ids_intact(program, here, lang, file):
    is_workbook = file.endswith(".xlsx")
    # No CSV file can make a spreadsheet keep the leading zeros of a number.
    table = customers() if is_workbook else customers().with_columns(id="K" + pl.col("id"))
    table.write_csv("c.csv")
    options = [*RFM_OPTIONS, "--id", "id", "--labels", "segment", "--missing", "drop"]
    said = cli("audit", "c.csv", *options, "--lang", lang, "--customers", file).stderr
    assert "stay_share" in said
    heads, *rows = opened_in_libreoffice(program("soffice"), file, lang)
    assert heads[:3] == ['"id"', '"segment"', '"stay_share"']
    assert [row[0] for row in rows] == [f'"{each}"' for each in table["id"]]
    shown = {f'"{"" if is_workbook or name[0] != "=" else chr(39)}{name}"' for name in NAMES}
    assert {row[1] for row in rows} == {*shown, ""}
    expected = segaudit.audit(table, variables=RFM, labels="segment", missing="drop")
    shares = expected.customer_table()["stay_share"].to_list()
    assert [float(row[2]) if row[2] else None for row in rows] == pytest.approx(shares)
    assert any(0 < (share or 0) < 1 for share in shares)
    assert is_workbook or Path(file).read_bytes().startswith(b"\xef\xbb\xbf")


def test_dropped_customers_stand_in_their_place_and_are_marked():
    table = customers()
    result = segaudit.audit(table, variables=RFM, id="id", k=3, missing="drop", **QUICK)
    found = result.customer_table()
    assert found["id"].to_list() == table["id"].to_list()
    assert found.filter("dropped").select("id", "segment").rows() == [("000003", None)]


def test_pandas_tables_keep_the_callers_index_and_need_no_pyarrow(monkeypatch):
    frame = pd.DataFrame(customers().to_dict(as_series=False)).sample(frac=1, random_state=0)
    result = segaudit.audit(frame, variables=RFM, labels="segment", missing="drop", **QUICK)
    monkeypatch.setattr(pl.DataFrame, "to_pandas", None)
    monkeypatch.setattr(pl.Series, "to_pandas", None)
    table = result.customer_table(backend="pandas")
    assert table.index.equals(frame.index)
    assert (table["segment"] == frame["segment"]).sum() == len(frame) - 1
    assert "backend" in refused(result.segments_table, backend="excel")


def test_the_tables_hold_the_results_figures(demo):
    assert demo.solutions_table()["weakest"].to_list() == [each.weakest for each in demo.solutions]
    four = demo.segments_table().filter(k=4)
    assert four.select("segment", "size", "recovery").rows() == [
        (each.name, each.size, each.recovery) for each in demo[4].segments
    ]
    profiles = demo.profiles_table(backend="pandas").set_index(["k", "segment", "variable"])
    assert profiles.loc[(4, "2", "basket"), "mean"] == demo[4].segments[1].profile["basket"].mean
    stored = segaudit.Result.from_json(demo.to_json())
    assert stored.segments_table().equals(demo.segments_table())
