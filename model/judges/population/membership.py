"""Whether a chart shows each part of a study's population.

A part is lacking only where the chart could have shown it: it has coded history, that part of it was read, and neither
its codes nor its notes give a sign. A chart of notes alone lacks nothing.
"""

from dataclasses import dataclass, replace

from model.chart import Kind
from model.drafters.population.choices import SPREAD
from model.judges.population.chart_features import SAME_THING, ChartFeatures
from model.judges.population.presentations import presentations_of
from model.judges.population.signs import signs_of
from model.judges.rules.case import Case
from model.judges.rules.evaluate import evaluate
from model.judges.rules.logic import all_hold, any_holds, at_least
from model.judges.rules.signs import sign_of
from model.learned.models import Models
from model.plan import tree
from model.plan.plan import Plan
from model.plan.tree import Has, Rule
from model.plan.tumour_leaves import Extent
from model.reading.tumours.sites import METASTASIS
from model.screening import ArmFit


@dataclass(frozen=True, slots=True)
class Membership:
    """Of the parts that all share, and those of the open arm that the patient comes nearest to."""

    shown: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()
    is_whole: bool = False  # there are parts, and every one is shown
    arms: tuple[ArmFit, ...] = ()

    def is_relevant(self, *, is_likely: bool, is_written: bool) -> bool:
        """A population that a person wrote says all there is to say of who is relevant."""
        return not self.lacking and (is_likely or (is_written and self.is_whole))


def membership_of(
    plan: Plan, chart_features: ChartFeatures, case: Case, models: Models, *, is_likely: bool
) -> Membership:
    """Fainter signs cost more, so they are sought only in a patient who shows something of the study already."""
    signs = [_Signs(chart_features, case, None).of_part(part.rule) for part in plan.population]
    if is_likely or any(signs):
        closer = _Signs(chart_features, case, models)
        signs = [
            closer.of_part(part.rule) if sign is False else sign
            for part, sign in zip(plan.population, signs, strict=True)
        ]

    def within(arm: str) -> Membership:
        own = [
            (p.in_words, sign) for p, sign in zip(plan.population, signs, strict=True) if not p.arms or arm in p.arms
        ]
        shown, lacking = (tuple(words for words, sign in own if sign is wanted) for wanted in (True, False))
        return Membership(shown, lacking, is_whole=0 < len(shown) == len(own))

    by_arm = {arm: within(arm.name) for arm in plan.arms}
    nearest = min(
        by_arm, key=lambda a: (not a.takes_patients, len(by_arm[a].lacking), -len(by_arm[a].shown)), default=None
    )
    arms = tuple(ArmFit(arm.name, arm.takes_patients, lacking=each.lacking) for arm, each in by_arm.items())
    return replace(by_arm[nearest], arms=arms) if nearest else within("")


@dataclass(frozen=True, slots=True)
class _Signs:
    chart_features: ChartFeatures
    case: Case
    models: Models | None  # with them, a disease's own treatments and results count, and so do other words for it

    def of_part(self, rule: Rule) -> bool | None:
        """Codes say that a cancer has spread, and seldom that it has come back or cannot be removed."""
        is_of_notes = all(isinstance(leaf, Extent) and leaf.state not in SPREAD for leaf in tree.leaves(rule))
        return (self.of(rule) or None) if is_of_notes and not self.chart_features.words.has_notes else self.of(rule)

    def of(self, rule: Rule) -> bool | None:
        """True if anything shows it, False if it is lacking, and None if the chart cannot tell."""
        match rule:
            case tree.AllOf(parts):
                return all_hold(map(self.of, parts))
            case tree.AnyOf(parts) | tree.Ambiguous(parts):
                return any_holds(map(self.of, parts))
            case tree.AtLeast(count, parts):
                return at_least(count, map(self.of, parts))
            case Has() if not (rule.allergy or rule.own or isinstance(rule.concept, tree.ConceptSet)):
                if self._shows(rule):
                    return True
            case Extent() if rule.defines_population and self._is_silent(rule):
                # The tumour's history leaves out a spread that may be regional, which is still a sign.
                if rule.state in SPREAD and self._shows(Has(self.case.vocabulary[METASTASIS])):
                    return True
            case _:
                answer = evaluate(rule, replace(self.case, is_deciding=True), wanted=True)
                if answer.holds or (answer.holds is None and answer.evidence and answer.likely_verdict is not False):
                    return True
                needs_no_record = isinstance(rule, tree.Special | tree.Admitted | tree.InFamily | tree.Age | tree.SexIs)
                if answer.verify or (answer.holds is None and needs_no_record and not answer.by_silence):
                    return None
        return False if self._would_show(rule) else None

    def _is_silent(self, rule: Rule) -> bool:
        """Asked as an exclusion, it would be cleared for want of any record."""
        answer = evaluate(rule, self.case, wanted=False)
        return answer.holds is False and answer.by_silence

    def _shows(self, rule: Has) -> bool:
        if signs_of(replace(rule, suspected=True), self.case)[0] is not False:
            return True
        if not self.models:
            return False
        concept, vocabulary = rule.concept, self.case.vocabulary
        own = (each for each in presentations_of(concept, vocabulary) if each.disease.is_a(concept))
        others = [rule.definition, sign_of(rule, vocabulary), *(finding for each in own for finding in each.findings)]
        if any(evaluate(other, self.case, wanted=True).holds for other in others if other):
            return True
        unplaced = self.chart_features.phrases[self.chart_features.unplaced]  # [phrases, width]
        likeness = self.models.calibrate(unplaced @ self.models.embed([concept.name])[0])
        return bool(likeness.max(initial=0) >= SAME_THING)

    def _would_show(self, rule: Rule) -> bool:
        asked = rule.part if isinstance(rule, tree.Counted) else rule
        kind = (
            asked.concept.kind
            if isinstance(asked, Has | tree.Measured | tree.Tested | tree.Changed)
            else Kind.DIAGNOSIS
        )
        kind = Kind.ALLERGY if isinstance(asked, Has) and asked.allergy else kind
        coded = self.chart_features.words.coded
        is_kept = Kind.DIAGNOSIS in coded and (kind != Kind.DRUG or kind in coded)
        if isinstance(asked, Has) and self.case.records.unresolved(asked.concept, allergy=asked.allergy):
            return False  # a code that nothing explains may be the very thing
        return is_kept and not self.case.unread(kind)
