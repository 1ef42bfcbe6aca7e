"""Every path that users take, in tenfold steps of rows, variables, k and resamples."""

import http.client
import json
import subprocess
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import polars as pl
import pyreadstat
from files import OPTIONS, VARIABLES, customers, seconds, transactions
from populations import table, timing_input
from reading import read_and_check
from sklearn.preprocessing import scale
from startup import SEGAUDIT

import segaudit
from segaudit.checks import gap
from segaudit.numerics import segments

ROWS = (10_000, 100_000, 1_000_000)
AT_FOUR = {"variables": VARIABLES, "id": "id", "k": 4, "proposed": 4}


def command(*arguments):
    subprocess.run([SEGAUDIT, *arguments], check=True, capture_output=True)


class Page:
    """The server of `segaudit serve`, asked as the page asks it."""

    def __enter__(self):
        self.process = subprocess.Popen(
            [SEGAUDIT, "serve", "--no-browser"], stdout=subprocess.PIPE, text=True
        )
        self.link = urlsplit(self.process.stdout.readline().strip())
        self.revision = 0
        return self

    def __exit__(self, *_):
        self.process.terminate()

    def ask(self, action, body=None, **query):
        connection = http.client.HTTPConnection(self.link.netloc)
        address = (
            f"/api/{action}?{self.link.query}&{urlencode(query | {'revision': self.revision})}"
        )
        connection.request("GET" if body is None else "POST", address, body)
        state = json.load(connection.getresponse())
        self.revision = state["revision"]
        return state

    def start(self, file):
        self.ask("upload", Path(file).read_bytes())
        variables = [{"name": name, "transform": how} for name, how in VARIABLES.items()]
        for name, value in (AT_FOUR | {"variables": variables}).items():
            self.ask("enter", json.dumps({"name": name, "value": value}))
        self.ask("go-on", "{}")
        while self.ask("state")["step"] == "checking":
            time.sleep(0.01)
        self.ask("start", "{}")

    def audit(self, file):
        """Gives the slowest answer during the run."""
        self.start(file)
        slowest, state = 0.0, {"step": "running"}
        while state["step"] == "running":
            time.sleep(0.05)
            slowest = max(slowest, seconds(lambda: state.update(self.ask("state"))))
        assert state["step"] == "result"
        return slowest

    def cancel(self, file):
        """Gives the seconds from a cancel in mid-run until the server's cores are idle."""
        self.start(file)
        while self.ask("state")["share"] < 0.2:
            time.sleep(0.05)
        began, ticks = time.perf_counter(), None
        self.ask("cancel", "{}")
        while ticks != (ticks := Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]):
            time.sleep(0.05)
        return time.perf_counter() - began


