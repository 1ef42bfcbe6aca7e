import http.client
import json
import os
import shlex
import signal
import stat
import subprocess
import threading
import zipfile
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qs, quote, urlsplit

import pandas as pd
import polars as pl
import pytest
from playwright.sync_api import expect
from support import COMMAND, NOT_STABLE, RFM_OPTIONS, STABLE, blobs, cli, delivered, written

import segaudit
from segaudit import example, limits
from segaudit.web.desk import Desk

expect.set_options(timeout=60_000)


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
        lambda request: urlsplit(request.url).port == server.port or faults.append(request.url),
    )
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


def use(page, column, transform):
    page.get_by_role("table").get_by_label(column, exact=True).select_option(transform)


def finish(page):
    """Seal, run, and take the bundle. Its solutions must be those of the command on the page."""
    page.click("#review")
    page.click("#start")
    with page.expect_download() as download:
        page.click("a[download='bundle.zip']")
    download.value.save_as("bundle.zip")
    assert segaudit.verify("bundle.zip").recomputed
    result = json.loads(zipfile.ZipFile("bundle.zip").read("result.json"))
    assert not result["exploratory"]
    assert (
        json.loads(cli(*shlex.split(page.inner_text("#repeat"))[1:], "--json").stdout)["solutions"]
        == result["solutions"]
    )
    expect(page.frame_locator("iframe").locator(".verdict code")).to_have_text(result["verdict"])
    return result


def test_a_german_file_with_delivered_labels_in_german(page):
    table = delivered(("Stammkunden", "Gelegenheitskäufer", "Schläfer")).rename(
        {"segment": "Segment", "basket": "Bonhöhe"}
    )
    written(table.write_csv(separator=";", decimal_comma=True).encode("cp1252"), "kunden.csv")
    page.click("#language")
    expect(page.locator("h1")).to_have_text("Hält Ihre Segmentierung?")
    page.set_input_files("#picker", "kunden.csv")
    expect(page.locator("#set-labels")).to_have_value("Segment")
    expect(page.locator("#set-id")).to_have_value("customer_id")
    use(page, "recency", "log")
    use(page, "Bonhöhe", "log")
    result = finish(page)
    assert (result["verdict"], result["solutions"][0]["segments"][2]["name"]) == (
        STABLE,
        "Schläfer",
    )
    assert "Wiederfindung" in zipfile.ZipFile("bundle.zip").read("report.html").decode()


def test_a_workbook(page):
    pd.read_csv(example.DATA).to_excel("c.xlsx", index=False)
    page.set_input_files("#picker", "c.xlsx")
    use(page, "recency", "log")
    use(page, "basket", "log")
    page.fill("#set-proposed", "4")
    assert (
        finish(page)["solutions"]
        == json.loads(cli("audit", example.DATA, *RFM_OPTIONS, "--json").stdout)["solutions"]
    )


def test_a_refusal_stands_beside_its_column_and_is_cured(page):
    written(example.DATA.read_text().replace("\n2,42,", "\n2,,"))
    page.set_input_files("#picker", "data.csv")
    page.select_option("#use-1", "log")  # with a missing value, it is not suggested
    page.fill("#set-proposed", "3")
    page.click("#review")
    expect(page.locator("tr.faulty")).to_contain_text("(row 3)")
    expect(page.locator("#set-proposed")).to_have_value("3")
    page.select_option("#set-missing", "drop")
    assert finish(page)["dropped_rows"] == [3]


def test_the_demo_by_keyboard_alone(page):
    for target in ("demo", "review", "start"):
        page.wait_for_selector(f"#{target}")
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.id") == target:
                break
        page.keyboard.press("Enter")
    report = page.frame_locator("iframe").locator(".decision")
    expect(report).to_contain_text(NOT_STABLE)
    expect(report).to_contain_text("Synthetic data")


def test_a_transaction_log_goes_through_rfm(page):
    lines = [f"{n % 50},2024-{1 + n % 11:02}-{1 + n % 27:02},{5 + n % 37}\n" for n in range(300)]
    page.set_input_files("#picker", written("who,when,sum\n" + "".join(lines)))
    page.click("#transactions summary")
    for setting, column in {"id": "who", "date": "when", "amount": "sum"}.items():
        page.select_option(f"#rfm-{setting}", column)
    page.click("#make-rfm")
    expect(page.locator("section pre")).to_contain_text("50 customers")
    with page.expect_download() as download:
        page.click("a[download='customers.csv']")
    download.value.save_as("customers.csv")
    page.fill("#set-proposed", "2")
    assert finish(page)["customers"] == 50


def test_a_reload_keeps_a_run_and_cancel_or_failure_keeps_the_form(page):
    pl.DataFrame(blobs(50_000)[0]).write_parquet("c.parquet")
    page.set_input_files("#picker", "c.parquet")
    page.click("#expert summary")
    page.fill("#set-resamples", "100000")
    page.click("#review")
    page.click("#start")
    expect(page.locator("#pace")).to_contain_text("left")
    page.reload()
    page.click("#cancel")
    expect(page.get_by_role("alert")).to_contain_text("cancelled")
    expect(page.locator("#set-resamples")).to_have_value("100000")
    page.click("#other-file")
    page.set_input_files("#picker", written("a,b\n" + "0,0\n5,5\n" * 15 + "9,0\n"))
    page.fill("#set-k", "3")
    page.click("#review")
    page.click("#start")
    expect(page.get_by_role("alert")).to_contain_text("k = 3, in resample")
    expect(page.locator("#set-k")).to_have_value("3")


def test_a_cancelled_run_leaves_no_seal_to_the_next_file(tmp_path):
    desk, before = Desk(tmp_path), set(threading.enumerate())
    desk.open_demo()
    desk.review(desk.form)
    with desk.lock:
        desk.start()
        desk.cancel()
        desk.open_demo()
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert (os.listdir(tmp_path), desk.step) == ([], "declare")


def test_only_the_printed_link_from_this_origin_is_served(server):
    assert ask(server, "/")[0] == 200
    for path, body in (
        ("/", None),
        ("/static/page.js", None),
        ("/api/state", None),
        ("/api/demo", "{}"),
        ("/download/bundle.zip", None),
    ):
        assert ask(server, path, body, token="")[0] == 403
        assert ask(server, path, body, token=quote("é"))[0] == 403
        assert ask(server, path, body, {"Host": f"example.org:{server.port}"})[0] == 403
        assert ask(server, path, body, {"Origin": "http://example.org"})[0] == 403
    assert ask(server, "/download/..%2Fupload")[0] == 404
    assert ask(server, "/api/review", "[1")[0] == 400


def test_an_oversized_upload_is_refused_unread(server):
    status, answer = ask(
        server, "/api/upload", b"", {"Content-Length": str(limits.UPLOAD_BYTES + 1)}
    )
    assert (status, b"500 MB" in answer) == (413, True)
    assert [path for path in server.private.rglob("*") if path.is_file()] == []


def test_a_file_name_is_only_ever_shown_as_text(server, page):
    name = "../../<img src=x onerror=alert(1)>.csv"
    assert ask(server, f"/api/upload?name={quote(name)}", b"<b>a</b>,c\n1,<i>\n2,<i>\n")[0] == 200
    (folder,) = server.private.iterdir()
    assert (stat.S_IMODE(folder.stat().st_mode), os.listdir(folder), os.listdir()) == (
        0o700,
        ["upload"],
        ["private"],
    )
    page.reload()
    expect(page.locator("#name")).to_have_text(name[6:])
    assert page.locator("main img, table b, table i").count() == 0
