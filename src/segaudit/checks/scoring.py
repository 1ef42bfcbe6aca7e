"""Steps 6 and 7: from cross tables to recoveries, flags and the verdict."""

from collections.abc import Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from segaudit import limits
from segaudit.checks.geometry import Geometry
from segaudit.checks.profiles import profile
from segaudit.checks.uncertainty import Estimate, mean_of, reference_of, weakest_of
from segaudit.checks.verdict import LEAST_FAVOURABLE_FIRST, Rule, flag_of
from segaudit.customers.model import Customers
from segaudit.numerics import agreement
from segaudit.protocol.model import Protocol
from segaudit.protocol.spellings import VariantName
from segaudit.resampling.evidence import Evidence
from segaudit.resampling.tasks import Partition
from segaudit.result import (
    Destinations,
    Interval,
    Judgement,
    Segment,
    Solution,
    Split,
    Variant,
    Verdict,
)


def _rule(protocol: Protocol) -> Rule:
    return Rule(
        protocol.min_recovery,
        protocol.min_difference,
        gap_counts=protocol.rule != "margin",
        has_ceiling=protocol.rule == "graded",
    )


def _independent_draws(protocol: Protocol) -> bool:
    """The classic recursion's resamples are not independent, so an interval would mislead."""
    return protocol.generator != "lcg"


def _interval(estimate: Estimate, protocol: Protocol) -> Interval:
    return estimate.interval if _independent_draws(protocol) else None


def follows_from_its_scores(solution: Solution, protocol: Protocol) -> bool:
    """What can be checked of a stored solution without the customers."""
    recoveries = [np.mean(segment.scores or np.nan) for segment in solution.segments]
    weakest = min(recoveries, default=np.nan)
    stored = [*(each.recovery for each in solution.segments), solution.weakest]
    computed = [*recoveries, weakest]
    if not protocol.by_rules:
        reference = np.mean(solution.reference_by_permutation or np.nan)
        stored += [np.nan if x is None else x for x in (solution.reference, solution.difference)]
        computed += [reference, weakest - reference]
    rule, gaps = _rule(protocol), solution.has_all_gaps
    flag = rule.flag(solution.weakest, solution.difference, gaps)
    if solution.borderline and protocol.pursues(solution.k) and solution.weakest_interval:
        low, lead = solution.weakest_interval[0], solution.difference_interval
        measured = Estimate(solution.weakest, solution.weakest - low)
        flag = flag_of(rule.least_favourable(measured, lead and Estimate(lead[0]), gaps))
    return np.allclose(np.array(stored), np.array(computed), 0, 1e-9) and flag == solution.flag


def _rand_scores(tables: np.ndarray) -> np.ndarray:
    return np.array([[agreement.adjusted_rand(table)] for table in tables])


def _jaccard_scores(tables: np.ndarray, partition: Partition) -> np.ndarray:
    """[resample, segment]: with the rebuilt segment of the same name, or else the most alike."""
    rebuilt = partition.model and partition.model.segment_names
    if not rebuilt or not partition.names:
        return agreement.best_jaccard(tables)
    namesakes = [list(rebuilt).index(name) for name in partition.names]
    return agreement.jaccard(tables)[:, range(len(namesakes)), namesakes]


def judge(
    k: int, evidence: Evidence, gaps: bool, protocol: Protocol, whole: bool = False
) -> Judgement:
    """With `whole`, the partition is scored as one, by the adjusted Rand index."""
    rule, tables = _rule(protocol), evidence.of_data(protocol, k)
    score = _rand_scores if whole else agreement.best_jaccard
    scores = score(tables) if whole else _jaccard_scores(tables, evidence.partitions[k])
    weakest = weakest_of(scores)
    references = [score(own) for own in evidence.of_references(protocol, k)]
    reference = reference_of(references) if references else None
    difference = weakest.minus(reference) if reference else None
    lead = difference.value if difference else None
    borderline = _independent_draws(protocol) and rule.borderline(weakest, difference, gaps)
    reason, factor = rule.reason(weakest.value, lead, gaps), None
    if borderline and protocol.pursues(k):
        reason = rule.least_favourable(weakest, difference, gaps)
    elif borderline:
        factor = rule.settling_factor(weakest, difference, gaps)
    return Judgement(
        k=k,
        flag=flag_of(reason),
        reason=reason,
        resamples=len(tables),
        borderline=borderline,
        resamples_to_settle=factor and min(limits.RESAMPLES, factor * protocol.resamples),
        weakest=weakest.value,
        reference=reference.value if reference else None,
        difference=lead,
        weakest_interval=_interval(weakest, protocol),
        difference_interval=_interval(difference, protocol) if difference else None,
        reference_by_permutation=tuple(own.mean(axis=0).min() for own in references),
    )


