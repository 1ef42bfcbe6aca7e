"""The recipe search against the audit that follows it, and against a warm run of the demo."""

import subprocess
import sys

import numpy as np
import planted
from files import seconds
from populations import table

import segaudit
from segaudit.api.inputs import Inputs, checked

SHAPES = [(4000, 4), (4000, 95), (100_000, 4), (100_000, 95), (1_000_000, 4), (1_000_000, 95)]
KINDS = ("logs", "quantile scores")


def in_vain():
    """The labels come from a column that the file lacks, so everything has to be tried."""
    lines = []
    for rows, others in SHAPES:
        luck = np.random.default_rng([rows, others])
        frame = planted.customers(rows, luck, others)
        frame["label"] = planted.from_a_missing_column(frame, luck)
        took = seconds(lambda f=frame: checked(Inputs(f), segaudit.Protocol(labels="label")))
        lines.append([f"{rows:,} × {frame.shape[1] - 1}", f"{took:.1f}"])
    return lines


def main():
    command = [sys.executable, "-m", "segaudit", "demo"]
    demo = seconds(lambda: subprocess.run(command, capture_output=True, check=True), 3)
    lines = []
    for rows, others in [(500, 4), *SHAPES]:  # the first only warms up
        for kind in KINDS:
            luck, found = np.random.default_rng([rows, others]), []
            frame = planted.customers(rows, luck, others)
            frame["label"] = planted.RECIPES[kind](frame, luck)

            def read(protocol, frame=frame, found=found):
                return seconds(lambda: found.append(checked(Inputs(frame), protocol).protocol))

            search = read(segaudit.Protocol(labels="label")) - read(found[0])
            audit = seconds(lambda f=frame, p=found[0]: segaudit.audit(f, protocol=p))
            shape = f"{rows:,} × {frame.shape[1] - 1}"
            lines.append(
                [
                    shape,
                    kind,
                    f"{search:.1f}",
                    f"{audit:.1f}",
                    f"{search / max(2 * audit, 3 * demo):.2f}",
                ]
            )
            print(lines[-1], file=sys.stderr)
    print(
        table(
            ["shape", "recipe", "search s", "audit s", "share of the allowance"],
            lines[len(KINDS) :],
        )
    )
    print(f"A warm demo run takes {demo:.2f} s.")
    print(table(["shape", "seconds until the search gives up"], in_vain()))


if __name__ == "__main__":
    main()
