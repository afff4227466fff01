"""Who a study is for: the things that all its patients have, and that a chart would record.

A part is drafted only where the inclusions leave no way round it. It is stripped of the words that narrow it, since
it asks only for a sign: "severe asthma" is "asthma" here, and the criterion's own rule judges the rest.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from model.chart import Kind
from model.criteria import tree
from model.criteria.tree import Has, Measured, Rule, Tense, Tested
from model.criteria.tumour_leaves import Extent
from model.plan.arms import without_arms
from model.plan.choices import SPREAD, Choices, are_kinds, broadest, with_kinds_merged, without_implied
from model.plan.language.cursor import RuleError
from model.plan.language.names import Names
from model.plan.language.reading import read_rule
from model.plan.plan import Focus, PlannedRule, PopulationPart
from model.relevance.focus import CIRCUMSTANCES, HEALTHY_COHORT, are_related
from model.study import Author, Study
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary
from model.tumours.extent import BLOOD
from model.tumours.history import State
from model.tumours.sites import CANCER, METASTASIS

_MOST_COMBINATIONS = 16
# A chart is often silent about these, and their kinds, in those who have them.
_SELDOM_RECORDED = {
    *(f"diagnosis:{name}" for name in ("symptom or sign", "abnormal finding", "social circumstance", "frailty")),
    *(f"diagnosis:{name}" for name in ("disability", "immobility", "overweight", "sedentary lifestyle")),
    *(f"diagnosis:{name}" for name in ("breastfeeding", "perimenopause", "prepubertal state", "nonadherence")),
    *(f"diagnosis:{name}" for name in ("hypoglycemia", "health care need", "non-smoker")),
    *(f"procedure:{name}" for name in ("diagnostic procedure", "evaluation and care", "conservative treatment")),
    *("procedure:physical therapy", "drug:vaccine", "drug:nutrient or fluid", "drug:NSAID", "drug:acetaminophen"),
}
_TOO_WIDE = CIRCUMSTANCES | frozenset(
    {
        "diagnosis:alcohol use",
        "procedure:surgery",
        "procedure:major surgery",
        "drug:anti-inflammatory drug",
        "drug:analgesic",
    }
)
_EXTENTS = {state.value: Extent(state) for state in (*SPREAD, State.RECURRENT, State.UNRESECTABLE)}
_OFFERS_A_CHOICE = re.compile(r"\b(?:or|either|any|one of|following|includ\w+|such as|e\.?g)\b|\w/\w|\n", re.IGNORECASE)
# What is named may then be someone else's, still to come, or asked of only some patients.
_NOT_ASKED_OUTRIGHT = re.compile(
    r"^\W*(?:for|among|when)\b|\b(?:risk|suspect\w*|suspicion|suggestive|symptoms?|signs?|family|relatives?|parents?"
    r"|mothers?|partners?|care\w*|contacts?|screening for|prevent\w*|allow\w*|permit\w*|may|can|regardless|plan\w*"
    r"|intend\w*|candidates?|controls?|cohorts?|groups?|arms?)\b",
    re.IGNORECASE,
)
_WHO = re.compile(
    r"\b(?:in|among|for) ((?:\w+ ){0,2}(?:patients|people|persons|adults|children|women|men|smokers|subjects)"
    r" (?:living )?with (?!.*\b(?:without|versus|vs|compared)\b)[^:;]+)",
    re.IGNORECASE,
)
_WASHOUT = re.compile(r"\b(?:since|recover\w*|elapsed|wash-?out|discontinu\w+|stopp\w+|off|must be|should be)\b", re.I)
_PAST = re.compile(r"\b(?:history|prior|previous\w*|past|surviv\w+|after|post|had|episodes?)\b", re.IGNORECASE)


def draft_population(
    study: Study, rules: Sequence[PlannedRule], focus: Focus, vocabulary: Vocabulary
) -> tuple[PopulationPart, ...]:
    inclusions = [each for each in rules if each.wanted and not each.criterion.is_limit]
    inclusions = [each for each in inclusions if not isinstance(each.rule, tree.Remark)]
    if any(HEALTHY_COHORT.search(each.criterion.wording) for each in inclusions if not each.arms):
        return ()  # its patients and its controls have nothing in common
    drafter = _Drafter(study, focus, vocabulary)
    by_arms: dict[tuple[str, ...], list[Choices]] = {(): []}
    for each in inclusions:
        by_arms.setdefault(each.arms, []).extend(drafter.parts_of(each))
    named = [concept for parts in by_arms.values() for part in parts for concept in _concepts(part)]
    by_arms[()] += (part for part in _of_title(study, focus, vocabulary) if not _is_among(part, named))
    asked = [concept for parts in by_arms.values() for part in parts for concept in _concepts(part)]
    if len(by_arms) == 1 and not any(concept.is_a(target.concept) for concept in asked for target in focus.targets):
        by_arms[()] = [*_subject(study, focus, vocabulary), *by_arms[()]]
    return tuple(
        PopulationPart(tree.any_of(part), Author.GRAMMAR, arms=arms)
        for arms, parts in by_arms.items()
        for part in without_implied(with_kinds_merged(parts, vocabulary), by_arms[()] if arms else [])
    )


def with_other_kinds(focus: Focus, population: Sequence[PopulationPart], vocabulary: Vocabulary) -> Focus:
    """A study whose title names some of the cancers that it takes is about the others too."""
    targets = list(focus.targets)
    for part in population:
        choices = [
            leaf for leaf in tree.leaves(part.rule) if isinstance(leaf, Has) and "broad" not in leaf.concept.tags
        ]
        own = [leaf for leaf in choices if leaf.concept in focus.diseases]
        targets += (
            Has(leaf.concept, suspected=True, tense=leaf.tense)
            for leaf in choices
            if any(are_kinds(leaf, each, vocabulary) for each in own)
            and not any(leaf.concept.is_a(target.concept) for target in targets)
        )
    return replace(focus, targets=tuple(targets))


def read_part(text: str, names: Names) -> Rule:
    """A part of the population asks for something. What a patient must not have belongs to the criteria."""
    rule = read_rule(text, names)
    for node in tree.walk(rule):
        if isinstance(node, tree.Not | tree.If | tree.Unless | tree.Unread | tree.ForPerson | tree.Remark):
            word = re.search(r"\b(?:NOT|IF|UNLESS)\b|\[", text) or re.search(r"\S+", text)
            start, end = word.span() if word else (0, 0)
            advice = "the population names what a chart shows, joined by AND and OR. Put the rest in a criterion."
            raise RuleError(text, start, end, advice)
    return rule


class _Drafter:
    def __init__(self, study: Study, focus: Focus, vocabulary: Vocabulary) -> None:
        self._focus, self._vocabulary = focus, vocabulary
        named = (mention.concepts[0] for text in (study.title, *study.conditions) for mention in vocabulary.find(text))
        specific = (concept for concept in named if "broad" not in concept.tags and concept.kind != Kind.DRUG)
        self._stated = {*specific, *(target.concept for target in focus.targets)}
        self._titled_extents = [each for word, each in _EXTENTS.items() if word in study.title.lower().split()]

    def parts_of(self, planned: PlannedRule) -> list[Choices]:
        parts = [part for part in self._needed(planned.rule) if self._is_borne_out(part, planned)]
        is_read = planned.understood and not any(isinstance(leaf, tree.ForPerson) for leaf in tree.leaves(planned.rule))
        if planned.author != Author.GRAMMAR or planned.criterion.for_person or (is_read and planned.sureness.is_sure):
            return parts
        if not is_read and not planned.denies:
            parts += self._named(planned)
        # The words that were not read may offer another of the study's diseases.
        others = self._focus.targets
        return [
            broadest([*part, *(Has(o.concept, tense=o.tense) for o in others if self._is_another_kind(o, part))])
            for part in parts
        ]

    def _is_stated(self, concept: Concept) -> bool:
        """Whether the study's title or conditions bear it out."""
        return any(are_related(concept, each) for each in self._stated)

    def _is_another_kind(self, leaf: Has, part: Choices) -> bool:
        return any(are_kinds(leaf, each, self._vocabulary) for each in part)

    def _is_borne_out(self, part: Choices, planned: PlannedRule) -> bool:
        """A result or an age is only ever another way to show the study's own disease: an unmeasured one is unknown."""
        if any(isinstance(leaf, tree.Special) and not leaf.defines_population for leaf in part):
            return False
        if planned.author == Author.LANGUAGE_MODEL and not planned.checked_by:
            return False
        if any(concept.kind == Kind.DIAGNOSIS and self._is_stated(concept) for concept in _concepts(part)):
            return True
        if all(isinstance(leaf, Extent) for leaf in part) and any(each in part for each in self._titled_extents):
            return True
        if not (planned.may_rule_out() and all(isinstance(leaf, Has | tree.Admitted | tree.Special) for leaf in part)):
            return False
        treatments = [concept for concept in _concepts(part) if concept.kind != Kind.DIAGNOSIS]
        return not treatments or planned.author == Author.PERSON or self._asks_for(treatments, planned)

    def _asks_for(self, treatments: Sequence[Concept], planned: PlannedRule) -> bool:
        """A criterion as often names a treatment to say how long ago it must have ended, if there was one."""
        wording = planned.criterion.wording
        mentions = self._vocabulary.find(wording)
        short = {m.concepts[0] for m in mentions if wording[m.start : m.end].isupper()}  # "ADT" is many things
        is_spelled_out = not all(concept in short and concept.kind == Kind.DRUG for concept in treatments)
        is_hedged = planned.denies or _WASHOUT.search(wording) or _NOT_ASKED_OUTRIGHT.search(wording)
        return planned.understood and is_spelled_out and not is_hedged

    def _needed(self, rule: Rule) -> list[Choices]:
        """What everyone who meets the rule has: one leaf of each of these."""
        match rule:
            case tree.AllOf(parts):
                return [choices for part in parts for choices in self._needed(part)]
            case tree.AnyOf(parts) | tree.Ambiguous(parts) | tree.AtLeast(_, parts):
                return _either([self._needed(part) for part in parts])
            case tree.Unless(part, exception):
                return _either([self._needed(part), self._needed(exception)])
            case tree.Counted(part):
                return self._needed(part)
            case Has():
                unread = " ".join(qualifier.text for qualifier in rule.qualifiers if not qualifier.understood)
                is_hedged = _NOT_ASKED_OUTRIGHT.search(unread) or _OFFERS_A_CHOICE.search(unread)
                is_subject = any(rule.concept.is_a(disease) for disease in self._focus.diseases)
                if is_hedged and not is_subject:
                    return []
                return [*((sign,) for sign in [_as_sign(self._narrowed(rule))] if sign), *_extents(rule)]
            case Measured() | Tested() | tree.Age() | tree.SexIs() | tree.Admitted() | tree.Special():
                return [(rule,)]
        return []

    def _narrowed(self, rule: Has) -> Has:
        """ "Cancer (of breast)" is breast cancer."""
        texts = [f"{rule.concept.name} {each.text}" for each in rule.qualifiers if each.text.startswith("of ")]
        named = (m.concepts[0] for text in texts for m in self._vocabulary.find(text) if m.end - m.start == len(text))
        return replace(rule, concept=next((concept for concept in named if concept.is_a(rule.concept)), rule.concept))

    def _named(self, planned: PlannedRule) -> list[Choices]:
        """An unread inclusion that names what the study is about asks for that, or for something named beside it."""
        wording = without_arms(planned.criterion.wording)
        tense = Tense.EVER if _PAST.search(wording) else Tense.PLAIN
        named = [Has(concept, tense=tense) for concept in planned.concepts if concept.kind != Kind.OBSERVATION]
        signs = [sign for each in named if (sign := _as_sign(each))]
        own = [s for s in signs if self._is_stated(s.concept) and (s.concept.kind == Kind.DIAGNOSIS or _goes_on(s))]
        if not own or _NOT_ASKED_OUTRIGHT.search(wording):
            return []
        if not _OFFERS_A_CHOICE.search(wording):
            return [(sign,) for sign in own]
        if any(self._is_stated(each.concept) and not _is_recorded(each.concept) for each in named):
            return []
        results = [leaf for leaf in tree.leaves(planned.rule) if isinstance(leaf, Measured | Tested)]
        return [broadest([*signs, *results])]


