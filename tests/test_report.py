import csv
import html
import io
import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import QUICK, RFM, blobs, cli, delivered

import segaudit
from segaudit.messages import Language
from segaudit.report.findings import Findings

NAMES = ("<script>alert(1)</script>", '=HYPERLINK("x";"y")', "[red]@'a' {k} \x1b[31m")
COLUMN = '=1+1"); system("<b>%put $(x)'


def twelve_long_names():
    values, labels = blobs(1500, 12, 2.6, 3)
    found = segaudit.audit(values, k=12, **QUICK).customer_table()["segment"]
    table = pl.DataFrame(values, ["a", "b", "c"]).with_columns(
        name="Price-conscious occasional weekend family shoppers " + found, revenue=1.0 + labels
    )
    return segaudit.audit(table, variables=["a", "b", "c"], labels="name", value="revenue", **QUICK)


@pytest.fixture(scope="module")
def results(demo):
    shuffled = delivered().with_columns(pl.col("segment").shuffle(1))
    return {
        "unstable": demo,
        "stable": segaudit.audit(delivered(), variables=RFM, labels="segment", value="basket"),
        "classic": segaudit.demo(preset="classic"),
        "no verdict": segaudit.audit(blobs()[0][:, :1], **QUICK),
        "not reproduced": segaudit.audit(shuffled, variables=RFM, labels="segment", variant="ari"),
        "other recipe": segaudit.audit(delivered("abcde"), variables=list(RFM), labels="segment"),
        "borderline": segaudit.demo(proposed=3, min_recovery=0.991),
        "twelve": twelve_long_names(),
    }


@pytest.mark.parametrize("lang", ["en", "de"])
def test_terminal_report_and_notebook_say_the_same(results, lang):
    for result in results.values():
        findings = Findings(result, Language(lang))
        for text in (result.summary(lang), html.unescape(result.to_html(lang))):
            for sentence in (
                findings.headline,
                *findings.details,
                *findings.next_steps,
                *findings.status,
            ):
                assert " ".join(sentence.split()) in " ".join(text.split())
            assert "best k" not in text.lower()
        assert html.escape(result.to_html()) in result._repr_html_()


def test_german_has_decimal_commas_and_untranslated_codes(demo):
    text = cli("demo", "--lang", "de").stdout
    assert "PROPOSED_SEGMENTATION_NOT_STABLE" in text
    assert re.search(r"Schwächstes Segment +0,\d\d +verfehlt die Schwelle von 0,75", text)
    assert "not independent draws" in segaudit.demo(preset="classic").to_html()


def test_the_report_is_small_and_holds_no_ids():
    values = blobs(100_000)[0]
    table = pl.DataFrame(values).with_columns(id="secret-" + pl.int_range(pl.len()).cast(str))
    page = segaudit.audit(table, id="id", k=3, proposed=3, **QUICK).to_html()
    assert len(page.encode()) < 200_000
    assert "secret" not in page
    wide = segaudit.audit(
        np.random.default_rng(0).random((300, 500)),
        k=[49, 50],
        proposed=50,
        resamples=2,
        permutations=1,
        reference_resamples=2,
        whole_file_starts=2,
    )
    assert len(wide.to_html().encode()) < 1_000_000


def test_markup_quotes_and_formulas_stay_text_in_every_output(here):
    table = (
        delivered(NAMES)
        .rename({"basket": COLUMN})
        .with_columns(customer_id=pl.format("+{}", "customer_id") + "x")
    )
    table.write_csv("c.csv")
    options = [
        "--log",
        "recency",
        "--var",
        "frequency",
        "--log",
        COLUMN,
        "--labels",
        "segment",
        "--id",
        "customer_id",
    ]
    ran = cli(
        "audit",
        "c.csv",
        *options,
        "--report",
        "r.html",
        "--bundle",
        "b.zip",
        "--customers",
        "t.csv",
        "--title",
        "</title><i>",
        color=True,
    )
    assert NAMES[0] in ran.stdout
    assert "[red]@'a' {k} \\x1b[31m" in ran.stdout
    page = Path("r.html").read_text()
    assert html.escape(NAMES[0]) in page
    assert not re.search("<script|<b>%|<i>\\s*</title|</title><i>", page)
    bundle = zipfile.ZipFile("b.zip")
    tables = [
        Path("t.csv").read_text(),
        *(bundle.read(n).decode() for n in bundle.namelist() if n.endswith(".csv")),
    ]
    cells = {cell for text in tables for row in csv.reader(io.StringIO(text)) for cell in row}
    assert {"'" + NAMES[1], "'" + COLUMN, "'+1x"} <= cells
    assert not [cell for cell in cells if re.match(r"[=+@]|-\D", cell)]
    assert "system(" not in bundle.read("replicate.R").decode()
    assert segaudit.verify("b.zip").recomputed


@pytest.mark.parametrize("lang", ["en", "de"])
def test_the_report_asks_for_nothing_fits_a_phone_and_has_one_first_page(
    results, browser, program, tmp_path, lang
):
    page, requests = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    for name, result in results.items():
        page.set_content(result.to_html(lang))
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, name
        page.pdf(path=tmp_path / "r.pdf", prefer_css_page_size=True)
        first = subprocess.check_output(
            [program("pdftotext"), "-l", "1", tmp_path / "r.pdf", "-"], text=True
        )
        assert result.protocol.preset in first, f"{name}: the last line is not on the first page"
    assert requests == []
    page.close()


def test_no_table_of_the_terminal_is_a_heading_alone(results):
    assert "Variant" not in str(results["stable"])
    assert "Weakest" not in str(results["not reproduced"])
