"""Screening one chart: relevance for every study, then the rules and both models for those that pass."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache, partial

from model.chart import Chart, Kind
from model.held_chart import HeldChart, memory_of
from model.judges.arms import with_arms
from model.judges.inquiry import Inquiry, is_open
from model.judges.outcome import concluded
from model.judges.population.membership import Membership, membership_of
from model.judges.population.relevance import Weighing
from model.judges.population.subject import Subject
from model.judges.rules.arms import judge_plan
from model.judges.rules.case import Case, ChartHead
from model.judges.score.score import Pair, scored
from model.judges.score.weights import Weights
from model.judges.suggestions import Calibrator, with_suggestion
from model.learned.models import EncodedCriteria, Models, load_models
from model.learned.profiles import ModelSettings
from model.memory.pickles import of_study
from model.memory.remembered import using
from model.memory.stored_chart import StoredChart
from model.memory.version import code_digest
from model.plan.in_force import plan_in_force
from model.plan.plan import Focus, Plan
from model.policy import Policy
from model.reading.caches import forget_texts
from model.screening import Detail, Judgment, Outcome, Screening
from model.study import Study
from model.terminology.vocabulary import Vocabulary, load_vocabulary

_STUDIES_KEPT = 5000
_NO_PARTS = Membership()

Asked = tuple[Judgment, Inquiry]


@dataclass(frozen=True, slots=True)
class _CompiledStudy:
    plan: Plan
    subject: Subject
    policy: Policy
    encoded: EncodedCriteria


class Screener:
    def __init__(self, models: Models, vocabulary: Vocabulary, policy: Policy) -> None:
        self.models, self.vocabulary, self.policy = models, vocabulary, policy
        self.weights, self.calibrator = Weights.read(), Calibrator.of(models.checkpoint)
        code = code_digest()
        rules = hashlib.sha256(f"{policy!r} {code}".encode()).hexdigest()[:8]
        self.version = f"rules {rules}; vocabulary {vocabulary.version}; {models.version}"
        self._readers = f"{code}-{vocabulary.version}"  # the version of all that reads a chart or drafts a plan
        self._compiled = lru_cache(_STUDIES_KEPT)(self._compile)

    def screen(
        self,
        chart: Chart | StoredChart,
        studies: Sequence[Study],
        as_of: date,
        detail: Detail = Detail.RELEVANT,
        *,
        in_full: bool = False,
    ) -> list[Screening]:
        """One for each study. `in_full` judges every criterion, even if the patient is not relevant."""
        pairs = self.examine(chart, studies, as_of, Detail.EVERYONE if in_full else detail)
        return [scored(pair, self.weights) for pair in pairs]

    def examine(self, chart: Chart | StoredChart, studies: Sequence[Study], as_of: date, detail: Detail) -> list[Pair]:
        held = HeldChart(chart, as_of, self.models, self._readers)
        if closed := held.why_closed():
            return [Pair(self._result(held.chart, study, as_of, *closed), None) for study in studies]
        with using(memory_of(chart)):
            pairs = [self._pair(held, self._compiled(study), detail) for study in studies]
        held.leave_additions()
        return pairs

    def _pair(self, chart: HeldChart, study: _CompiledStudy, detail: Detail) -> Pair:
        plan, case = study.plan, chart.case_for(study.plan, study.policy)

        # In the population? For most pairs the index can tell, and the chart stays shut.
        weighing = Weighing(study.subject, chart.features, case, self.models)
        is_likely, is_written = weighing.is_likely(self.weights.is_relevant), plan.is_population_written
        member = membership_of(plan, chart.features, case, self.models, is_likely=is_likely)
        is_relevant = member.is_relevant(is_likely=is_likely, is_written=is_written)
        screening = self._result(case.chart, plan.study, chart.as_of, *_if_no_sign(plan.focus, member, case), member)

        # The rules, which ask the second reader before a note rules anyone out.
        is_judged = is_relevant or detail == Detail.EVERYONE
        criteria = judge_plan(plan, case) if is_judged else ()
        if brief := _in_brief(screening, criteria, detail, is_relevant=is_relevant):
            return Pair(replace(brief, changes_on=chart.changes_on(case, is_judged=is_judged)), None)

        # COMPOSE and the phrase ranker pick what bears on each open criterion, and the second reader answers it.
        if criteria:
            judgments = self._with_signals(criteria, study, chart)
            for index, asked in self._asked(judgments, study, chart, case).items():
                judgments[index] = with_suggestion(*asked, self.calibrator)
            criteria = tuple(judgments)

        # What the score is made from.
        relevance = weighing.relevance().given(member, is_written=is_written)
        screening = replace(screening, criteria=criteria, changes_on=chart.changes_on(case, is_judged=is_judged))
        return Pair(with_arms(screening), relevance)

    def _result(
        self,
        chart: ChartHead,
        study: Study,
        as_of: date,
        outcome: Outcome,
        summary: str,
        member: Membership = _NO_PARTS,
    ) -> Screening:
        return Screening(
            *(chart.patient.id, study.id, as_of, outcome, 0.0),
            gaps=chart.gaps,
            summary=summary,
            produced_by=self.version,
            shown=member.shown,
            lacking=member.lacking,
            arms=member.arms,
        )

    def describe_device(self) -> str:
        return self.models.device

    def forget(self) -> None:
        """Drops every patient's sentences, phrases and vectors from memory."""
        forget_texts()
        self.models.forget()

    def _compile(self, study: Study) -> _CompiledStudy:
        draft = partial(plan_in_force, study, self.vocabulary)
        plan = of_study(f"plan {self._readers}", repr(study), draft, self.vocabulary)
        return _CompiledStudy(
            plan,
            Subject(plan.focus, self.models),
            self.policy.changed(study.policy),
            self.models.encode_criteria([criterion.wording for criterion in study.criteria]),
        )

    def inquiries(self, chart: Chart, studies: Sequence[Study], as_of: date) -> Iterator[dict[int, Asked]]:
        """For each study, its open criteria by their index, before any suggestion. Training learns from these."""
        held = HeldChart(chart, as_of, self.models, self._readers)
        for study in map(self._compiled, studies):
            case = held.case_for(study.plan, study.policy)
            yield self._asked(self._with_signals(judge_plan(study.plan, case), study, held), study, held, case)

    def _with_signals(self, judgments: Sequence[Judgment], study: _CompiledStudy, chart: HeldChart) -> list[Judgment]:
        signals = zip(judgments, self.models.compare(chart.encoded, study.encoded), strict=True)
        return [replace(judgment, compose=compose, phrase=phrase) for judgment, (compose, phrase) in signals]

    def _asked(
        self, judgments: Sequence[Judgment], study: _CompiledStudy, chart: HeldChart, case: Case
    ) -> dict[int, Asked]:
        return {
            index: (judgment, chart.inquirer.inquire(planned, judgment, case))
            for index, (planned, judgment) in enumerate(zip(study.plan.rules, judgments, strict=True))
            if is_open(judgment) and not judgment.verify
        }


