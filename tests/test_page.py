import http.client
import json
import mimetypes
import os
import re
import shlex
import shutil
import signal
import stat
import subprocess
import threading
import zipfile
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, quote, urlsplit

import numpy as np
import pandas as pd
import polars as pl
import pytest
from layout import layout_faults
from playwright.sync_api import expect
from support import COMMAND, NOT_STABLE, ROOT, STABLE, blobs, cli, delivered, written

import segaudit
from segaudit import example, limits
from segaudit.web import routes
from segaudit.web.desk import Desk
from segaudit.web.form import typed_number

expect.set_options(timeout=20_000)


@pytest.fixture
def server(here, demo):
    private = Path("private").absolute()
    private.mkdir()
    process = subprocess.Popen(
        [*COMMAND, "serve", "--no-browser"],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(private)},
    )
    link = process.stdout.readline().strip()
    yield SimpleNamespace(
        link=link,
        port=urlsplit(link).port,
        token=parse_qs(urlsplit(link).query)["token"][0],
        private=private,
    )
    process.send_signal(signal.SIGTERM)
    assert (process.wait(30), list(private.iterdir())) == (0, [])


@pytest.fixture
def page(browser, server):
    own, faults = browser.new_page(locale="en-GB"), []
    own.on("pageerror", lambda error: faults.append(error))
    own.on(
        "request",
        lambda request: f"127.0.0.1:{server.port}/" in request.url or faults.append(request.url),
    )
    own.set_default_timeout(20_000)
    own.goto(server.link)
    yield own
    own.close()
    assert faults == []


def ask(server, path, body=None, headers=None, token=None):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    address = f"{path}{'&' if '?' in path else '?'}token={server.token if token is None else token}"
    connection.request("GET" if body is None else "POST", address, body, headers or {})
    answer = connection.getresponse()
    return answer.status, answer.read()


def use(page, column, option):
    page.get_by_role("table").get_by_label(column, exact=True).select_option(option)


def saved(page, name):
    if not page.locator(control := f"#get-{name.replace('.', '-')}").is_visible():
        page.locator("details").filter(has=page.locator(control)).locator("summary").first.click()
    with page.expect_download() as download:
        page.click(control)
    download.value.save_as(name)
    return name


def run(page):
    page.click("#go-on")
    page.click("#start")
    expect(page.locator("#report .decision")).to_be_visible()
    return json.loads(zipfile.ZipFile(saved(page, "bundle.zip")).read("result.json"))


def finish(page):
    """The result must verify, and be what the commands on the page give."""
    result = run(page)
    assert segaudit.verify("bundle.zip").recomputed
    assert not result["exploratory"]
    saved(page, "protocol.toml")
    *earlier, last = (shlex.split(line)[1:] for line in page.locator(".repeat").all_text_contents())
    for command in earlier:
        assert cli(*command).exit_code == 0
    assert json.loads(cli(*last, "--json").stdout)["solutions"] == result["solutions"]
    return result


def bring(page, name):
    page.set_input_files("#picker", name)
    expect(page.locator("#name")).to_have_text(Path(name).name)


def example_file(name):
    return shutil.copy(ROOT / "examples" / name, name)


def test_the_vendors_file_reaches_a_verdict_by_accepting_the_suggestions(page):
    bring(page, example_file("vendor.csv"))
    expect(page.locator("#set-labels")).to_have_value("Segment")
    page.check("#set-diagnose")
    page.click("#go-on")
    expect(page.locator("#recipe")).to_contain_text("(Recency), Frequency")
    page.click("#change")
    result = finish(page)
    assert (result["verdict"], bool(result["diagnosis"])) == (NOT_STABLE, True)


