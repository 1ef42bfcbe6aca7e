import hashlib
import json
import re
import subprocess
import sys
import types
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import QUICK, RFM, ROOT, blobs, cli, delivered, refused

import segaudit
from segaudit.evidence.bundle import manifest_bytes
from segaudit.evidence.tables import csv_bytes, result_table
from segaudit.numerics.streams import classic_state
from segaudit.protocol.migration import FORMAT

pytestmark = pytest.mark.usefixtures("here")
CLASSIC = {"preset": "classic", "resamples": 8, "seed": 99}


def odd_names():
    return delivered(('Gold, "A"', "Grün", "=B")).rename({"recency": 'r"); stop("\n'})


AUDITS = {
    "demo classic": lambda: segaudit.demo(preset="classic"),
    "ties": lambda: segaudit.audit(
        blobs(130, 3, 3, 4)[0].round(), k=[2, 4], scale="robust", permutations=2, **CLASSIC
    ),
    "delivered": lambda: segaudit.audit(
        odd_names(),
        variables={'r"); stop("\n': "log", "frequency": "none", "basket": "log"},
        labels="segment",
        id="customer_id",
        value="basket",
        **CLASSIC,
    ),
    "demo standard": segaudit.demo,
    "bands of copies": lambda: segaudit.audit(
        np.random.default_rng(0).uniform(size=(1500, 1)) * [1, -3],
        variables=[0, 1],
        k=2,
        proposed=2,
    ),
    "on the threshold": lambda: segaudit.demo(
        k=3, proposed=3, min_recovery=0.99, max_resamples=100
    ),
    "other standard": lambda: segaudit.audit(
        blobs(200, 4, 4)[0] + 20, log1p=[0, 1], scale="minmax", k=[4, 5], seed=5, resamples=50
    ),
}


def unpacked(name):
    result = AUDITS[name]()
    result.write_bundle("b.zip")
    zipfile.ZipFile("b.zip").extractall("the bundle")
    return result


def passes_then_fails(command, result):
    ran = subprocess.run(command, capture_output=True, text=True, timeout=150)
    assert (ran.returncode, ran.stdout.split()[-1:]) == (0, ["PASS"]), ran.stdout + ran.stderr
    exact = result.protocol.preset == "classic"
    assert not exact or f"weakest {result.solutions[0].weakest:.6f}" in ran.stdout
    # Consistent with itself, so that only a recomputation can tell.
    changed = pl.col("recovery", "weakest", "reference") - (1e-8 if exact else 0.08)
    pl.read_csv("the bundle/result.csv").with_columns(changed).write_csv("the bundle/result.csv")
    ran = subprocess.run(command, capture_output=True, text=True, timeout=150)
    assert (ran.returncode, ran.stdout.split()[-1]) == (1, "FAIL")


@pytest.mark.parametrize("name", AUDITS)
def test_the_r_script_passes_and_fails_on_a_changed_result(program, name):
    passes_then_fails([program("Rscript"), "the bundle/replicate.R"], unpacked(name))


@pytest.mark.parametrize("name", ["ties", "delivered"])
def test_the_python_script_passes_and_fails_on_a_changed_result(name):
    passes_then_fails([sys.executable, "-I", "-S", "the bundle/replicate.py"], unpacked(name))


class Cursor:
    """As IBM documents it: a tuple for each case, numbers as floats, text padded with blanks."""

    cases, is_open = (), False

    def __init__(self):
        Cursor.is_open = True

    def fetchall(self):
        return tuple(
            tuple(c.ljust(255) if isinstance(c, str) else float(c) for c in case)
            for case in self.cases
        )

    def close(self):
        Cursor.is_open = False


def test_pspp_loads_the_data_and_the_program_block_passes_on_it(program, monkeypatch, capsys):
    import pyreadstat

    unpacked("delivered")
    step, block = re.fullmatch(
        r"(.*)BEGIN PROGRAM PYTHON3\.\n(.*)END PROGRAM\.\n",
        Path("the bundle/replicate.sps").read_text(),
        re.S,
    ).groups()
    Path("the bundle/step.sps").write_text(step + "SAVE OUTFILE='loaded.sav'.\n")
    said = subprocess.check_output(
        [program("pspp"), "step.sps"], cwd="the bundle", text=True, timeout=60
    )
    assert not re.search("warning|error", said)
    loaded = pyreadstat.read_sav("the bundle/loaded.sav", output_format="polars")[0]
    assert loaded.rows() == [
        (*row[:-1], str(row[-1])) for row in pl.read_csv("the bundle/data.csv").rows()
    ]
    monkeypatch.setitem(sys.modules, "spss", types.SimpleNamespace(Cursor=Cursor))
    for cases, ending in ((loaded.rows(), "PASS"), (loaded.rows()[::-1], "FAIL")):
        monkeypatch.setattr(Cursor, "cases", cases)
        exec(block, {})
        assert (capsys.readouterr().out.split()[-1], Cursor.is_open) == (ending, False)


