import json
import os
import resource
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from support import COMMAND, NOT_STABLE, RFM_OPTIONS, ROOT, blobs, cli, refused

import segaudit
from segaudit import example
from segaudit.report.command import Paths, audit_command

pytestmark = pytest.mark.usefixtures("here")
AUDIT = ["audit", example.DATA, *RFM_OPTIONS, "--k", "2-4"]


def run(*arguments, **details):
    return subprocess.run([*COMMAND, *arguments], text=True, **{"capture_output": True} | details)


def test_json_is_alone_on_standard_output_and_equals_pythons(demo):
    printed = json.loads(run(*AUDIT, "--proposed", "4", "--json", "--report", "r.html").stdout)
    assert (printed["format"], printed["verdict"], printed["proposed"], printed["customers"]) == (
        2,
        NOT_STABLE,
        4,
        360,
    )
    assert printed["solutions"] == demo.to_dict()["solutions"]
    assert json.loads(cli(*AUDIT, "--json").stdout)["verdict"] is None


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("--proposed 4", 0),
        ("--proposed 4 --gate", 1),
        ("--proposed 3 --gate", 0),
        ("--gate", 1),
        ("--proposed 9", 2),
        ("--resamples x", 2),
        ("--threads 0", 2),
        ("--customers c.csv", 2),
    ],
)
def test_exit_codes(options, code):
    assert cli(*AUDIT, *options.split()).exit_code == code


def test_the_printed_command_gives_the_same_protocol():
    pl.read_csv(example.DATA).rename({"basket": "-it's $x"}).write_csv("my file.csv")
    settings = {
        "variables": {"-it's $x": "log1p", "recency": "none", "frequency": "log"},
        "k": [2, 5],
        "preset": "classic",
        "resamples": 6,
        "variant": ["ari"],
        "min_recovery": 0.8,
        "synthetic": True,
    }
    result = segaudit.audit("my file.csv", **settings)
    again = cli(*shlex.split(audit_command(result.protocol, Paths.of(result)))[1:], "--json")
    assert json.loads(again.stdout)["protocol"] == result.to_dict()["protocol"]


def test_no_output_replaces_an_input_or_another_output():
    shutil.copy(example.DATA, "c.csv")
    os.link("c.csv", "same.csv")
    assert "is an input" in refused(segaudit.audit, "c.csv", proposed=2, customers="same.csv")
    assert "is an input" in refused(segaudit.audit("c.csv", k=2).write_report, "./c.csv")
    assert "is an input" in refused(
        segaudit.rfm, "c.csv", id="a", date="b", amount="c", output="c.csv"
    )
    assert "Reports are .html" in refused(segaudit.audit, "c.csv", report="r.pdf")
    assert "two outputs" in refused(segaudit.audit, "c.csv", report="x", bundle="x")
    assert "does not exist" in refused(segaudit.audit, "c.csv", report="nowhere/x")
    assert Path("c.csv").read_bytes() == example.DATA.read_bytes()


@pytest.mark.parametrize("option", ["--report", "--bundle", "--customers"])
def test_a_full_disk_leaves_the_old_output_and_nothing_else(demo, option):
    Path("out").write_text("old")
    ran = run(
        "demo",
        option,
        "out",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert (ran.returncode, os.listdir(), Path("out").read_text()) == (2, ["out"], "old")
    assert "cannot be written" in ran.stderr


def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    assert run("demo", capture_output=False, stdout=writer, stderr=subprocess.PIPE).stderr == ""
    os.close(writer)


def test_ctrl_c_ends_a_run_and_leaves_nothing(demo):
    pl.DataFrame(blobs(100_000)[0]).write_parquet("c.parquet")
    process = subprocess.Popen(
        [*COMMAND, "audit", "c.parquet", "--resamples", "100000", "--report", "r.html"],
        stderr=subprocess.PIPE,
        text=True,
    )
    while "left" not in (line := process.stderr.readline()):
        assert line
    process.send_signal(signal.SIGINT)
    assert (process.wait(30), process.stderr.read().strip(), os.listdir()) == (
        130,
        "",
        ["c.parquet"],
    )


def test_a_cancelled_run_raises_and_its_threads_end():
    class Impatient(segaudit.Progress):
        def changed(self):
            self.cancel()

    with pytest.raises(segaudit.Cancelled):
        segaudit.audit(blobs(50_000)[0], resamples=100_000, progress=Impatient())


def test_help_loads_neither_numba_nor_polars():
    for arguments in (["--help"], ["audit", "--help"]):
        imports = run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        assert "click" in imports
        assert not {"numba", "polars", "numpy"} & {
            line.split()[-1] for line in imports.splitlines()
        }


def test_with_nowhere_to_cache_kernels_are_compiled_and_that_is_said():
    shutil.copytree(ROOT / "src/segaudit", "segaudit", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [Path("segaudit"), *filter(Path.is_dir, Path("segaudit").rglob("*"))]:
        (folder / "__pycache__").touch()  # a file in the folder's place stops root too
    blocked = str(Path("segaudit/__pycache__").absolute())
    ran = run(
        "demo", env=os.environ | {"HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": ""}
    )
    assert NOT_STABLE in ran.stdout
    assert "Preparing the program" in ran.stderr


def test_a_missing_extra_names_its_command(monkeypatch):
    for module in ("distributed", "uvicorn"):
        monkeypatch.setitem(sys.modules, module, None)
    assert 'pip install ".[dask]"' in cli(*AUDIT, "--scheduler", "tcp://127.0.0.1:1").stderr
    assert 'pip install ".[web]"' in cli("serve").stderr
