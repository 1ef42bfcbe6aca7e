"""A whole default audit against the best scikit-learn loop, other peers and R's fpc, on all cores.

segaudit runs in full, whole-file fits, gap check and profiles included. The peers are timed on
a sample of the 200 resamples, half of them on a permuted file, and are spared all else.
Install faiss-cpu and scikit-learn-intelex to have them compared too.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from files import seconds
from peers import CORES, OTHERS, RESAMPLES, Peers, scikit_learn
from populations import KS, SHAPES, table, timing_input

import segaudit

FPC = """x <- as.matrix(read.csv("{file}", header = FALSE)); suppressMessages(library(fpc))
cat(system.time(for (k in 2:6) suppressWarnings(clusterboot(x, B = {count} - 1, count = FALSE,
  clustermethod = kmeansCBI, krange = k, runs = 10, bootmethod = "boot")))[["elapsed"]])"""


def audit_seconds(values):
    segaudit.audit(timing_input(500, 3, True))  # loads the kernels
    return seconds(lambda: segaudit.audit(values, k=KS), 3 if len(values) <= 6000 else 1)


def compiled_for_avx2():
    """A process whose kernels use nothing that a Haswell processor lacks."""
    os.environ |= {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
    process = ProcessPoolExecutor(1, get_context("spawn"))
    process.submit(audit_seconds, timing_input(500, 3, True)).result()
    del os.environ["NUMBA_CPU_NAME"], os.environ["NUMBA_CPU_FEATURES"]
    return process


def fpc_seconds(values, count):
    """As if it were spread perfectly over the cores. None without R and fpc, or on a time-out."""
    if len(values) > 6000 or not shutil.which("Rscript"):
        return None
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        np.savetxt(file.name, values, delimiter=",")
        try:
            script = FPC.format(file=file.name, count=count)
            took = float(subprocess.check_output(["Rscript", "-e", script], timeout=120))
        except subprocess.SubprocessError:
            return None
    return took / count * RESAMPLES / CORES


def main():
    lines, ratios = [], []
    with Peers() as peers, compiled_for_avx2() as avx2:
        for loop in (scikit_learn, *OTHERS.values()):
            peers.warm_up(loop)
        for rows, variables in SHAPES:
            for kind in ("grouped", "structureless"):
                values = timing_input(rows, variables, kind == "grouped")
                sampled = 40 if rows <= 6000 else 4
                ours, narrow = audit_seconds(values), avx2.submit(audit_seconds, values).result()
                peer = peers.seconds(scikit_learn, values, sampled)
                others = {
                    n: peers.seconds(loop, values, sampled // 2) for n, loop in OTHERS.items()
                }
                fastest, fpc = min(others, key=others.get), fpc_seconds(values, 10)
                ratios.append([peer / ours, peer / narrow, others[fastest] / ours])
                own, for_avx2, other = (f"{ratio:.1f}×" for ratio in ratios[-1])
                line = [
                    f"{rows:,} × {variables}",
                    kind,
                    f"{ours:.2f}",
                    f"{peer:.1f}",
                    own,
                    for_avx2,
                ]
                lines.append([*line, f"{other} ({fastest})", f"{fpc / ours:.0f}×" if fpc else "–"])
                print(*lines[-1], file=sys.stderr)
    for name, row in (
        ("geometric mean", np.exp(np.log(ratios).mean(0))),
        ("lowest", np.min(ratios, 0)),
    ):
        lines.append([name, "", "", "", *(f"{ratio:.1f}×" for ratio in row), ""])
    heads = ["shape", "data", "segaudit s", "scikit-learn s", "ratio", "compiled for AVX2"]
    print(table([*heads, "to the fastest other peer", "to fpc"], lines))


if __name__ == "__main__":
    main()