def test_the_sas_recursion_is_exact_in_doubles_and_its_states_are_right():
    unpacked("demo classic")
    text = Path("the bundle/replicate.sas").read_text()
    formula, state = compile(re.search(r"state = (modz\(modz.*);", text)[1], "sas", "eval"), 12345.0
    for _ in range(360 * 40):
        state = eval(formula, {"modz": float.__mod__, "state": state})
    assert f"first_state = {classic_state(12345, 1)} and state = {state:.0f})" in text
    assert "never been run" in text


def repacked(change, redo_manifest=False):
    with zipfile.ZipFile("b.zip") as original:
        members = {name: original.read(name) for name in original.namelist()}
    change(members)
    if redo_manifest:
        members["manifest.json"] = manifest_bytes(
            {n: hashlib.sha256(d).hexdigest() for n, d in members.items() if n != "manifest.json"}
        )
    with zipfile.ZipFile("changed.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return cli("verify", "changed.zip")


def test_a_changed_byte_in_any_file_fails_and_is_named():
    unpacked("delivered")
    assert cli("verify", "b.zip").exit_code == 0
    for name in zipfile.ZipFile("b.zip").namelist():
        for place in (0, 14, 50, -1):

            def flip(members, name=name, place=place):
                members[name] = bytearray(members[name])
                members[name][place] ^= 2

            ran = repacked(flip)
            assert ran.exit_code != 0
            assert name in ran.stderr
    assert "data.csv" in repacked(lambda members: members.pop("data.csv")).stderr
    assert "../evil.py" in repacked(lambda members: members.update({"../evil.py": b""})).stderr


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        (
            "result.json",
            b'"PROPOSED_SEGMENTATION_NOT_STABLE"',
            b'"PROPOSED_SEGMENTATION_STABLE"',
            "do not follow from the scores",
        ),
        ("result.json", b'"exploratory": true', b'"exploratory": false', "protocol.lock"),
        ("result.csv", b"NOT_STABLE", b"STABLE", "result.csv"),
        ("result.json", b'"mean": 7', b'"mean": 8', "but recomputing gives"),
        ("report.html", b"SEGMENTATION_NOT_STABLE", b"SEGMENTATION_STABLE", "report.html"),
        ("dictionary.csv", b"Days", b"Weeks", "dictionary.csv"),
        ("data.csv", b"28.29", b"28.3", "data.csv"),
        ("protocol.toml", b"0.75", b"0.5", "protocol.toml"),
    ],
)
def test_a_forgery_with_fresh_digests_fails_too(name, old, new, said):
    segaudit.demo(bundle="b.zip", **QUICK)
    ran = repacked(
        lambda members: members.update({name: members[name].replace(old, new)}), redo_manifest=True
    )
    assert ran.exit_code == 1
    assert said in ran.stderr


def test_a_diagnosis_is_verified_too():
    result = segaudit.demo(diagnose=True, bundle="b.zip", **QUICK)
    assert segaudit.verify("b.zip").recomputed
    first, *others = result.diagnosis
    flattering = (first.model_copy(update={"weakest": 0.999}), *others)
    result.model_copy(update={"diagnosis": flattering}).write_bundle("forged.zip")
    assert "diagnosis[0].weakest" in segaudit.verify("forged.zip").describe()[0]


def test_a_damaged_or_oversized_zip_is_refused():
    segaudit.demo(bundle="b.zip", **QUICK)
    assert (
        "unpacks to far more"
        in repacked(lambda members: members.update({"data.csv": bytes(10**8)})).stderr
    )
    Path("b.zip").write_bytes(Path("b.zip").read_bytes()[:5000])
    assert "damaged" in refused(segaudit.verify, "b.zip")


