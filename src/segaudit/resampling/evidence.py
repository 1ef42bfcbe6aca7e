"""What the resamples have shown. Every figure of an audit derives from these cross tables."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from segaudit.numerics import agreement
from segaudit.protocol.sections import ResamplingSection
from segaudit.resampling.tasks import DATA, Partition


@dataclass
class Evidence:
    partitions: dict[int, Partition] = field(default_factory=dict)  # of the data, by k
    # By (data set, scheme, k): one cross table for each resample, in order.
    tables: dict[tuple[int, str, int], list[np.ndarray]] = field(
        default_factory=lambda: defaultdict(list)
    )
    # votes[customer, segment] at the k followed; the last column is "no segment".
    votes: np.ndarray | None = None

    def of_data(self, declared: ResamplingSection, k: int) -> np.ndarray:
        return agreement.stacked(self.tables[DATA, declared.scheme, k][: declared.resamples])

    def of_references(self, declared: ResamplingSection, k: int) -> list[np.ndarray]:
        """Empty for a recipe that has no reference."""
        own = (self.tables[n, declared.scheme, k] for n in range(1, declared.permutations + 1))
        return [
            agreement.stacked(tables[: declared.reference_resamples]) for tables in own if tables
        ]
