"""What staff do to a plan. Each function gives a new study, to be stored as its next version.

Input that cannot be read raises an `InputError`, which for a rule is a `RuleError` that points at the word.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from model.drafters.population.draft import MOST_PARTS
from model.drafters.rule import draft_rule
from model.errors import InputError
from model.plan.arms import MOST_ARMS, with_drafted_arms
from model.plan.compile import compile_plan
from model.plan.language.names import Names
from model.plan.language.printing import in_words
from model.plan.language.reading import read_part, read_rule
from model.plan.tree import Rule
from model.study import Arm, Author, Criterion, Section, SignOff, Study, Written
from model.terminology.vocabulary import Vocabulary


def with_rule(study: Study, index: int, text: str, vocabulary: Vocabulary, *, by: str) -> Study:
    """Whoever writes a rule has checked it. One that is saved as it stood keeps its author."""
    rule, was = read_rule(text, Names(vocabulary, study.concept_sets)), compile_plan(study, vocabulary).rules[index]
    written = Written(in_words(rule), was.author if rule == was.rule else Author.PERSON, checked_by=by)
    return _with_written(study, index, written, is_same=rule == was.rule)


def with_model_rule(study: Study, index: int, text: str, vocabulary: Vocabulary) -> Study:
    """A language model's draft. It rules nobody out until a person has checked it."""
    rule = read_rule(text, Names(vocabulary, study.concept_sets))
    return _with_written(study, index, Written(in_words(rule), Author.LANGUAGE_MODEL), is_same=False)


def with_rule_redrafted(study: Study, index: int) -> Study:
    """Gives the criterion back to the grammar."""
    return with_criterion(study, index, replace(study.criteria[index], rule=None))


def with_criterion(study: Study, index: int, criterion: Criterion) -> Study:
    """A rule that was written for other words does not pass to new ones."""
    was = study.criteria[index]
    if criterion == was:
        return study
    is_reworded = (criterion.section, criterion.wording, criterion.concepts) != (was.section, was.wording, was.concepts)
    criterion = replace(criterion, rule=None) if is_reworded and criterion.rule == was.rule else criterion
    changed = replace(study, criteria=(*study.criteria[:index], criterion, *study.criteria[index + 1 :]), sign_off=None)
    is_drafted = all(part.author == Author.GRAMMAR for part in study.population or ())
    is_inclusion = Section.INCLUSION in (criterion.section, was.section)
    return replace(changed, population=None) if is_inclusion and is_drafted and study.population else changed


def idle_concepts(criterion: Criterion, vocabulary: Vocabulary) -> list[str]:
    """The words for which staff named a concept, where the criterion's rule would be the same without that."""
    if criterion.for_person or (criterion.rule and criterion.rule.author != Author.GRAMMAR):
        return [words for words, _ in criterion.concepts]

    def rule_without(meaning: tuple[str, str] | None) -> Rule:
        concepts = tuple(each for each in criterion.concepts if each != meaning)
        return draft_rule(replace(criterion, concepts=concepts), vocabulary).rule

    return [meaning[0] for meaning in criterion.concepts if rule_without(meaning) == rule_without(None)]


def with_population(study: Study, parts: Sequence[Written] | None, vocabulary: Vocabulary, *, by: str) -> Study:
    """Of each part only its text and arms are read. None gives the population back to the drafter."""
    if parts is None:
        return replace(study, population=None, sign_off=None) if study.population is not None else study
    names, was = Names(vocabulary, study.concept_sets), compile_plan(study, vocabulary).population
    asked = [(in_words(read_part(part.text, names)), part.arms) for part in parts]
    authors = [part.author for part in was] if asked == [(p.in_words, p.arms) for p in was] else None
    population = tuple(
        Written(text, authors[i] if authors else Author.PERSON, by, arms) for i, (text, arms) in enumerate(asked)
    )
    return checked_plan(replace(with_drafted_arms(study), population=population, sign_off=None), vocabulary)


def with_arms(study: Study, arms: Sequence[Arm], vocabulary: Vocabulary) -> Study:
    """Opening, closing and counting slots keep the sign-off. An arm that has criteria cannot be removed."""
    study = with_drafted_arms(study)
    is_same = [arm.name for arm in arms] == [arm.name for arm in study.arms or ()]
    return checked_plan(replace(study, arms=tuple(arms), sign_off=study.sign_off if is_same else None), vocabulary)


def with_arm_renamed(study: Study, name: str, new_name: str, vocabulary: Vocabulary) -> Study:
    def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new_name if each == name else each for each in names)

    study = with_drafted_arms(study)
    changed = replace(
        study,
        arms=tuple(replace(arm, name=renamed((arm.name,))[0]) for arm in study.arms or ()),
        criteria=tuple(replace(each, arms=renamed(each.arms)) for each in study.criteria),
        population=study.population and tuple(replace(part, arms=renamed(part.arms)) for part in study.population),
    )
    return checked_plan(changed, vocabulary)


def with_concept_sets(study: Study, sets: Sequence[tuple[str, str]], vocabulary: Vocabulary) -> Study:
    """A set that a rule names cannot be removed."""
    Names(vocabulary, sets)
    if tuple(sets) == study.concept_sets:
        return study
    return checked_plan(replace(study, concept_sets=tuple(sets), sign_off=None), vocabulary)


def signed_off(study: Study, vocabulary: Vocabulary, *, by: str, on: date) -> Study:
    """Writes down the whole plan as it stands, and marks all that was unchecked as checked by this person."""
    plan = compile_plan(checked_plan(study, vocabulary), vocabulary)
    return replace(
        study,
        criteria=tuple(
            replace(each.criterion, rule=Written(each.in_words, each.author, each.checked_by or by))
            for each in plan.rules
        ),
        population=tuple(Written(p.in_words, p.author, p.checked_by or by, p.arms) for p in plan.population),
        arms=plan.arms,
        sign_off=SignOff(by, on),
    )


def checked_plan(study: Study, vocabulary: Vocabulary) -> Study:
    """The same study, if its arms are in order and all that is written in it can be read."""
    arms = with_drafted_arms(study).arms or ()
    names = Counter(arm.name for arm in arms)
    if len(arms) > MOST_ARMS or len(study.population or ()) > MOST_PARTS:
        raise InputError(f"A study has at most {MOST_ARMS} arms, and {MOST_PARTS} parts in its population.")
    if any(count > 1 or not name.strip() or not name.isprintable() for name, count in names.items()):
        raise InputError("Give each arm a name of its own, on one line.")
    if any((arm.slots or 0) < 0 for arm in arms):
        raise InputError("An arm's slots are the places that are left: 0 or more.")
    owners: list[Criterion | Written] = [*study.criteria, *(study.population or ())]
    for owner in owners:
        if unknown := [name for name in owner.arms if name not in names]:
            raise InputError(
                f"“{owner.text[:60]}” is for the arm {unknown[0]}, and there is none. Add it, or move this."
            )
    if problems := compile_plan(study, vocabulary).problems:
        raise InputError(problems[0])
    return study


def _with_written(study: Study, index: int, written: Written, *, is_same: bool) -> Study:
    """The arms are written down too, since a rule for one arm would be wrong for all."""
    study = with_drafted_arms(study)
    criterion = study.criteria[index]
    changed = with_criterion(
        study, index, replace(criterion, rule=written, for_person=criterion.for_person and is_same)
    )
    return replace(changed, population=study.population, sign_off=study.sign_off) if is_same else changed
