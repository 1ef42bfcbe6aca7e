import csv
import html
import io
import re
import subprocess
import zipfile
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from layout import layout_faults
from outcomes import OUTCOMES
from support import QUICK, RFM, blobs, cli, delivered

import segaudit
from segaudit.messages import Language, catalogue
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


GERMAN = ("Abwanderungsgefährdete Stammkundschaft", "Großkunden", "Gelegenheitskäuferinnen")


def two_periods():
    first = delivered(GERMAN).rename({"basket": "Durchschnittlicher Warenkorbwert"})
    later = first[60:].with_columns(pl.col("recency").reverse(), pl.col("customer_id") + 20)
    variables = dict(zip(first.columns[1:4], RFM.values(), strict=True))
    roles = {"id": "customer_id", "labels": "segment", "value": first.columns[3]}
    return segaudit.audit(first, later=later, variables=variables, variant="all", **roles)


def survey(levels):
    random = np.random.default_rng(0)
    answers = random.normal(0, 1, (600, 1)) + random.normal(0, 0.6, (600, 19))
    answers = np.digitize(answers, np.linspace(-1.5, 1.5, levels + 1)[1:-1])
    variables = [
        {"name": f"q{n}", "description": f"Zufriedenheit mit der Beratung in Filiale {n}"}
        for n in range(19)
    ]
    return segaudit.audit(answers, variables=variables, k="2-8", **QUICK)


def ten_rules():
    cells = product("12345", ("<= 1", ">= 2"))
    rules = [
        {"segment": f"Kundengruppe {n}", "when": {"recency": score, "basket": side}}
        for n, (score, side) in enumerate(cells)
    ]
    variables = [{"name": "recency", "score": 5}, {"name": "basket", "score": 2}]
    return segaudit.audit(delivered(), method="rules", rules=rules, variables=variables, **QUICK)


@pytest.fixture(scope="module")
def results(demo):
    shuffled = delivered().with_columns(pl.col("segment").shuffle(1))
    return {
        "unstable": demo,
        "stable": segaudit.audit(delivered(), variables=RFM, labels="segment", value="basket"),
        "classic": segaudit.demo(preset="classic", diagnose=True),
        "no verdict": segaudit.audit(blobs()[0][:, :1], **QUICK),
        "not reproduced": segaudit.audit(shuffled, variables=RFM, labels="segment", variant="ari"),
        "other recipe": segaudit.audit(delivered("abcde"), variables=list(RFM), labels="segment"),
        "borderline": segaudit.demo(proposed=3, min_recovery=0.991),
        "twelve": twelve_long_names(),
        "two periods": two_periods(),
        "survey": survey(5),
        "yes and no": survey(2),
        "rules": ten_rules(),
    }