def test_a_german_file_with_a_known_recipe_and_german_numbers(page):
    names = "Stammkunden", "Gelegenheitskäufer", "Schläfer"
    table = delivered(names).rename({"segment": "Segment", "basket": "Bonhöhe"})
    written(table.write_csv(separator=";", decimal_comma=True).encode("cp1252"), "kunden.csv")
    page.click("#language")
    expect(page.locator("h1")).to_have_text("Hält Ihre Segmentierung?")
    bring(page, "kunden.csv")
    page.check("#knows-recipe")
    page.click("#clear")
    expect(page.locator("#use-1")).to_have_value("")
    for column, option in (("recency", "log"), ("frequency", "var"), ("Bonhöhe", "log")):
        use(page, column, option)
    page.click("#expert summary")
    expect(page.locator("#set-min_recovery")).to_have_attribute("placeholder", "0,75 (Vorgabe)")
    assert not re.search(
        r"[a-z]_[a-z]|--",
        page.inner_text("#expert").replace("customer_id", "").replace("mac_roman", ""),
    )
    page.fill("#set-min_recovery", "0,8")
    page.fill("#set-max_resamples", "1.000")
    result = finish(page)
    assert (result["protocol"]["min_recovery"], result["protocol"]["max_resamples"]) == (0.8, 1000)
    assert (result["verdict"], result["solutions"][0]["segments"][2]["name"]) == (
        STABLE,
        "Schläfer",
    )


@pytest.mark.parametrize(
    ("text", "lang", "number"),
    [("1,000", "en", 1000), ("0,8", "en", 0.8), ("0.750", "de", 0.75), ("1.000,5", "de", 1000.5)],
)
def test_numbers_as_they_are_typed(text, lang, number):
    assert typed_number(text, lang) == number


def test_sheets_are_a_list_and_a_wrong_reading_loses_no_entry(page):
    with pd.ExcelWriter("c.xlsx") as book:
        for sheet in ("Nord", "Süd"):
            pd.read_csv(example.DATA).to_excel(book, sheet_name=sheet, index=False)
    bring(page, "c.xlsx")
    page.get_by_role("button", name="Sheet: Süd").click()
    expect(page.locator("#set-sheet option")).to_have_text(["found automatically", "Nord", "Süd"])
    use(page, "recency", "sqrt")
    page.fill("#set-proposed", "8")
    page.fill("#set-skip_rows", "9999")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("cannot be skipped")
    page.fill("#set-skip_rows", "")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("#use-1")).to_have_value("sqrt")
    assert finish(page)["protocol"]["k"] == [2, 3, 4, 5, 6, 8]


def test_a_refusal_names_the_control_and_offers_the_cure(page):
    bring(page, written(example.DATA.read_text().replace("\n2,42,", "\n2,,")))
    use(page, "recency", "log")  # with a missing value, it is not suggested
    page.fill("#set-proposed", "4")
    page.click("#go-on")
    expect(page.locator("tr.faulty")).to_contain_text("(row 3)")
    assert "--" not in page.inner_text("main")
    page.get_by_role("button", name="Missing values: leave those rows out").click()
    page.click("#start")
    expect(page.locator("#report aside")).to_contain_text("1 customer was dropped")
    assert "--" not in page.inner_text("#report .decision")


def test_every_screen_by_keyboard_alone(page):
    for target in ("demo", "go-on", "start", "change", "to-result", "other-file", "to-result"):
        page.wait_for_selector(f"#{target}")
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.id") == target:
                break
        page.keyboard.press("Enter")
        expect(page.locator("h1").first).to_be_focused()
    expect(page.locator("#report .decision")).to_contain_text("Synthetic data")


def test_a_log_is_noticed_can_be_corrected_and_reaches_seal_and_report(page):
    bring(page, example_file("transactions.csv"))
    expect(page.locator("h1")).to_have_text("From transactions to customers")
    page.click("#make-customers")
    page.fill("#set-proposed", "3")
    page.click("#change-log")
    page.fill("#set-since", "2026-02-01")
    page.check("#set-later")
    page.click("#make-customers")
    expect(page.locator("#set-proposed")).to_have_value("3")
    result = finish(page)
    assert result["customers"] < 117
    assert result["later"]["sealed"]
    expect(page.locator("#report")).to_contain_text("First period: 2026-02-01")
    expect(page.locator("#report")).to_contain_text("Excluded, outside the window")
    assert "2026-02-01" in Path(saved(page, "protocol.lock")).read_text()

    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#other-file")
    lines = [f"{n % 50},2024-{1 + n % 11:02}-{1 + n % 27:02},{5 + n % 37}\n" for n in range(300)]
    bring(page, written("who,when,sum\n" + "".join(lines)))
    page.click("#is-a-log")
    expect(page.locator("#set-since")).to_have_value("")
    for setting, column in {"id": "who", "date": "when", "amount": "sum"}.items():
        page.select_option(f"#set-{setting}", column)
    page.click("#make-customers")
    expect(page.locator("#ledger")).to_contain_text("50 customers")


