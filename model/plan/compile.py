"""From a study to its plan: what people wrote or checked is read as it stands, and the rest is drafted."""

from dataclasses import replace
from functools import lru_cache

from model.drafters.focus import find_focus
from model.drafters.population.draft import draft_population, widened
from model.drafters.rule import draft_rule
from model.errors import InputError
from model.plan.arms import with_drafted_arms
from model.plan.language.names import Names
from model.plan.language.reading import read_part, read_rule
from model.plan.plan import Plan, PlannedRule, PopulationPart, Sureness
from model.plan.tree import ConceptSet, Has, Measured, Tested, Unread, leaves
from model.study import Author, Criterion, Study, Written
from model.terminology.vocabulary import Vocabulary

_BY_A_MODEL = "a language model wrote this rule, and nobody has checked it"


@lru_cache(maxsize=5000)
def compile_plan(study: Study, vocabulary: Vocabulary) -> Plan:
    """It never fails on a written rule: one that cannot be read decides nothing, and is among the `problems`."""
    armed, problems = with_drafted_arms(study), list[str]()
    try:
        names = Names(vocabulary, study.concept_sets)
    except InputError as error:
        names, problems = Names(vocabulary), [f"The concept sets: {error}"]

    rules = []
    for number, criterion in enumerate(armed.criteria, 1):
        try:
            rules.append(_planned_rule(criterion, names))
        except InputError as error:
            written = criterion.rule or Written("", Author.GRAMMAR)
            rules.append(PlannedRule(criterion, Unread(criterion.wording), written.author, Sureness()))
            problems.append(f"The rule of criterion {number}: {error}")

    about = [_for_focus(each, vocabulary) for each in rules]
    focus = find_focus(study, about, vocabulary)
    population = list(draft_population(study, about, focus, vocabulary)) if study.population is None else []
    for number, part in enumerate(study.population or (), 1):
        try:
            population.append(PopulationPart(read_part(part.text, names), part.author, part.checked_by, part.arms))
        except InputError as error:
            problems.append(f"Part {number} of the population: {error}")
    focus = widened(focus, study, about, population, vocabulary)
    return Plan(study, tuple(rules), focus, tuple(population), armed.arms or (), tuple(problems))


def _planned_rule(criterion: Criterion, names: Names) -> PlannedRule:
    """Raises an `InputError` if its written rule cannot be read."""
    if not (written := criterion.rule):
        return draft_rule(criterion, names.vocabulary)
    draft = draft_rule(replace(criterion, rule=None), names.vocabulary)
    rule = draft.rule if criterion.for_person else read_rule(written.text, names)
    doubt = _BY_A_MODEL if written.author == Author.LANGUAGE_MODEL else ""
    named = (leaf.concept for leaf in leaves(rule) if isinstance(leaf, Has | Measured | Tested))
    return replace(
        draft,
        criterion=criterion,
        rule=rule,
        author=written.author,
        sureness=Sureness(not doubt, not doubt, doubt),
        checked_by=written.checked_by,
        fired=draft.fired if rule == draft.rule else (),
        concepts=tuple(dict.fromkeys([*draft.concepts, *(c for c in named if not isinstance(c, ConceptSet))])),
    )


def _for_focus(planned: PlannedRule, vocabulary: Vocabulary) -> PlannedRule:
    """Leaving a criterion to a person changes neither what the study is about nor its population."""
    if planned.criterion.for_person or (planned.for_person and planned.author == Author.PERSON):
        return draft_rule(replace(planned.criterion, for_person=False, rule=None, concepts=()), vocabulary)
    return planned
