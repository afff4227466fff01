"""Screening one chart: relevance for every study, then rules and models for those that pass."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from model.chart import Chart
from model.criteria.parser import Parsed, parse_criterion
from model.focus import Focus, find_focus
from model.models import EncodedCriteria, Models, load_models
from model.notes import reader
from model.outcome import concluded
from model.policy import Policy
from model.profiles import ModelSettings
from model.reading import read_chart
from model.relevance.old import Match, match_focus
from model.rules.calendar import Calendar
from model.rules.case import Case
from model.rules.judge import judge_criteria
from model.rules.records import Records
from model.screening import Outcome, Screening
from model.study import Criterion, Study
from model.terminology.vocabulary import Vocabulary, load_vocabulary


@dataclass(frozen=True, slots=True)
class _Compiled:
    criteria: tuple[tuple[Criterion, Parsed], ...]
    focus: Focus
    policy: Policy
    encoded: EncodedCriteria


class Screener:
    def __init__(self, models: Models, vocabulary: Vocabulary, policy: Policy) -> None:
        self.models, self.vocabulary, self.policy = models, vocabulary, policy
        self.version = f"rules {hashlib.sha256(repr(policy).encode()).hexdigest()[:8]}; vocabulary {vocabulary.version}; {models.version}"
        self._compile = lru_cache(maxsize=5000)(self._compiled)

    def describe_device(self) -> str:
        return self.models.device

    def forget(self) -> None:
        """Drops every patient's sentences, phrases and vectors from memory."""
        reader.clear()
        self.models.forget()

    def _compiled(self, study: Study) -> _Compiled:
        criteria = tuple((c, parse_criterion(c, self.vocabulary)) for c in study.criteria)
        return _Compiled(
            criteria,
            find_focus(study, criteria, self.vocabulary),
            self.policy.changed(study.policy),
            self.models.encode_criteria([c.wording for c in study.criteria]),
        )

    def screen(self, chart: Chart, studies: Sequence[Study], as_of: date, *, in_full: bool = False) -> list[Screening]:
        blank = Screening(
            chart.patient.id, "", as_of, Outcome.SUPPRESSED, 0.0, gaps=chart.gaps, produced_by=self.version
        )
        if chart.withheld or (
            chart.patient.deceased and not (chart.patient.died and chart.patient.died.earliest > as_of)
        ):
            return [replace(blank, study=study.id, summary=chart.withheld or "Deceased.") for study in studies]
        reading = read_chart(chart, self.vocabulary, as_of)
        records, encoded = Records(reading, self.vocabulary), None
        results = []
        for study in studies:
            compiled = self._compile(study)
            case = Case(
                reading.chart,
                records,
                self.vocabulary,
                Calendar(as_of, as_of),
                compiled.policy,
                compiled.focus.diseases,
            )
            match, reason = match_focus(compiled.focus, case)
            relevant = match >= Match.POSSIBLE or compiled.focus.is_open or (match and not compiled.focus.targets)
            outcome = Outcome.UNDETERMINED if chart.gaps else Outcome.NOT_RELEVANT
            result = replace(
                blank, study=study.id, outcome=outcome, summary=reason, relevant=bool(relevant), score=0.01
            )
            if relevant or in_full:
                encoded = encoded or self.models.encode_chart(reading)
                signals = self.models.compare(encoded, compiled.encoded)
                criteria = tuple(
                    replace(j, compose=c, phrase=p)
                    for j, (c, p) in zip(judge_criteria(compiled.criteria, case), signals, strict=True)
                )
                result = concluded(replace(result, criteria=criteria, score=0.1 + 0.2 * match))
            results.append(replace(result, changes_on=min(case.calendar.turns | case.calendar.expiries, default=None)))
        return results


def load_screener(
    models: ModelSettings | None = None, policy: Policy | None = None, vocabulary: Vocabulary | None = None
) -> Screener:
    vocabulary = vocabulary or load_vocabulary()
    return Screener(load_models(models or ModelSettings(), vocabulary), vocabulary, policy or Policy())
