"""What a director should do: the headline, the next steps, and what to tell the vendor."""

from dataclasses import dataclass

from segaudit.messages import Language
from segaudit.report.decision import Decision, candidates, decision, failing, fit_in_a_sentence
from segaudit.report.measures import Measures
from segaudit.result import Record


@dataclass(frozen=True)
class Advice:
    record: Record
    say: Language

    @property
    def decision(self) -> Decision:
        return decision(self.record)

    @property
    def headline(self) -> str:
        record, code = self.record, self.decision.headline
        names = [segment.name for segment in failing(record)]
        if code == "weak-segment" and not fit_in_a_sentence(names):
            code = "weak-many"
        elif code == "weak-segment" and len(names) > 1:
            code = "weak-segments"
        facts = {"k": record.proposed, "stable": candidates(record), "count": len(names)}
        return self.say(f"headline-{code}", names=names, **facts)

    @property
    def next_steps(self) -> list[str]:
        record, say, first = self.record, self.say, self.decision.next_step
        steps = [say(f"next-{first}")]
        if reversing := [f"choice-variants-{v.name}" for v in record.variants if v.reverses]:
            steps.append(say("next-reversed", names=reversing))
        if any(each.code == "caution-answer-style" for each in record.cautions):
            steps.append(say("next-answer-style"))
        if first in ("unstable", "threshold"):
            if record.borders and record.borders.decided_by_order:
                steps.append(say("next-ties"))
            steps.append(say("next-diagnosed" if record.diagnosis else "next-diagnose"))
        if record.verdict and self.decision.tone != "good" and (others := candidates(record)):
            steps.append(say("next-candidates", ks=others))
        return steps

    @property
    def vendor_note(self) -> str:
        record, request = self.record, self.say(f"vendor-{self.decision.vendor}")
        if record.judged is None:
            return request
        figures = self.say(
            "vendor-figures-rules" if record.protocol.by_rules else "vendor-figures",
            k=record.proposed,
            resamples=record.judged.resamples,
            **Measures(record, self.say).three(record.judged),
        )
        return f"{figures} {request}"

    @property
    def allowed(self) -> list[str]:
        """What a reader may conclude from this result."""
        record, names = self.record, [segment.name for segment in failing(self.record)]
        codes = ["may-decline"] if self.decision.tone == "bad" else []
        if names:
            codes.append("may-name" if fit_in_a_sentence(names) else "may-name-many")
        if record.solutions:
            codes.append("may-publish-rules" if record.protocol.by_rules else "may-publish")
        if any(solution.flag == "STABLE" for solution in record.solutions):
            codes.append("may-keep")
        return [self.say(code, names=names) for code in (*codes, "may-ask", "may-scope")]

    @property
    def forbidden(self) -> list[str]:
        codes = ["not-unstable"] if self.decision.vendor == "not-reproduced" else []
        codes += ["not-true-k", "not-structure", "not-value", "not-shop"]
        if self.record.protocol.synthetic:
            codes.append("not-observed")
        return [self.say(code) for code in codes]
