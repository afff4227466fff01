"""A first draft of a study's population. A part is drafted only where the study leaves no way round it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod

from model.chart import Kind
from model.drafters.focus import HEALTHY_COHORT, are_related
from model.drafters.grammar.tumour_terms import marker_terms
from model.drafters.population.choices import (
    Choices,
    are_kinds,
    broadest,
    concepts_of,
    with_kinds_merged,
    without_implied,
)
from model.drafters.population.recorded import EXTENTS, as_sign, extents, is_recorded
from model.drafters.population.worded import NOT_ASKED_OUTRIGHT, OFFERS_A_CHOICE, TO_COME, of_title, of_unread
from model.plan import tree
from model.plan.plan import Focus, PlannedRule, PopulationPart
from model.plan.tree import Has, Measured, Rule, Tested
from model.plan.tumour_leaves import Extent
from model.study import Author, Study
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

MOST_PARTS = 50
_MOST_COMBINATIONS = 16
_LONGEST_TITLE = 600  # characters, as in the registry
_TRANSPLANT = "procedure:transplant"
_WASHOUT = re.compile(r"\b(?:since|recover\w*|elapsed|wash-?out|discontinu\w+|stopp\w+|off|must be|should be)\b", re.I)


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
        parts = by_arms.setdefault(each.arms, [])
        parts += drafter.parts_of(each, parts)
    asked = [concept for parts in by_arms.values() for part in parts for concept in concepts_of(part)]
    if not focus.takes_healthy:
        titled = of_title(study.title[:_LONGEST_TITLE], inclusions, vocabulary)
        by_arms[()] += (part for part in titled if not any(are_related(concepts_of(part)[0], each) for each in asked))
    if len(by_arms) == 1:
        by_arms[()] = [*_subject(study, by_arms[()], focus, vocabulary), *by_arms[()]]
    return tuple(
        PopulationPart(tree.any_of(part), Author.GRAMMAR, arms=arms)
        for arms, parts in by_arms.items()
        for part in without_implied(with_kinds_merged(parts, vocabulary), by_arms[()] if arms else [])
    )[:MOST_PARTS]


def widened(
    focus: Focus,
    study: Study,
    rules: Sequence[PlannedRule],
    population: Sequence[PopulationPart],
    vocabulary: Vocabulary,
) -> Focus:
    """A study is also about the diseases that it takes in place of its own, and about whom it would keep from that."""
    read = {concept for each in rules if each.wanted and each.understood for concept in each.concepts}
    targets = list(focus.targets)
    for part in population:
        choices = [leaf for leaf in tree.leaves(part.rule) if isinstance(leaf, Has) and _is_disease(leaf.concept)]
        own = [leaf for leaf in choices if any(leaf.concept.is_a(disease) for disease in focus.diseases)]
        for leaf in choices:
            is_offered = any(leaf.concept in read or are_kinds(leaf, each, vocabulary) for each in own)
            is_taken = is_offered or part.arms or _is_studied_in([leaf.concept], study, focus, vocabulary)
            if targets and is_taken and not any(leaf.concept.is_a(target.concept) for target in targets):
                targets.append(Has(leaf.concept, suspected=True, tense=leaf.tense))
    return replace(focus, targets=tuple(targets))


def _subject(study: Study, parts: Sequence[Choices], focus: Focus, vocabulary: Vocabulary) -> Iterator[Choices]:
    """Where nothing asks for the study's subject, its conditions do, if we know all that they name."""
    asked = [concept for part in parts for concept in concepts_of(part)]
    is_asked = any(concept.is_a(target.concept) for concept in asked for target in focus.targets)
    if is_asked or _is_studied_in(list(filter(_is_disease, asked)), study, focus, vocabulary):
        return
    is_known = all(vocabulary.find(condition) for condition in study.conditions)
    is_only_way = not (focus.required or focus.is_open or focus.takes_healthy)
    if is_known and is_only_way and focus.diseases and all(is_recorded(each.concept) for each in focus.targets):
        yield broadest([Has(target.concept, tense=target.tense) for target in focus.targets])


def _is_studied_in(diseases: Sequence[Concept], study: Study, focus: Focus, vocabulary: Vocabulary) -> bool:
    """Whether the title names one of these, and either leaves the conditions out or is about what is to come."""
    titled = [mention.concepts[0] for mention in vocabulary.find(study.title)]
    names_subject = any(are_related(each, target.concept) for each in titled for target in focus.targets)
    is_titled = any(are_related(each, disease) for each in filter(_is_disease, titled) for disease in diseases)
    return is_titled and (not names_subject or bool(TO_COME.search(study.title)))


def _is_disease(concept: Concept) -> bool:
    return concept.kind == Kind.DIAGNOSIS and "broad" not in concept.tags and not isinstance(concept, tree.ConceptSet)


