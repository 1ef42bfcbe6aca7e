"""What a result means, in sentences. Terminal, report and notebook all take theirs from here."""

from segaudit.messages import Language
from segaudit.report import delivered, seals, source
from segaudit.report.advice import Advice
from segaudit.report.cautions import Cautions
from segaudit.report.command import Paths
from segaudit.report.decision import failing
from segaudit.report.later import later_in_words
from segaudit.report.measures import Measures
from segaudit.report.reasons import Reasons
from segaudit.report.rules import rules_in_words, scores_in_words
from segaudit.report.stakes import Stakes
from segaudit.result import Record


class Findings:
    def __init__(self, record: Record, say: Language, paths: Paths | None = None) -> None:
        self.record, self.say = record, say

        self.advice = Advice(record, say)
        self.stakes = Stakes(record, say)
        self.cautions = Cautions(record, say)
        self.measures = Measures(record, say)
        self.reasons = Reasons(record, say)
        self.failing = failing(record)

        self.how_made = list(delivered.how_made(record, say))
        self.other_recipes = list(delivered.other_recipes(record, paths or Paths.of(record), say))
        self.scores = list(scores_in_words(record.protocol, record.borders, say))
        self.rules = rules_in_words(record.protocol, say)
        self.later = later_in_words(record, say)

        self.status = seals.status(record, say)
        self.seals = seals.seals_in_words(record, say)
        self.scope = source.scope(record, say)
        self.choice = source.choice_of_columns(record, say)
        self.reading = source.how_read(record, say)
        self.notable_reading = source.how_read(record, say, routine=False)
