"""What Windows would do, as far as Linux can imitate it; and what IBM SPSS and SAS demand."""

import os
import re
import subprocess
import tomllib
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from packaging.requirements import Requirement
from support import COMMAND, ROOT

import segaudit
from segaudit import example
from segaudit.report.command import Paths, audit_command

pytestmark = pytest.mark.usefixtures("here")


def printed(encoding, *arguments, **variables):
    environment = os.environ | {"PYTHONIOENCODING": encoding} | variables
    return subprocess.check_output([*COMMAND, *arguments], env=environment)


@pytest.mark.parametrize("encoding", ["cp1252", "cp850"])
def test_an_old_code_page_loses_no_minus_sign(encoding):
    text = printed(encoding, "demo", "--lang", "de").decode(encoding)
    assert re.search(r"Differenz +-0,\d\d", text)
    assert "Schwächstes" in text
    assert "?" not in text


def test_a_redirected_protocol_keeps_its_names():
    names = {"recency": "Größe €", "frequency": "Częstość 🙂"}
    pl.read_csv(example.DATA).rename(names).write_csv("c.csv")
    Path("p.toml").write_bytes(printed("cp1252", "init", "c.csv", "--lang", "de"))
    variables = tomllib.loads(Path("p.toml").read_text("utf-8"))["variables"]
    assert [each["name"] for each in variables] == [*names.values(), "basket"]


def test_windows_gets_time_zones_from_a_package():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (zones,) = (each for each in map(Requirement, declared) if each.name == "tzdata")
    assert zones.marker.evaluate({"sys_platform": "win32"})
    days = pl.Series([datetime(2026, 1, day, 12, tzinfo=UTC) for day in (1, 5)])
    log = {"id": [1, 2], "day": days.dt.convert_time_zone("Europe/Berlin"), "paid": [3, 4]}
    pl.DataFrame(log).write_parquet("log.parquet")
    roles = ["--id", "id", "--date", "day", "--amount", "paid"]
    printed("utf-8", "rfm", "log.parquet", *roles, "-o", "c.csv", PYTHONTZPATH="")
    assert pl.read_csv("c.csv")["recency"].to_list() == [5, 1]


def test_the_repeat_command_is_quoted_for_powershell():
    protocol = segaudit.Protocol(variables=["it's $x", "a’b", "@c", "plain"], k=[2, 5])
    assert audit_command(protocol, Paths(r"C:\my data\c.csv"), windows=True) == (
        r"segaudit audit 'C:\my data\c.csv' --var 'it''s $x' --var 'a’’b' --var '@c' "
        "--var plain --k '2,5'"
    )


def test_the_scripts_keep_to_the_limits_of_spss_and_sas():
    values = np.random.default_rng(0).random((110, 120)) + 1
    segaudit.audit(values, log1p=range(120), k="2-9", preset="classic", resamples=2, bundle="b.zip")
    bundle = zipfile.ZipFile("b.zip")
    assert max(map(len, bundle.read("replicate.sps").splitlines())) <= 251
    sas = bundle.read("replicate.sas").decode()
    parameters = re.search(r"%macro recover\((.*)\)", sas)[1].split(", ")
    assert not {"file", "run", "list", "input", "include"} & set(parameters)
    assert (
        re.search(r"freq (\w+);", sas)[1] in re.search(r"data seeds\(keep=(.*)\)", sas)[1].split()
    )
