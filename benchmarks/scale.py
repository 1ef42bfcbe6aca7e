"""Default audits at one k from the command line: time and peak memory, up to ten million rows."""

import os
import subprocess
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

from files import OPTIONS, customers
from populations import table
from startup import SEGAUDIT


def write(rows, path):
    customers(rows).write_csv(path)


def audit(path):
    """Seconds, and peak memory in GB."""
    began = time.perf_counter()
    command = [SEGAUDIT, "audit", path, *OPTIONS, "--k", "4", "--proposed", "4"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    lines, before = [], None
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100_000, 1_000_000, 10_000_000):
            path = Path(folder, "customers.csv")
            # In a process of its own: a child's peak memory starts from its parent's.
            writer = get_context("spawn").Process(target=write, args=(rows, path))
            writer.start()
            writer.join()
            times, peaks = zip(*(audit(path) for _ in range(2 if rows < 10**7 else 1)), strict=True)
            took = min(times)
            lines.append(
                [
                    f"{rows:,}",
                    f"{took:.1f}",
                    f"{took / before:.1f}×" if before else "",
                    f"{max(peaks):.2f}",
                ]
            )
            before = took
    print(table(["rows", "s", "growth", "peak GB"], lines))
