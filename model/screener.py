"""Screening one chart: relevance for every study, then the rules and both models for those that pass."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import Enum, auto
from functools import cached_property, lru_cache
from pathlib import Path

from model.chart import Chart, Kind, Part
from model.judges.arms import with_arms
from model.judges.outcome import concluded
from model.judges.population.chart_features import features_of
from model.judges.population.membership import Membership, membership_of
from model.judges.population.relevance import weigh_relevance
from model.judges.population.subject import Subject
from model.judges.rules.arms import judge_plan
from model.judges.rules.calendar import Calendar
from model.judges.rules.case import Case
from model.judges.rules.records import Records
from model.judges.score.score import Pair, scored
from model.judges.score.suggestions import is_thorough, with_suggestion
from model.judges.score.weights import Weights
from model.learned.models import EncodedChart, EncodedCriteria, Models, load_models
from model.learned.profiles import ModelSettings
from model.learned.second_reader.opinion import SecondOpinion
from model.plan.in_force import plan_in_force
from model.plan.plan import Focus, Plan
from model.policy import Policy
from model.reading.chart import read_chart
from model.reading.notes import reader
from model.screening import Judgment, Outcome, Screening
from model.study import Study
from model.terminology.vocabulary import Vocabulary, load_vocabulary

_STUDIES_KEPT = 5000


class Detail(Enum):
    """Whose criteria a result must show. The outcome is the same whichever is asked for."""

    LISTED = auto()
    RELEVANT = auto()
    EVERYONE = auto()


@dataclass(frozen=True, slots=True)
class _CompiledStudy:
    plan: Plan
    subject: Subject
    policy: Policy
    encoded: EncodedCriteria


class _OpenChart:
    """The work on a chart that all its studies share."""

    def __init__(self, chart: Chart, as_of: date, models: Models) -> None:
        self._models = models
        self.reading = read_chart(chart, models.vocabulary, as_of)
        self.records = Records(self.reading, models.vocabulary)
        self.chart_features = features_of(self.reading, models)
        self.opinion = SecondOpinion(models.second_reader, self.reading.chart.notes) if self.reading.notes else None
        self.is_thorough = is_thorough(self.reading)

    @cached_property
    def encoded(self) -> EncodedChart:
        return self._models.encode_chart(self.reading)

    def case_for(self, study: _CompiledStudy) -> Case:
        calendar, diseases = Calendar(self.reading.as_of, self.reading.as_of), study.plan.focus.diseases
        chart, vocabulary = self.reading.chart, self._models.vocabulary
        return Case(chart, self.records, vocabulary, calendar, study.policy, diseases, self.opinion)

    def changes_on(self, case: Case, *, is_judged: bool) -> date | None:
        birthday = self.reading.next_birthday if is_judged else None  # COMPOSE reads the age
        days = [*case.calendar.turns, *case.calendar.expiries, self.reading.changes_on, birthday]
        return min(filter(None, days), default=None)


class Screener:
    def __init__(self, models: Models, vocabulary: Vocabulary, policy: Policy) -> None:
        self.models, self.vocabulary, self.policy = models, vocabulary, policy
        self.weights = Weights.read()
        self.version = f"rules {_rules_version(policy)}; vocabulary {vocabulary.version}; {models.version}"
        self._compiled = lru_cache(_STUDIES_KEPT)(self._compile)

    def screen(self, chart: Chart, studies: Sequence[Study], as_of: date, *, in_full: bool = False) -> list[Screening]:
        """One for each study. `in_full` judges every criterion, even if the patient is not relevant."""
        pairs = self.examine(chart, studies, as_of, Detail.EVERYONE if in_full else Detail.RELEVANT)
        return [scored(pair, self.weights) for pair in pairs]

    def screen_for_list(self, chart: Chart, studies: Sequence[Study], as_of: date) -> list[Screening]:
        """A pair that is not listed gets the same outcome and summary as from `screen`, but no score or criteria."""
        return [scored(pair, self.weights) for pair in self.examine(chart, studies, as_of, Detail.LISTED)]

    def examine(self, chart: Chart, studies: Sequence[Study], as_of: date, detail: Detail) -> Iterator[Pair]:
        if closed := _why_closed(chart, as_of):
            for study in studies:
                yield Pair(self._result(chart, study, as_of, *closed), None)
        else:
            opened = _OpenChart(chart, as_of, self.models)
            for study in studies:
                yield self._pair(opened, self._compiled(study), detail)

    def _pair(self, chart: _OpenChart, study: _CompiledStudy, detail: Detail) -> Pair:
        plan, case, is_brief = study.plan, chart.case_for(study), detail == Detail.LISTED

        # In the population?
        relevance = weigh_relevance(study.subject, chart.chart_features, case, self.models, briefly=is_brief)
        member = membership_of(
            plan, chart.chart_features, case, self.models, is_likely=self.weights.is_relevant(relevance)
        )
        relevance = relevance.given(member, is_written=plan.is_population_written)
        is_relevant = self.weights.is_relevant(relevance)

        # The rules, which ask the second reader before a note rules anyone out.
        is_judged = is_relevant or detail == Detail.EVERYONE
        criteria = judge_plan(plan, case) if is_judged else ()
        screening = replace(
            self._result(case.chart, plan.study, chart.reading.as_of, *_if_no_sign(plan.focus, member, case)),
            shown=member.shown,
            lacking=member.lacking,
            arms=member.arms,
            changes_on=chart.changes_on(case, is_judged=is_judged),
        )
        if is_brief and (unlisted := _unlisted(screening, criteria) if is_relevant else screening):
            return Pair(unlisted, None)  # no model can change its outcome now

        # The models' signals, for the score.
        criteria = criteria and self._with_signals(criteria, study, chart)
        return Pair(with_arms(replace(screening, criteria=criteria)), relevance)

    def _result(self, chart: Chart, study: Study, as_of: date, outcome: Outcome, summary: str) -> Screening:
        fixed = (chart.patient.id, study.id, as_of, outcome, 0.0)
        return Screening(*fixed, gaps=chart.gaps, summary=summary, produced_by=self.version)

    def describe_device(self) -> str:
        return self.models.device

    def forget(self) -> None:
        """Drops every patient's sentences, phrases and vectors from memory."""
        reader.clear()
        self.models.forget()

    def _compile(self, study: Study) -> _CompiledStudy:
        plan = plan_in_force(study, self.vocabulary)
        return _CompiledStudy(
            plan,
            Subject(plan.focus, self.models),
            self.policy.changed(study.policy),
            self.models.encode_criteria([criterion.wording for criterion in study.criteria]),
        )

    def _with_signals(
        self, judgments: Sequence[Judgment], study: _CompiledStudy, chart: _OpenChart
    ) -> tuple[Judgment, ...]:
        signals = self.models.compare(chart.encoded, study.encoded)
        return tuple(
            with_suggestion(
                replace(judgment, compose=compose, phrase=phrase),
                planned,
                self.models.calibration,
                is_thorough=chart.is_thorough,
            )
            for planned, judgment, (compose, phrase) in zip(study.plan.rules, judgments, signals, strict=True)
        )