def _either(ways: list[list[Choices]]) -> list[Choices]:
    shared = [choices for choices in ways[0] if all(choices in way for way in ways)]
    ways = [[choices for choices in way if choices not in shared] for way in ways]
    if prod(map(len, ways)) > _MOST_COMBINATIONS:
        ways = [sorted(way, key=lambda choices: not _concepts(choices))[:1] for way in ways]
    parts = [broadest([leaf for choices in chosen for leaf in choices]) for chosen in product(*ways)]
    # Beside "lung OR breast cancer" and "recurrent OR metastatic", "lung cancer OR metastatic" only confuses.
    pure = [part for part in parts if len(_concepts(part)) in (0, len(part))]
    return [*shared, *(pure if any(map(_concepts, pure)) else parts)]


def _extents(rule: Has) -> list[Choices]:
    """How far a cancer has gone, where the words before its name say so."""
    is_solid = CANCER in rule.concept.ancestors and BLOOD not in rule.concept.ancestors
    if not is_solid or rule.tense == Tense.PLANNED or rule.suspected:
        return []
    if rule.concept.id == METASTASIS:
        return [(Extent(State.METASTATIC),)]
    worded = ([_EXTENTS.get(word) for word in qualifier.text.split(" or ")] for qualifier in rule.qualifiers)
    return [broadest([each for each in choices if each]) for choices in worded if all(choices)]


