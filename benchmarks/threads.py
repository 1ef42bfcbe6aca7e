"""What a second thread gives a default audit: the quickest of several runs, taken in turns."""

from files import seconds
from populations import KS, table, timing_input

import segaudit


def line(rows, variables):
    values, times = timing_input(rows, variables, True), {1: [], 2: []}
    for count in [1, 2] * (10 if rows <= 6000 else 2):
        times[count].append(
            seconds(lambda count=count: segaudit.audit(values, k=KS, threads=count))
        )
    one, two = map(min, times.values())
    return [f"{rows:,} × {variables}", f"{one:.3f}", f"{two:.3f}", f"{one / two:.2f}×"]


if __name__ == "__main__":
    segaudit.demo()
    shapes = [(150, 3), (360, 3), (2000, 3), (2000, 25), (6000, 4), (100_000, 3)]
    print(table(["shape", "one thread s", "two threads s", "ratio"], [line(*s) for s in shapes]))