def load_screener(
    models: ModelSettings | None = None, policy: Policy | None = None, vocabulary: Vocabulary | None = None
) -> Screener:
    vocabulary = vocabulary or load_vocabulary()
    return Screener(load_models(models or ModelSettings(), vocabulary), vocabulary, policy or Policy())


def _why_closed(chart: Chart, as_of: date) -> tuple[Outcome, str] | None:
    """Why no model may, or need, see this chart."""
    patient = chart.patient
    if chart.withheld:
        return Outcome.SUPPRESSED, chart.withheld
    if patient.deceased and not (patient.died and patient.died.earliest > as_of):
        return Outcome.SUPPRESSED, "Deceased."
    if any(gap.part in (Part.PATIENT, Part.ANY) for gap in chart.gaps) and not (chart.visits or chart.notes):
        return Outcome.UNDETERMINED, "No record of this patient could be read."
    return None


def _unlisted(screening: Screening, criteria: tuple[Judgment, ...]) -> Screening | None:
    """A relevant patient's outcome alone, if the rules keep them off the list."""
    judged = concluded(replace(screening, criteria=criteria, relevant=True))
    return None if judged.outcome.listed else replace(judged, criteria=())


def _if_no_sign(focus: Focus, member: Membership, case: Case) -> tuple[Outcome, str]:
    if member.lacking:
        shown = f"The chart shows {' and '.join(member.shown)}, but no" if member.shown else "No"
        return Outcome.NOT_RELEVANT, f"{shown} record shows {', or '.join(member.lacking)}."
    subject = " or ".join(focus.topics[:3])
    if case.chart.gaps and any(map(case.unread, {target.concept.kind for target in focus.targets} or Kind)):
        return Outcome.UNDETERMINED, f"No record shows {subject}, but part of the chart could not be read."
    return Outcome.NOT_RELEVANT, f"No record shows {subject}."


def _rules_version(policy: Policy) -> str:
    """Changes with the site's policy, and with any code or table of this package, so that an upgrade rescreens."""
    digest = hashlib.sha256(repr(policy).encode())
    for path in sorted(Path(__file__).parent.rglob("*.*")):
        if path.suffix in (".py", ".json", ".toml", ".tsv"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:8]
