"""Steps 6 and 7: from cross tables to recoveries, flags and the verdict."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from segaudit import limits
from segaudit.checks.geometry import Geometry
from segaudit.checks.profiles import profile
from segaudit.checks.uncertainty import Estimate, mean_of, reference_of, weakest_of
from segaudit.checks.verdict import Rule
from segaudit.customers.model import Customers
from segaudit.numerics import agreement
from segaudit.protocol.model import Protocol
from segaudit.protocol.sections import VariantName
from segaudit.resampling.evidence import Evidence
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
    return Rule(protocol.min_recovery, protocol.min_difference, protocol.rule == "margin-or-gap")


def _independent_draws(protocol: Protocol) -> bool:
    """The classic recursion's resamples are not independent, so an interval would mislead."""
    return protocol.generator != "lcg"


def _interval(estimate: Estimate, protocol: Protocol) -> Interval:
    return estimate.interval if _independent_draws(protocol) else None


def follows_from_its_scores(solution: Solution, protocol: Protocol) -> bool:
    """What can be checked of a stored solution without the customers."""
    recoveries = [np.mean(segment.scores or np.nan) for segment in solution.segments]
    weakest, reference = (
        min(recoveries, default=np.nan),
        np.mean(solution.reference_by_permutation or np.nan),
    )
    stored = [
        *(s.recovery for s in solution.segments),
        solution.weakest,
        solution.reference,
        solution.difference,
    ]
    stable = _rule(protocol).stable(solution.weakest, solution.difference, solution.has_all_gaps)
    agrees = np.allclose(
        stored, np.r_[recoveries, weakest, reference, weakest - reference], 0, 1e-9
    )
    return agrees and stable == (solution.flag == "STABLE")


def _rand_scores(tables: np.ndarray) -> np.ndarray:
    return np.array([[agreement.adjusted_rand(table)] for table in tables])


def _judge(
    k: int, evidence: Evidence, gaps: bool, protocol: Protocol, whole: bool = False
) -> Judgement:
    """With `whole`, the partition is scored as one, by the adjusted Rand index."""
    score, rule = _rand_scores if whole else agreement.best_jaccard, _rule(protocol)
    references = [score(tables) for tables in evidence.of_references(protocol, k)]
    weakest, reference = weakest_of(score(evidence.of_data(protocol, k))), reference_of(references)
    difference = weakest.minus(reference)
    borderline = _independent_draws(protocol) and rule.borderline(weakest, difference, gaps)
    factor = rule.settling_factor(weakest, difference, gaps) if borderline else None
    return Judgement(
        k=k,
        flag="STABLE" if rule.stable(weakest.value, difference.value, gaps) else "NOT_STABLE",
        reason=rule.reason(weakest.value, difference.value, gaps),
        borderline=borderline,
        resamples_to_settle=factor and min(limits.RESAMPLES, factor * protocol.resamples),
        weakest=weakest.value,
        reference=reference.value,
        difference=difference.value,
        weakest_interval=_interval(weakest, protocol),
        difference_interval=_interval(difference, protocol),
        reference_by_permutation=tuple(weakest_of(scores).value for scores in references),
    )


def solution(
    k: int, evidence: Evidence, geometry: Geometry, customers: Customers, protocol: Protocol
) -> Solution:
    labels, shape = evidence.partitions[k].labels, geometry.shape(k)
    names = customers.names if k == len(customers.names) else [str(n + 1) for n in range(k)]
    centres, gapless = shape.centres, shape.pairs_without_gap
    judgement = _judge(k, evidence, gapless == [], protocol)
    listed = _segments(names, labels, centres, evidence.of_data(protocol, k), customers, protocol)
    failing = [s.value_share or 0.0 for s in listed if s.recovery < protocol.min_recovery]
    return Solution(
        **dict(judgement),
        structure=_rule(protocol).structure(judgement.weakest, gapless == []),
        pairs_without_gap=None
        if gapless is None
        else tuple((names[a], names[b]) for a, b in gapless),
        within_ss=shape.within_ss,
        failing_value_share=None if listed[0].value_share is None else sum(failing),
        segments=tuple(listed),
    )


def _segments(
    names: Sequence[str],
    labels: np.ndarray,
    centres: np.ndarray,
    tables: np.ndarray,
    customers: Customers,
    protocol: Protocol,
) -> list[Segment]:
    scores = agreement.best_jaccard(tables)
    went = np.array([agreement.destinations(table) for table in tables])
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
    if protocol.proposed is None:
        return None
    flag = next((each.flag for each in judgements if each.k == protocol.proposed), None)
    if flag is None:  # only delivered labels that were not reproduced go unscored
        return "PROPOSED_SEGMENTATION_NOT_REPRODUCED"
    return (
        "PROPOSED_SEGMENTATION_STABLE" if flag == "STABLE" else "PROPOSED_SEGMENTATION_NOT_STABLE"
    )


def variant(
    name: VariantName, evidence: Evidence, solutions: list[Solution], protocol: Protocol
) -> Variant:
    changed = protocol.for_variant(name)
    judgements = [_judge(s.k, evidence, s.has_all_gaps, changed, name == "ari") for s in solutions]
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