def test_a_bundle_without_rows_holds_none():
    assert "holds customer rows" in cli("demo", "--bundle", "b.zip").stderr
    cli("demo", "--bundle", "b.zip", "--no-rows")
    bundle = zipfile.ZipFile("b.zip")
    assert "data.csv" not in bundle.namelist()
    assert b'<svg class="map"' not in bundle.read("report.html")
    assert "nothing was recomputed" in cli("verify", "b.zip").stdout


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "ward"},
        {"variables": list(RFM), "find_recipe": True},
        {"variables": ["basket"]},
        {"variant": "all", "k": 2},
    ],
)
def test_every_kind_of_audit_verifies(settings):
    segaudit.audit(
        delivered("abcd"),
        **{"variables": RFM, "labels": "segment", "bundle": "b.zip"} | QUICK | settings,
    )
    assert segaudit.verify("b.zip").recomputed


STORED = ROOT / "tests/stored/format-1"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_what_a_release_stored_still_opens_whole(version):
    folder = ROOT / f"tests/stored/format-{version}"
    outcome = segaudit.verify(folder / "bundle.zip")
    assert outcome.recomputed
    assert version > 1 or "from segaudit 0.1.0, another release" in outcome.describe()[0]
    text = zipfile.ZipFile(folder / "bundle.zip").read("result.json")
    result, stored = segaudit.Result.from_json(text), json.loads(text)

    def holds(new, old):
        if isinstance(old, dict):
            return all(key == "format" or holds(new[key], old[key]) for key in old)
        if isinstance(old, list):
            return len(new) == len(old) and all(map(holds, new, old))
        return new == old

    assert holds(result.to_dict(), stored)
    assert result.verdict in result.summary("de")
    assert result.verdict in result.to_html()
    later = next(folder.glob("synthetic-later.csv"), None)
    again = segaudit.audit(folder / "synthetic.csv", protocol=folder / "protocol.toml", later=later)
    assert (again.seals, again.verdict, again.protocol) == (
        result.seals,
        result.verdict,
        result.protocol,
    )


@pytest.mark.parametrize(("shift", "passes"), [(0.004, True), (0.15, False)])
@pytest.mark.parametrize("version", ["0.1.0", segaudit.__version__])
@pytest.mark.parametrize("preset", ["standard", "classic"])
def test_only_standard_from_another_release_may_differ_and_only_within_noise(
    preset, version, shift, passes
):
    content = segaudit.demo(preset=preset, k=3, proposed=3, bundle="b.zip").to_dict()
    solution, content["versions"]["segaudit"] = content["solutions"][0], version
    for segment in solution["segments"]:
        segment["scores"] = [score - shift for score in segment["scores"]]
        segment["recovery"] -= shift
    solution["weakest"] -= shift
    solution["difference"] -= shift
    forged = segaudit.Result.from_json(json.dumps(content))
    files = {
        "result.json": forged.to_json().encode(),
        "result.csv": csv_bytes(result_table(forged)),
    }
    ran = repacked(lambda members: members.update(files), redo_manifest=True)
    assert (ran.exit_code == 0) == (passes and (preset, version) == ("standard", "0.1.0"))
    assert ran.exit_code == 0 or "but recomputing gives" in ran.stderr


@pytest.mark.parametrize("sealed", [False, True])
@pytest.mark.parametrize("value", ["basket", "extra"])
def test_a_bundles_protocol_takes_the_bundles_own_data(sealed, value):
    table = odd_names().with_columns(extra=1.5, spare=0, key=pl.format("K{}", "customer_id"))
    text = table.write_csv(separator=";", decimal_comma=True) + "no customer;;;;;;;\n"
    Path("c.csv").write_text(text)
    variables = dict(zip(table.columns[1:4], RFM.values(), strict=True))
    reading = {"separator": "semicolon", "decimal": "comma", "skip_rows": 362, "exclude": "spare"}
    roles = {"labels": "segment", "id": "key", "value": value}
    segaudit.init("c.csv", "p.toml", variables=variables, **reading, **roles, **QUICK)
    if sealed:
        segaudit.seal("p.toml", "c.csv")
    first = segaudit.audit("c.csv", protocol="p.toml", bundle="b.zip")
    zipfile.ZipFile("b.zip").extractall("unpacked")
    again = segaudit.audit("unpacked/data.csv", protocol="unpacked/protocol.toml")
    assert (again.solutions, again.seals) == (first.solutions, first.seals)
    assert again.customer_table().equals(first.customer_table())


def test_a_bundle_of_format_1_takes_its_own_data_too():
    zipfile.ZipFile(STORED / "bundle.zip").extractall("old")
    again = segaudit.audit("old/data.csv", protocol="old/protocol.toml")
    stored = segaudit.Result.from_json(Path("old/result.json").read_text())
    assert (again.verdict, again.seals) == (stored.verdict, stored.seals)