def _as_sign(rule: Has) -> Has | None:
    concept = rule.concept
    if rule.own or rule.allergy or rule.suspected or rule.tense == Tense.PLANNED or not _is_recorded(concept):
        return None
    if concept.kind == Kind.DRUG:
        return Has(concept, tense=Tense.EVER)
    if concept.kind == Kind.PROCEDURE:  # "undergoing bypass surgery" is not in the chart yet
        return Has(concept, tense=Tense.EVER) if rule.tense == Tense.EVER or rule.window or _goes_on(rule) else None
    if rule.window and rule.window.relation == "within" and concept.lasts_days is not None:
        return Has(concept, window=rule.window)
    is_past = rule.tense == Tense.EVER or (rule.window and rule.window.relation != "for")
    return Has(concept, tense=Tense.EVER if is_past else Tense.PLAIN)


def _goes_on(treatment: Has) -> bool:
    return "procedure:dialysis" in treatment.concept.ancestors


def _is_recorded(concept: Concept) -> bool:
    is_vague = "symptom" in concept.tags or len(concept.ancestors) == 1 or concept.id in _TOO_WIDE
    return not is_vague and _SELDOM_RECORDED.isdisjoint(concept.ancestors)


def _concepts(part: Choices) -> list[Concept]:
    return [leaf.concept for leaf in part if isinstance(leaf, Has)]