def by_rows(rows, page):
    frame = customers(rows)
    frame.write_csv("c.csv")
    frame.write_parquet("c.parquet")
    frame.with_columns(id=pl.format("K-{}", "id"), basket=pl.format("{} €", "basket")).write_csv(
        "euro.csv"
    )
    pyreadstat.write_sav(frame.to_pandas(), "c.sav")
    transactions(rows).write_csv("log.csv")
    readers = {
        "CSV": "c.csv",
        "CSV with text ids and € signs": "euro.csv",
        "Parquet": "c.parquet",
        "SPSS": "c.sav",
    }
    if (
        subprocess.run("readstat -f c.sav c.sas7bdat", shell=True, capture_output=True).returncode
        == 0
    ):
        readers["SAS"] = "c.sas7bdat"
    if rows < ROWS[-1]:
        frame.to_pandas().to_excel("c.xlsx", index=False)
        readers["xlsx"] = "c.xlsx"
    for name, file in readers.items():
        yield f"read and check {name}", seconds(lambda file=file: read_and_check(file), 2)
    yield (
        "`rfm`, command",
        seconds(
            lambda: command(
                "rfm",
                "log.csv",
                "--id",
                "id",
                "--date",
                "date",
                "--amount",
                "amount",
                "-o",
                "r.csv",
            )
        ),
    )
    yield "`init`, command", seconds(lambda: command("init", "c.csv", "-o", f"{rows}.toml"))
    yield "`seal`, command", seconds(lambda: command("seal", f"{rows}.toml", "c.csv"))
    yield (
        "audit, command",
        seconds(lambda: command("audit", "c.csv", *OPTIONS, "--k", "4", "--proposed", "4")),
    )
    answers, results = [], []
    yield (
        "audit, page, from upload to verdict",
        seconds(lambda: answers.append(page.audit("c.csv"))),
    )
    yield "page: slowest answer during that audit", answers[0]
    if rows == ROWS[-1]:
        yield "page: from cancel to idle cores", page.cancel("c.csv")
    yield "audit, Python", seconds(lambda: results.append(segaudit.audit(frame, **AT_FOUR)))
    yield (
        "audit, `classic`",
        seconds(lambda: segaudit.audit(frame, **AT_FOUR | {"id": None}, preset="classic")),
    )
    for name in ("subsample", "ari", "noise", "more-resamples")[: 1 if rows == ROWS[-1] else 4]:
        yield (
            f"audit with variant `{name}`",
            seconds(lambda name=name: segaudit.audit(frame, **AT_FOUR, variant=name)),
        )
    (result,) = results
    frame.with_columns(segment=result.customer_table()["segment"]).write_csv("labelled.csv")
    frame.with_columns(pl.col("recency").shuffle(0)).write_csv("later.csv")
    found = "audit", "labelled.csv", "--labels", "segment", "--id", "id"
    yield "audit with the recipe to be found, command", seconds(lambda: command(*found))
    yield "the same with a later period", seconds(lambda: command(*found, "--later", "later.csv"))
    labels = result.customer_table()["segment"].cast(int).to_numpy() - 1
    points = np.asfortranarray(scale(np.log(frame.drop("id").to_numpy())))
    yield (
        "gap check",
        seconds(
            lambda: gap.pairs_without_gap(
                gap.spread_ties(points, 1), segments.means(points, labels, 4)
            )
        ),
    )
    yield "customer table", seconds(lambda: result.write_customers("t.csv"))
    if rows < ROWS[-1]:
        yield "customer table as xlsx", seconds(lambda: result.write_customers("t.xlsx"))
    yield "charts", seconds(lambda: result.write_figures("charts"))
    yield "report", seconds(lambda: result.write_report("r.html"))
    yield "bundle", seconds(lambda: result.write_bundle("b.zip"))
    yield "`verify`, command", seconds(lambda: command("verify", "b.zip"))


def by_steps():
    def audit(rows=10_000, variables=3, **settings):
        values = timing_input(rows, variables, True)
        return f"{seconds(lambda: segaudit.audit(values, **{'k': 4} | settings)):.2f}"

    return [
        ["variables 3, 30, 300", *(audit(variables=count) for count in (3, 30, 300))],
        ["k = 2, 20", *(audit(k=k) for k in (2, 20)), ""],
        [
            "resamples 100, 1,000, 10,000",
            *(audit(resamples=count) for count in (100, 1000, 10_000)),
        ],
    ]


if __name__ == "__main__":
    for preset in ("standard", "classic"):
        segaudit.demo(preset=preset, variant="all", resamples=2).to_html()
    times = {}
    with tempfile.TemporaryDirectory() as folder, Page() as page, chdir(folder):
        customers(1000).write_csv("c.csv")
        page.audit("c.csv")
        for rows in ROWS:
            for name, took in by_rows(rows, page):
                times.setdefault(name, dict.fromkeys(ROWS, "–"))[rows] = f"{took:.2f}"
    print(
        table(
            ["seconds at k = 4", *(f"{rows:,} rows" for rows in ROWS)],
            [[name, *own.values()] for name, own in times.items()],
        )
    )
    print(
        table(
            ["seconds for an audit of 10,000 × 3 at k = 4, but for", "first", "second", "third"],
            by_steps(),
        )
    )
