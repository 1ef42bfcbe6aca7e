"""What several test files share."""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import segaudit
from segaudit import example
from segaudit.api import inputs
from segaudit.cli.commands import main

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
COMMAND = [sys.executable, "-m", "segaudit"]
RFM = {"recency": "log", "frequency": "none", "basket": "log"}
RFM_OPTIONS = ["--log", "recency", "--var", "frequency", "--log", "basket"]
QUICK = {"resamples": 10, "permutations": 2, "reference_resamples": 4, "max_resamples": 0}
STABLE, NOT_STABLE, NOT_REPRODUCED = (
    f"PROPOSED_SEGMENTATION_{end}" for end in ("STABLE", "NOT_STABLE", "NOT_REPRODUCED")
)


def cli(*arguments, **details):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **details)


def blobs(rows=300, k=3, apart=8.0, variables=2, seed=0):
    """Gaussian groups on a circle, `apart` standard deviations apart; and their labels."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % k
    angles = 2 * np.pi * labels / k + 0.7
    values = random.standard_normal((rows, variables))
    values[:, :2] += apart / (2 * np.sin(np.pi / k)) * np.c_[np.cos(angles), np.sin(angles)]
    return values, labels


def delivered(names=("Gold", "Silver", "Bronze")):
    """The synthetic customers with a column of k-means segments under these names."""
    table = segaudit.demo(k=len(names), proposed=len(names), **QUICK).customer_table()
    segment = pl.Series(list(names)).gather(table["segment"].cast(int) - 1)
    return pl.read_csv(example.DATA).with_columns(segment=segment)


def checked(source, **settings):
    protocol = segaudit.Protocol(**{"k": 2} | settings)
    return inputs.checked(inputs.Inputs(source), protocol).customers


def refused(call, *arguments, **settings):
    """The text of the refusal that the call must end in. It must also exist in German."""
    with pytest.raises(segaudit.Refusal) as caught:
        call(*arguments, **settings)
    assert caught.value.explain("de") != caught.value.explain("en")
    return str(caught.value)


def written(content, name="data.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name