def test_the_command_line_notices_a_log_too(here):
    log = example_file("transactions.csv")
    assert "belong to only 117 customers" in cli("audit", log, "--var", "amount").stderr
    assert cli("audit", log, "--exclude", "customer", "--proposed", 8).exit_code == 0


def test_found_rules_and_a_later_file(page):
    table = pl.read_csv(example.DATA)
    top = pl.when(pl.col("frequency") > 8).then(pl.lit("Often")).otherwise(pl.lit("Seldom"))
    bring(
        page,
        written(
            table.with_columns(
                segment=pl.when(pl.col("basket") > 60).then(pl.lit("Big")).otherwise(top)
            ).write_csv()
        ),
    )
    later = table.with_columns(pl.col("frequency").reverse()).write_csv() + "999,1,x,1\n"
    page.set_input_files("#later-picker", written(later, "next.csv"))
    expect(page.locator("#later-name")).to_have_text("next.csv")
    page.click("#go-on")
    expect(page.get_by_role("alert")).to_contain_text("Rows to skip in the later file")
    page.fill("#set-later_skip_rows", "362")
    page.click("#go-on")
    expect(page.locator("section").first).to_contain_text('"Big" if')
    page.click("#change")
    assert run(page)["later"]["customers"] == 360


def test_rules_that_were_tried_first_stand_beside_the_verdict(page):
    page.on("dialog", lambda dialog: dialog.accept())
    aside = page.locator("#report .decision aside")
    page.click("#demo")
    assert run(page)["verdict"] == NOT_STABLE
    page.click("#change")
    assert len(run(page)["seals"]) == 1  # the same rules again are no other try
    page.click("#change")
    page.fill("#set-proposed", "3")
    assert run(page)["verdict"] == STABLE
    expect(aside).to_contain_text(
        "tried on this data first, in 1 audit, with the result: not stable"
    )
    page.click("#other-file")
    bring(page, written(example.DATA.read_text().replace(",", ";")))
    page.fill("#set-proposed", "2")
    run(page)
    expect(aside).to_contain_text("in 2 audits, with the result: not stable, stable")


def test_a_cancelled_or_refused_run_keeps_the_form_and_is_no_try(page):
    pl.DataFrame(np.r_[blobs(5000)[0], [[900, 900]]]).write_parquet("c.parquet")
    bring(page, "c.parquet")
    page.click("#expert summary")
    page.fill("#set-resamples", "100,000")
    page.click("#go-on")
    page.click("#start")
    expect(page.locator("#pace")).to_contain_text("left")
    page.reload()
    page.click("#cancel")
    expect(page.get_by_role("status")).to_contain_text("Cancelled")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.click("#expert summary")
    expect(page.locator("#set-resamples")).to_have_value("100000")
    page.fill("#set-resamples", "5")
    assert len(run(page)["seals"]) == 1

    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#other-file")
    bring(page, written("a,b\n" + "0,0\n5,5\n" * 15 + "9,0\n"))
    page.fill("#set-k", "3")
    page.click("#go-on")
    page.click("#start")
    expect(page.get_by_role("alert")).to_contain_text("k = 3, in resample")
    page.fill("#set-k", "2")
    assert len(run(page)["seals"]) == 1


def test_a_stale_tab_neither_seals_nor_downloads_another_file(page, browser, server):
    page.click("#demo")
    run(page)
    other = browser.new_page(locale="en-GB")
    other.on("dialog", lambda dialog: dialog.accept())
    other.goto(server.link)
    other.click("#other-file")
    bring(other, example_file("vendor.csv"))
    run(other)
    page.click("#get-report-html")
    expect(page.get_by_role("alert")).to_contain_text("replaced in another tab")
    page.reload()
    page.click("#change")
    page.click("#go-on")
    page.wait_for_selector("#start")
    other.reload()
    other.click("#change")
    other.click("#other-file")
    other.click("#demo")
    other.click("#go-on")
    other.wait_for_selector("#start")
    page.click("#start")
    expect(page.get_by_role("status")).to_contain_text("nothing was changed")
    expect(page.locator("dl")).to_contain_text("synthetic_360.csv")
    other.close()