def load_screener(
    models: ModelSettings | None = None, policy: Policy | None = None, vocabulary: Vocabulary | None = None
) -> Screener:
    vocabulary = vocabulary or load_vocabulary()
    return Screener(load_models(models or ModelSettings(), vocabulary), vocabulary, policy or Policy())


def _in_brief(
    screening: Screening, criteria: tuple[Judgment, ...], detail: Detail, *, is_relevant: bool
) -> Screening | None:
    """The result without the models' signals or a score, if no more is asked. No model can change its outcome."""
    needs_score = detail in (Detail.RELEVANT, Detail.EVERYONE)
    if needs_score or (detail == Detail.NEAR and (is_relevant or screening.lacks_one)):
        return None
    if not is_relevant:
        return screening
    judged = concluded(replace(screening, criteria=criteria, relevant=True))
    if detail == Detail.COUNTED:
        return judged
    return None if judged.outcome.listed else replace(judged, criteria=())


def _if_no_sign(focus: Focus, member: Membership, case: Case) -> tuple[Outcome, str]:
    if member.lacking:
        shown = f"The chart shows {' and '.join(member.shown)}, but no" if member.shown else "No"
        return Outcome.NOT_RELEVANT, f"{shown} record shows {', or '.join(member.lacking)}."
    subject = " or ".join(focus.topics[:3])
    if case.chart.gaps and any(map(case.unread, {target.concept.kind for target in focus.targets} or Kind)):
        return Outcome.UNDETERMINED, f"No record shows {subject}, but part of the chart could not be read."
    return Outcome.NOT_RELEVANT, f"No record shows {subject}."