def solution(
    judgement: Judgement,
    evidence: Evidence,
    geometry: Geometry,
    customers: Customers,
    protocol: Protocol,
) -> Solution:
    k = judgement.k
    partition, shape = evidence.partitions[k], geometry.shape(k)
    names = partition.names or [str(n + 1) for n in range(k)]
    tables, pairs = evidence.of_data(protocol, k), shape.pairs_without_gap
    listed = _segments(names, partition, shape.centres, tables, customers, protocol)
    gapless = None if pairs is None else tuple((names[a], names[b]) for a, b in pairs)
    failing = [s.value_share or 0.0 for s in listed if s.recovery < protocol.min_recovery]
    return Solution(
        **dict(judgement),
        structure=_rule(protocol).structure(judgement.weakest, shape.has_all_gaps),
        pairs_without_gap=gapless,
        within_ss=shape.within_ss,
        failing_value_share=None if listed[0].value_share is None else sum(failing),
        segments=tuple(listed),
    )


def _segments(
    names: Sequence[str],
    partition: Partition,
    centres: np.ndarray,
    tables: np.ndarray,
    customers: Customers,
    protocol: Protocol,
) -> list[Segment]:
    labels, scores = partition.labels, _jaccard_scores(tables, partition)
    went = agreement.destinations(tables)
    listed = []
    for place, name in enumerate(names):
        members, recovery = np.flatnonzero(labels == place), mean_of(scores[:, place])
        dissolved = scores[:, place] <= agreement.DISSOLVED
        value, value_share = customers.value_of(members)
        listed.append(
            Segment(
                name=name,
                size=len(members),
                share=tables[0, place].sum() / tables[0].sum(),
                recovery=recovery.value,
                interval=_interval(recovery, protocol),
                dissolved=int(dissolved.sum()),
                value=value,
                value_share=value_share,
                profile=profile(customers, members, protocol),
                centre=centres[place].tolist(),
                destinations=_destinations(went[:, place], place, names),
                destinations_when_dissolved=(
                    _destinations(went[dissolved, place], place, names) if dissolved.any() else None
                ),
                scores=scores[:, place].tolist(),
            )
        )
    return listed


def _destinations(counts: np.ndarray, own: int, names: Sequence[str]) -> Destinations:
    *shares, split_off, unassigned = (counts.sum(axis=0) / counts.sum()).tolist()
    others = {
        name: shares[place] for place, name in enumerate(names) if place != own and shares[place]
    }
    return Destinations(
        stay=shares[own], split_off=split_off, unassigned=unassigned, segments=others
    )


def verdict(judgements: Sequence[Judgement], protocol: Protocol) -> Verdict | None:
    """If rival recipes were judged at the proposed k too, the least favourable flag counts."""
    if protocol.proposed is None:
        return None
    flags = [each.flag for each in judgements if each.k == protocol.proposed]
    # Only delivered labels that were not reproduced go unscored.
    flag = min(flags, key=LEAST_FAVOURABLE_FIRST.index, default="NOT_REPRODUCED")
    return cast(Verdict, f"PROPOSED_SEGMENTATION_{flag}")


def variant(
    name: VariantName, judgements: list[Judgement], solutions: list[Solution], protocol: Protocol
) -> Variant:
    changed = protocol.for_variant(name)
    own = {"subsample": {"share": changed.subsample_share}, "noise": {"sd": changed.noise_sd}}
    return Variant(
        name=name,
        parameters={"resamples": changed.resamples} | own.get(name, {}),
        verdict=verdict(judgements, protocol),
        reverses=verdict(judgements, protocol) != verdict(solutions, protocol),
        solutions=tuple(judgements),
    )


def splits(partitions: dict[int, np.ndarray]) -> tuple[Split, ...]:
    return tuple(
        Split(
            k=k,
            next_k=more,
            counts=agreement.cross_table(partitions[k], k, partitions[more])[:-1, :-1].tolist(),
        )
        for k, more in pairwise(sorted(partitions))
    )
