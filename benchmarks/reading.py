"""Reading and checking, and RFM, against plain polars on the clean file."""

import tempfile
from pathlib import Path

import polars as pl
from files import VARIABLES, customers, seconds, transactions
from populations import table

import segaudit
from segaudit.api.inputs import load_table
from segaudit.customers.check import check


def read_and_check(path, variables=VARIABLES):
    protocol = segaudit.Protocol(variables=variables, id="id")
    return check(load_table(path, protocol)[0], protocol)


def plain_rfm(path):
    log = pl.read_csv(path, schema_overrides={"date": pl.Date})
    recency = (log["date"].max() - pl.col("date").max()).dt.total_days() + 1
    made = log.group_by("id").agg(
        recency=recency, frequency=pl.col("date").n_unique(), monetary=pl.col("amount").sum()
    )
    return made.with_columns(basket=pl.col("monetary") / pl.col("frequency"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        clean, german, log = (Path(folder, name) for name in ("clean", "german", "log"))
        customers(1_000_000).write_csv(clean)
        text = customers(1_000_000).write_csv(
            separator=";", decimal_comma=True, line_terminator="\r\n"
        )
        german.write_bytes(f"Kundenübersicht\r\n\r\n{text}".encode("cp1252"))
        transactions(10_000_000).write_csv(log)
        jobs = {
            "1,000,000 customers, clean CSV": (
                lambda: read_and_check(clean),
                lambda: pl.read_csv(clean),
                9,
            ),
            "the same in cp1252, with a title, semicolons and decimal commas": (
                lambda: read_and_check(german),
                lambda: pl.read_csv(clean),
                9,
            ),
            "10,000,000 transactions to RFM": (
                lambda: segaudit.rfm(log, id="id", date="date", amount="amount"),
                lambda: plain_rfm(log),
                3,
            ),
        }
        lines = []
        for name, (ours, plain, repeats) in jobs.items():
            own, base = seconds(ours, repeats), seconds(plain, repeats)
            lines.append([name, f"{own:.3f}", f"{base:.3f}", f"{own / base:.1f}×"])
    print(table(["job", "segaudit s", "plain polars s", "ratio"], lines))