class _Drafter:
    def __init__(self, study: Study, focus: Focus, vocabulary: Vocabulary) -> None:
        self._focus, self._vocabulary = focus, vocabulary
        named = (mention.concepts[0] for text in (study.title, *study.conditions) for mention in vocabulary.find(text))
        specific = (concept for concept in named if "broad" not in concept.tags and concept.kind != Kind.DRUG)
        self._stated = {*specific, *(target.concept for target in focus.targets)}
        self._names_recipients = "recipient" in study.title.lower()
        terms = (term for text in (study.title, *study.conditions) for term in marker_terms(text[:_LONGEST_TITLE]))
        self._titled_markers = {term.rule for term in terms}
        self._titled_extents = [each for word, each in EXTENTS.items() if word in study.title.lower().split()]

    def parts_of(self, planned: PlannedRule, earlier: Sequence[Choices]) -> list[Choices]:
        parts = [part for part in self._needed(planned.rule) if self._is_borne_out(part, planned)]
        is_read = planned.understood and not any(isinstance(leaf, tree.ForPerson) for leaf in tree.leaves(planned.rule))
        if planned.author != Author.GRAMMAR or planned.criterion.for_person or (is_read and planned.sureness.is_sure):
            return parts
        if not is_read:
            # An unread list of choices may hold one that we do not know, so it only serves to say what the subject is.
            is_first = not any(self._is_stated(each) for part in (*earlier, *parts) for each in concepts_of(part))
            parts += of_unread(planned, self._is_stated, self._vocabulary, with_choices=is_first)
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
        if any(concept.kind == Kind.DIAGNOSIS and self._is_stated(concept) for concept in concepts_of(part)):
            return True
        is_transplant = all(isinstance(leaf, Has) and _TRANSPLANT in leaf.concept.ancestors for leaf in part)
        if is_transplant and self._names_recipients and all(map(self._is_stated, concepts_of(part))):
            return True
        if all(isinstance(leaf, Extent) for leaf in part) and any(each in part for each in self._titled_extents):
            return True
        if self._titled_markers.issuperset(part):
            return True
        if not (planned.may_rule_out() and all(isinstance(leaf, Has | tree.Admitted | tree.Special) for leaf in part)):
            return False
        treatments = [concept for concept in concepts_of(part) if concept.kind != Kind.DIAGNOSIS]
        return not treatments or planned.author == Author.PERSON or self._asks_for(treatments, planned)

    def _asks_for(self, treatments: Sequence[Concept], planned: PlannedRule) -> bool:
        """A criterion as often names a treatment to say how long ago it must have ended, if there was one."""
        wording = planned.criterion.wording
        mentions = self._vocabulary.find(wording)
        short = {m.concepts[0] for m in mentions if wording[m.start : m.end].isupper()}  # "ADT" is many things
        is_spelled_out = not all(concept in short and concept.kind == Kind.DRUG for concept in treatments)
        is_hedged = planned.denies or _WASHOUT.search(wording) or NOT_ASKED_OUTRIGHT.search(wording)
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
                is_hedged = NOT_ASKED_OUTRIGHT.search(unread) or OFFERS_A_CHOICE.search(unread)
                is_subject = any(rule.concept.is_a(disease) for disease in self._focus.diseases)
                if is_hedged and not is_subject:
                    return []
                return [*((sign,) for sign in [as_sign(self._narrowed(rule))] if sign), *extents(rule)]
            case Measured() | Tested() | tree.Age() | tree.SexIs() | tree.Admitted() | tree.Special():
                return [(rule,)]
        return []

    def _narrowed(self, rule: Has) -> Has:
        """ "Cancer (of breast)" is breast cancer."""
        texts = [f"{rule.concept.name} {each.text}" for each in rule.qualifiers if each.text.startswith("of ")]
        named = (m.concepts[0] for text in texts for m in self._vocabulary.find(text) if m.end - m.start == len(text))
        return replace(rule, concept=next((concept for concept in named if concept.is_a(rule.concept)), rule.concept))


def _either(ways: list[list[Choices]]) -> list[Choices]:
    shared = [choices for choices in ways[0] if all(choices in way for way in ways)]
    ways = [[choices for choices in way if choices not in shared] for way in ways]
    if prod(map(len, ways)) > _MOST_COMBINATIONS:
        ways = [sorted(way, key=lambda choices: not concepts_of(choices))[:1] for way in ways]
    parts = [broadest([leaf for choices in chosen for leaf in choices]) for chosen in product(*ways)]
    # Beside "lung OR breast cancer" and "recurrent OR metastatic", "lung cancer OR metastatic" only confuses.
    pure = [part for part in parts if len(concepts_of(part)) in (0, len(part))]
    return [*shared, *(pure if any(map(concepts_of, pure)) else parts)]
