"""Steps 3 to 5 for the data and every reference, cut into tasks and put together again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from segaudit.numerics import agreement
from segaudit.protocol.model import Protocol
from segaudit.recipes.contract import Prepared, Variables
from segaudit.resampling import tasks
from segaudit.resampling.evidence import Evidence
from segaudit.resampling.progress import Progress
from segaudit.resampling.tasks import DATA, Partition, Setup
from segaudit.resampling.workers import Workers, in_order, result_of

# Data sets are in memory together up to this many cells. A task is worth about BATCH_CELLS of work.
CELLS_AT_ONCE, DATASETS_AT_ONCE = 50_000_000, 32
BATCH_CELLS, LARGEST_BATCH = 1_000_000, 10


@dataclass
class _Dataset:
    """One that is being worked on."""

    number: int
    customers: Any  # a handle
    partitions: dict[int, Partition]
    fits: list[tuple[list[int], Any]]  # the whole-file fits under way, each with its k's


class Schedule:
    def __init__(
        self,
        variables: Variables,
        prepared: Prepared,
        setup: Setup,
        workers: Workers,
        progress: Progress,
    ) -> None:
        self._setup, self._workers, self._progress = setup, workers, progress
        self._rows, self._cells = prepared.rows, variables.values.size
        self._variables, self._prepared = workers.share(variables), workers.share(prepared)
        self._steps = replace(prepared, data=None, weights=None)
        # Progress is counted in resamples; this many are as much work as a whole-file fit.
        self._whole_work = setup.protocol.whole_file_starts / setup.protocol.starts

    def gather(self, evidence: Evidence, ks: Sequence[int], wanted: Sequence[Protocol]) -> None:
        """Add to the evidence what it lacks for these protocols, which share their resamples."""
        lacking = _lacking(evidence, ks[0], wanted, self._setup.recipe.has_reference) if ks else {}
        if not lacking:
            return
        protocol = self._setup.protocol
        if evidence.votes is None and (followed := protocol.followed_k) and followed in ks:
            narrowest = np.min_scalar_type(protocol.resamples)
            evidence.votes = np.zeros((self._rows, followed + 1), narrowest)
        work = (self._whole_work + sum(map(len, own.values())) for own in lacking.values())
        self._progress.begin(sum(work))
        numbers = sorted(lacking)
        at_once = int(np.clip(CELLS_AT_ONCE // self._cells, 1, DATASETS_AT_ONCE))
        groups = (numbers[first : first + at_once] for first in range(0, len(numbers), at_once))
        group = [self._begin(number, ks, evidence) for number in next(groups)]
        while group:
            for dataset in group:
                self._collect(dataset, ks)
            # The next ones are partitioned meanwhile: one large fit would leave workers idle.
            ahead = [self._begin(number, ks, evidence) for number in next(groups, [])]
            self._resample(group, ks, lacking, evidence)
            group = ahead

    def partition(self, evidence: Evidence, k: int) -> Partition:
        """Step 4 for the data at one k, ahead of the others."""
        self._collect(self._begin(DATA, [k], evidence), [k])
        return evidence.partitions[k]

    def _batch(self, ks: Sequence[int]) -> int:
        fitting = BATCH_CELLS // (self._cells * len(ks)) if self._setup.recipe.compiled else 1
        return int(np.clip(fitting, 1, LARGEST_BATCH))

    def _begin(self, number: int, ks: Sequence[int], evidence: Evidence) -> _Dataset:
        """Set steps 3 and 4 going."""
        workers, setup = self._workers, self._setup
        if number == DATA:
            dataset = _Dataset(number, self._prepared, evidence.partitions, [])
        else:
            customers = workers.derive(tasks.reference, self._variables, self._steps, setup, number)
            dataset = _Dataset(number, customers, {}, [])
        wanted = [k for k in ks if k not in dataset.partitions]
        apart = self._batch(ks) == 1 and not setup.recipe.one_fit_for_all_k
        for own in filter(None, [[k] for k in wanted] if apart else [wanted]):
            future = workers.submit(tasks.partition, dataset.customers, setup, number, own)
            dataset.fits.append((own, future))
        return dataset

    def _collect(self, dataset: _Dataset, ks: Sequence[int]) -> None:
        for own, future in dataset.fits:
            dataset.partitions.update(zip(own, result_of(future, self._progress), strict=True))
            self._progress.advance(self._whole_work * len(own) / len(ks))

    def _resample(
        self,
        group: list[_Dataset],
        ks: Sequence[int],
        lacking: dict[int, dict[str, range]],
        evidence: Evidence,
    ) -> None:
        batch, work = self._batch(ks), []
        for dataset in group:
            originals = self._workers.share({k: dataset.partitions[k].labels for k in ks})
            given = tasks.rebuild, dataset.customers, originals, self._setup, dataset.number
            for scheme, numbers in lacking[dataset.number].items():
                work += [
                    (*given, scheme, numbers[at : at + batch])
                    for at in range(0, len(numbers), batch)
                ]
        results = in_order(self._workers, work, self._progress)
        for (*_, number, scheme, _), outcomes in zip(work, results, strict=True):
            for tables, homes in outcomes:
                for k, table in tables.items():
                    evidence.tables[number, scheme, k].append(table)
                if homes is not None and evidence.votes is not None:
                    agreement.add_votes(homes, evidence.votes)
            self._progress.advance(len(outcomes))


def _lacking(
    evidence: Evidence, k: int, wanted: Sequence[Protocol], with_reference: bool
) -> dict[int, dict[str, range]]:
    """By data set and scheme, the numbers of the resamples that are still to be made."""
    lacking: dict[int, dict[str, range]] = defaultdict(dict)
    for each in wanted:
        for number in range(1 + each.permutations * with_reference):
            count = each.resamples if number == DATA else each.reference_resamples
            done = len(evidence.tables[number, each.scheme, k])
            if count > done + len(lacking.get(number, {}).get(each.scheme, ())):
                lacking[number][each.scheme] = range(done, count)
    return lacking