@pytest.mark.parametrize("lang", ["en", "de"])
def test_terminal_report_and_notebook_say_the_same(results, lang):
    for result in results.values():
        findings = Findings(result, Language(lang))
        for text in (
            result.summary(lang, full=True),
            html.unescape(re.sub("</?code[^>]*>", "", result.to_html(lang))),
        ):
            for sentence in (
                findings.advice.headline,
                *findings.stakes.in_words,
                *findings.cautions.limits,
                *findings.reasons.on_weakest,
                *findings.reasons.for_verdict,
                *findings.how_made,
                *findings.advice.next_steps,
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
    assert len(page.encode()) < 150_000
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


def every_report(results):
    return results | {f"outcome {name}": each[0] for name, each in OUTCOMES.items()}


@pytest.mark.parametrize("lang", ["en", "de"])
def test_on_a_phone_and_a_screen_no_text_is_clipped_or_overlaps(results, browser, lang):
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    for name, result in every_report(results).items():
        page.set_content(result.to_html(lang).replace("<details>", "<details open>"))
        for width in (390, 1000) if name in results else (390,):
            page.set_viewport_size({"width": width, "height": 700})
            assert layout_faults(page) == [], (name, width)
    assert requests == []
    page.close()


def test_the_layout_check_finds_each_fault(browser):
    page = browser.new_page(viewport={"width": 390, "height": 700})
    page.set_content(
        "<p style='margin-left:370px'>outside</p><p>one</p><p style='margin-top:-34px'>two</p>"
        "<p style='width:20px;overflow-wrap:anywhere'>broken</p>"
        "<svg width=30 height=20><text y=14>beyond</text></svg>"
    )
    assert {fault.split(":")[0] for fault in layout_faults(page)} == {"cut", "overlap", "broken"}
    page.close()


@pytest.mark.parametrize("lang", ["en", "de"])
def test_the_decision_prints_on_one_page_and_a_survey_on_six(results, browser, program, here, lang):
    page = browser.new_page()
    for name, result in results.items():
        page.set_content(result.to_html(lang))
        page.pdf(path="r.pdf", prefer_css_page_size=True)
        text = subprocess.check_output([program("pdftotext"), "r.pdf", "-"], text=True)
        first, *rest = text.rstrip("\f\n").split("\f")
        assert re.search("Audited:|Checked:|Geprüft:|Untersucht:", first), name
        assert not re.search("constructive|PROPOSED_|NOT_STABLE|BANDS_ONLY", first)
        assert len(rest) < 6 or name not in ("survey", "yes and no")
    page.close()


def words(text):
    return set(re.findall(r"[^\W\d_]{3,}", text.lower()))


def test_a_german_report_holds_no_english_outside_names_and_codes(results):
    templates = " ".join(texts["de"] for texts in catalogue().values())
    german = words(re.sub(r"\{\w+|--[\w-]+", " ", templates))
    english = words("the and with for not stable resample resamples seed preset margin noise")
    for name, result in every_report(results).items():
        page = re.sub(r"<(style|code|pre)>.*?</\1>|--[a-z-]+", "", result.to_html("de"), flags=re.S)
        shown = words(html.unescape(re.sub(r"<[^>]+>", " ", page)))
        protocol = result.protocol
        names = [result.source, protocol.title, *protocol.columns, *result.overall, "utf"]
        names += [f"{each.description} {each.unit}" for each in protocol.variables]
        names += [each.name for solution in result.solutions for each in solution.segments]
        names += [each.name for each in result.delivered.segments] if result.delivered else []
        foreign = shown - words(" ".join(names))
        assert (foreign - german, foreign & english) == (set(), set()), name


def page_one(result):
    first = result.to_html().split("<main>")[1].split("</section>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", first)).split())


def test_page_one_gives_the_money_at_stake(data):
    file = data / "online_retail_rfm_thirdparty_kmeans.csv"
    result = segaudit.audit(file, labels="Segment", value="Monetary")
    assert "Monetary at stake 4,242,306 of 8,887,209" in page_one(result)


def test_a_report_on_rules_speaks_of_nothing_that_rules_lack(results):
    page = results["rules"].to_html()
    assert not re.search("k-means|z-scores|Shuffled files|the reference and the difference", page)
    assert "a score from 1 to 5" in page
    assert "Start of k-means" in results["stable"].to_html()


def test_rules_that_fail_by_the_order_of_rows_get_that_advice():
    table = pl.DataFrame({"orders": [1] * 300 + list(range(2, 102))})
    variables = [{"name": "orders", "score": 4, "ties": "row-order"}]
    result = segaudit.audit(table, method="rules", variables=variables, **QUICK)
    assert "keep equal values together" in page_one(result)


def test_moves_between_long_names_stay_a_table(results):
    page = results["two periods"].to_html()
    assert "(2) " + results["two periods"].later.segments[1].name in page
    assert '<th class="n">(2)</th>' in page


def test_an_option_is_set_as_code(demo):
    assert 'audit with <code class="option">--diagnose</code>.' in demo.to_html()


def test_losses_show_as_amounts_and_never_as_shares():
    table = delivered("abcd")
    table = table.with_columns(profit=pl.when(segment="d").then(-30).otherwise(10))
    result = segaudit.audit(table, variables=RFM, labels="segment", value="profit")
    loss = Language().amount(-30 * table.filter(segment="d").height)
    for text in (page_one(result), result.summary()):
        assert loss in text
        assert not re.search(r"−[\d.]+%|(?!100%)\d{3}%", text)
    assert [Language().percent(s) for s in (1 - 1e-15, 1 - 1e-7)] == ["100%", ">\u00a099.99%"]


def test_page_one_says_who_the_segments_are_and_what_undoes_the_result(results):
    assert "habit of answering" in page_one(results["survey"])
    assert "own mean" in page_one(results["survey"])
    assert (
        "Zufriedenheit mit der Beratung in Filiale 18" in results["survey"].figures()["profiles-2"]
    )
    table = pl.DataFrame({"likes": [1] * 66 + [0] * 134, "age": [20, 21] * 50 + [60, 61] * 50})
    result = segaudit.audit(table, scale="none", k=2, proposed=2, **QUICK)
    assert "likes: 66% yes (all: 33%)" in page_one(result)