def _of_title(study: Study, focus: Focus, vocabulary: Vocabulary) -> Iterator[Choices]:
    """ "... in patients with gout and diabetes" says whom it is for, where the study is about those diseases too."""
    who = _WHO.search(study.title)
    if who and not (focus.takes_healthy or _OFFERS_A_CHOICE.search(who[1]) or _NOT_ASKED_OUTRIGHT.search(who[1])):
        named = {mention.concepts[0] for mention in vocabulary.find(who[1])}
        yield from (
            (sign,)
            for each in focus.targets
            if each.concept in named and (sign := _as_sign(Has(each.concept, tense=each.tense)))
        )


def _is_among(part: Choices, named: Sequence[Concept]) -> bool:
    return any(are_related(concept, other) for concept in _concepts(part) for other in named)


def _subject(study: Study, focus: Focus, vocabulary: Vocabulary) -> Iterator[Choices]:
    """Where no inclusion asks for the study's subject, its title and conditions do, if we know all that they name."""
    is_known = all(vocabulary.find(condition) for condition in study.conditions)
    is_only_way = not (focus.required or focus.is_open or focus.takes_healthy)
    if is_known and is_only_way and focus.diseases and all(_is_recorded(each.concept) for each in focus.targets):
        yield broadest([Has(target.concept, tense=target.tense) for target in focus.targets])