def test_back_stays_in_the_app_and_no_result_is_discarded_unasked(page):
    page.click("#demo")
    run(page)
    assert page.locator("#change").bounding_box()["y"] < 400
    for title in ("Is this right?", "What is to be audited?", "Does your segmentation hold?"):
        page.go_back()
        expect(page.locator("h1").first).to_have_text(title)
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.click("#demo")
    page.click("#to-result")
    expect(page.locator("#report .decision")).to_be_visible()
    assert "discarded" in asked[0]


def test_the_result_prints_as_the_report_does(page, browser, program):
    page.click("#demo")
    run(page)
    alone = browser.new_page()
    alone.set_content(Path(saved(page, "report.html")).read_text())
    printed = []
    for each in (page, alone):
        each.pdf(path="r.pdf", prefer_css_page_size=True)
        text = subprocess.check_output([program("pdftotext"), "r.pdf", "-"], text=True)
        printed.append([sheet.split() for sheet in text.split("\f")])
    alone.close()
    assert printed[0] == printed[1]


@pytest.mark.parametrize("lang", ["en", "de"])
def test_no_screen_clips_its_text_on_a_phone(page, server, lang):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto(f"{server.link}&lang={lang}")
    page.wait_for_selector("#demo")
    assert layout_faults(page) == []
    bring(page, example_file("transactions.csv"))
    for control in ("make-customers", "go-on", "start", "print"):
        page.wait_for_selector(f"#{control}")
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        assert layout_faults(page) == [], control
        if control != "print":
            page.click(f"#{control}")


def test_scripts_have_their_type_whatever_the_system_calls_them(monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes._db.types_map[True], ".js", "text/plain")
    assert mimetypes.guess_type("page.js")[0] == "text/plain"
    assert routes._file(routes.STATIC / "page.js").media_type == "text/javascript"


def test_a_cancelled_run_leaves_nothing_to_the_next_file(tmp_path):
    desk, before = Desk(tmp_path), set(threading.enumerate())

    def wait():
        for thread in set(threading.enumerate()) - before:
            thread.join()

    desk.open_demo()
    desk.check()
    wait()
    with desk.lock:
        desk.start([])
        desk.cancel()
        desk.open_demo()
    wait()
    assert (os.listdir(tmp_path), desk.step) == ([], "declare")


def test_only_the_printed_link_from_this_origin_is_served(server):
    assert ask(server, "/")[0] == 200
    for path, body in (
        ("/", None),
        ("/api/state", None),
        ("/api/demo", "{}"),
        ("/download/bundle.zip", None),
    ):
        assert ask(server, path, body, token="")[0] == 403
        assert ask(server, path, body, token=quote("é"))[0] == 403
        assert ask(server, path, body, {"Host": f"example.org:{server.port}"})[0] == 403
        assert ask(server, path, body, {"Origin": "http://example.org"})[0] == 403
    assert ask(server, "/static/other/page.js")[0] == 403
    assert ask(server, f"/static/{server.token}/page.js", token="")[0] == 200
    assert ask(server, "/download/..%2Fupload")[0] == 404
    assert ask(server, "/api/enter", "[1")[0] == 400


def test_an_oversized_upload_is_refused_unread(server):
    status, answer = ask(
        server, "/api/upload", b"", {"Content-Length": str(limits.UPLOAD_BYTES + 1)}
    )
    assert (status, b"500 MB" in answer) == (413, True)
    assert [path for path in server.private.rglob("*") if path.is_file()] == []


def test_a_file_name_is_only_ever_shown_as_text(server, page):
    name = "../../<img src=x onerror=alert(1)>.csv"
    assert (
        ask(server, f"/api/upload?revision=0&name={quote(name)}", b"<b>a</b>,c\n1,<i>\n2,<i>\n")[0]
        == 200
    )
    (folder,) = server.private.iterdir()
    assert (
        stat.S_IMODE(folder.stat().st_mode),
        [each.isalnum() for each in os.listdir(folder)],
        os.listdir(),
    ) == (
        0o700,
        [True],
        ["private"],
    )
    page.reload()
    expect(page.locator("#name")).to_have_text(name[6:])
    assert page.locator("main img, table b, table i").count() == 0