@pytest.mark.parametrize("lang", ["en", "de"])
def test_rounded_figures_subtract(demo, lang):
    findings, random = Findings(demo, Language(lang)), np.random.default_rng(0)
    for weakest, reference in random.normal([0.75, 0.65], 0.004, (300, 2)):
        figures = {"weakest": weakest, "reference": reference, "difference": weakest - reference}
        shown = findings.measures.three(demo[4].model_copy(update=figures)).values()
        one, other, difference = (float(text.replace(",", ".")) for text in shown)
        assert one - other == pytest.approx(difference, abs=1e-12)
        assert (one >= 0.75, difference >= 0.1) == (weakest >= 0.75, weakest - reference >= 0.1)


def test_a_segment_of_one_shows_no_value_without_rows(here):
    values = np.r_[blobs(300, 2)[0] * 10 + 500, [[77183.6, 43219.7]]]
    table = pl.DataFrame(values, ["spend", "visits"])
    settings = {"k": 3, "proposed": 3, "value": "spend", "scale": "none", **QUICK}
    result = segaudit.audit(table, bundle="b.zip", bundle_rows=False, figures="f", **settings)
    assert result[3].segments[2].profile["spend"].mean == 77183.6
    bundle = zipfile.ZipFile("b.zip")
    texts = [bundle.read(name).decode() for name in bundle.namelist()]
    for text in (result.to_html(), *texts, *map(Path.read_text, Path("f").iterdir())):
        assert not re.search(r"77,?18[34]|43,?2(19|20)", text)
    assert segaudit.verify("b.zip")
    shared = segaudit.Result.from_json(bundle.read("result.json"))
    by_subtraction = shared.total_value - sum(each.value or 0 for each in shared[3].segments)
    assert abs(by_subtraction - 77183.6) > 100


def test_no_profile_shows_a_lone_answer_or_a_lone_category():
    values, labels = blobs(300, 2)
    answer = np.where((labels == 0) | (np.arange(300) == 1), values[:, 1], np.nan)
    town = ["Dr Meier's farm", *["north", "south"] * 149, "north"]
    table = pl.DataFrame({"x": values[:, 0] * 9, "answer": answer, "town": town})
    variables = {"x": "none", "answer": "none", "town": "one-hot"}
    settings = {"missing": "median", "scale": "none", "k": 2, **QUICK}
    stored = segaudit.audit(table, variables=variables, **settings).to_json()
    assert "Meier" not in stored
    assert f"{answer[1]:.8f}"[:-1] not in stored


def test_each_chart_stands_alone_as_it_does_in_the_report(results, here):
    result = results["two periods"]
    result.write_figures("charts", "de")
    names = {"recovery", "spread", "every-k", "profiles-3", "map", "later"}
    assert {path.stem for path in Path("charts").iterdir()} == names
    for name, text in result.figures("de").items():
        assert ElementTree.parse(f"charts/{name}.svg").getroot().tag.endswith("2000/svg}svg")
        assert text._repr_svg_() == Path(f"charts/{name}.svg").read_text()
        for path in re.findall(r' d="[^"]+"', text):
            assert path in result.to_html("de")
    cli("demo", "--figures", "demo")
    assert "The data is synthetic" in Path("demo/splits.svg").read_text()


def test_the_terminal_shows_one_screen_unless_asked_for_all():
    wide = {"env": {"COLUMNS": "120"}}  # a new terminal window on Windows has 30 lines of these
    short, full = (cli("demo", *more, **wide).stdout.splitlines() for more in ([], ["--full"]))
    assert len(short) <= 30 < len(full)


def test_many_small_segments_get_one_caution():
    values = np.random.default_rng(0).normal(size=(300, 2))
    values[:12, 0] += 500
    values[12:21, 1] += 400
    result = segaudit.audit(values, k=[3, 4], **QUICK)
    assert [each.values["size"] for each in result.cautions].count(9) == 2
    words = " ".join(str(result).split())
    assert "Several segments (k = 3, 4) have no more than 12 customers." in words
    assert words.count("happens to draw") == 1


def test_no_table_of_the_terminal_is_a_heading_alone(results):
    assert "Variant" not in str(results["stable"])
    assert "Weakest" not in str(results["not reproduced"])
