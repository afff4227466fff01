"""A language model's draft of what the grammar could not read in a study. It is shown no patient data.

Every rule must read in the rule language, name only what the vocabulary knows and keep to its criterion's numbers.
One that does not is sent back once with the reason, and is then dropped.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from model.drafters.numbers import invented_numbers
from model.errors import InputError
from model.learned.language_model.task import (
    LONGEST_PROMPT,
    ModelUnavailable,
    Prompt,
    Provider,
    UnusableReply,
    answer,
    load_task,
    quoted,
)
from model.plan.arms import with_drafted_arms
from model.plan.compile import compile_plan
from model.plan.editing import checked_plan, with_model_rule
from model.plan.language.names import Names
from model.plan.language.printing import in_words
from model.plan.language.reading import read_part, read_rule
from model.plan.plan import PlannedRule
from model.plan.tree import Unread, leaves
from model.study import Arm, Author, Criterion, Study, Written
from model.terminology.vocabulary import Vocabulary

_MOST_A_CALL = 10
_CHARACTERS_A_CALL = 5_000  # of criteria, so that their rules fit in one reply
_LONGEST_RULE = 4_000


class _Rule(msgspec.Struct, forbid_unknown_fields=True):
    number: int
    rule: str


class _Rules(msgspec.Struct, forbid_unknown_fields=True):
    rules: list[_Rule]


class _Arm(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    criteria: list[int]


class _Outline(msgspec.Struct, forbid_unknown_fields=True):
    arms: list[_Arm]
    population: list[str]


@dataclass(slots=True)
class Rules:
    """By the criterion's index."""

    written: dict[int, str] = field(default_factory=dict)
    refused: dict[int, str] = field(default_factory=dict)  # why there is no rule


@dataclass(frozen=True, slots=True)
class Draft:
    study: Study
    rules: int  # how many the model wrote
    problems: tuple[str, ...]


def drafted(study: Study, provider: Provider, vocabulary: Vocabulary) -> Draft:
    """What a person wrote or checked stays. Raises `ModelUnavailable` if the server answers nothing at all."""
    if study.sign_off:
        raise InputError("The plan is signed off, so there is nothing for a language model to draft.")
    study, problems = _with_outline(study, provider, vocabulary)
    plan = compile_plan(study, vocabulary)
    unread = [i for i, each in enumerate(plan.rules) if is_unread(each)]
    rules = draft_rules(study, unread, provider, vocabulary)
    for index, text in rules.written.items():
        study = with_model_rule(study, index, text, vocabulary)
    problems += [f"Criterion {index + 1}: {why}" for index, why in sorted(rules.refused.items())]
    return Draft(study, len(rules.written), tuple(problems))


def is_unread(planned: PlannedRule) -> bool:
    return not (planned.understood or planned.criterion.rule or planned.for_person)


def draft_rules(study: Study, indexes: Sequence[int], provider: Provider, vocabulary: Vocabulary) -> Rules:
    rules, names = Rules(), Names(vocabulary, study.concept_sets)
    asked = {index: _shown(index, study.criteria[index], vocabulary) for index in indexes}
    for _ in range(2):
        again = {}
        for batch in _batches(asked):
            prompt = Prompt(load_task("rules"), "\n".join([*_about(study), *(asked[index] for index in batch)]))
            try:
                given = {each.number - 1: each.rule for each in answer(provider, prompt, _Rules).rules}
            except UnusableReply as error:
                rules.refused |= dict.fromkeys(batch, f"{error}.")
                continue
            except ModelUnavailable as error:
                rules.refused = {i: rules.refused.get(i, str(error)) for i in indexes if i not in rules.written}
                return rules
            for index in batch:
                text = given.get(index, "")[: _LONGEST_RULE + 1]
                if why := _fault(text, study.criteria[index], names):
                    rules.refused[index] = why
                    again[index] = f"{asked[index]}\n   Your rule {quoted(text)} was refused: {quoted(why)}"
                elif all(isinstance(leaf, Unread) for leaf in leaves(read_rule(text, names))):
                    rules.refused[index] = "the rule language cannot say it."
                else:
                    rules.written[index] = text
                    rules.refused.pop(index, None)
        asked = again
    return rules


def _fault(text: str, criterion: Criterion, names: Names) -> str:
    if not text.strip() or len(text) > _LONGEST_RULE:
        return f"a rule of 1 to {_LONGEST_RULE:,} characters is needed."
    try:
        read_rule(in_words(read_rule(text, names)), names)
    except InputError as error:
        return str(error)
    invented = invented_numbers(text, criterion.wording, names.vocabulary)
    return f"the criterion does not give the number {invented[0]}." if invented else ""


def _about(study: Study) -> list[str]:
    return [f"Study: {quoted(study.title[:300])}", f"Conditions: {quoted(', '.join(study.conditions)[:300])}"]


def _shown(index: int, criterion: Criterion, vocabulary: Vocabulary) -> str:
    known = dict.fromkeys(mention.concepts[0].name for mention in vocabulary.find(criterion.wording))
    return f"{_numbered(index, criterion)}\n   Known names: {'; '.join(known) or 'none'}"


def _numbered(index: int, criterion: Criterion) -> str:
    return f"{index + 1}. {criterion.section.capitalize()}: {quoted(criterion.wording)}"


def _batches(shown: Mapping[int, str]) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in shown:
        length = sum(len(shown[each]) for each in (*batch, index))
        if batch and (len(batch) == _MOST_A_CALL or length > _CHARACTERS_A_CALL):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _outline_prompt(study: Study) -> Prompt:
    """In a long protocol each criterion is cut short. An arm's name is nearly always at its start."""
    task = load_task("outline")
    each = (LONGEST_PROMPT - len(task.instructions) - 1000) // max(len(study.criteria), 1) - 30
    short = (replace(one, rewording=one.wording[: max(each, 1)]) for one in study.criteria)
    return Prompt(task, "\n".join([*_about(study), *(_numbered(index, one) for index, one in enumerate(short))]))


def _with_outline(study: Study, provider: Provider, vocabulary: Vocabulary) -> tuple[Study, list[str]]:
    """And what could not be used. A fault in the arms does not cost the population, nor the other way round."""
    try:
        outline = answer(provider, _outline_prompt(study), _Outline)
    except UnusableReply as error:
        return study, [f"The population and the arms: {error}."]
    problems = []
    try:
        study = checked_plan(_with_arms(study, outline.arms), vocabulary)
    except InputError as error:
        problems.append(f"The arms: {error}")
    try:
        study = checked_plan(_with_population(study, outline.population, vocabulary), vocabulary)
    except InputError as error:
        problems.append(f"The population: {error}")
    return study, problems


def _with_arms(study: Study, arms: Sequence[_Arm]) -> Study:
    """Arms are taken only where there are none, so they can only keep more patients."""
    if with_drafted_arms(study).arms is not None or len(arms) <= 1:
        return study
    criteria = tuple(
        replace(each, arms=() if len(own) == len(arms) else own)
        for number, each in enumerate(study.criteria, 1)
        for own in [tuple(arm.name for arm in arms if number in arm.criteria)]
    )
    is_divided = any(each.arms for each in criteria)
    return replace(study, criteria=criteria, arms=tuple(Arm(arm.name) for arm in arms)) if is_divided else study


def _with_population(study: Study, population: Sequence[str], vocabulary: Vocabulary) -> Study:
    if study.population is not None or not population:
        return study
    names = Names(vocabulary, study.concept_sets)
    protocol = "\n".join([study.title, *(each.wording for each in study.criteria)])
    if invented := [number for part in population for number in invented_numbers(part, protocol, vocabulary)]:
        raise InputError(f"the protocol does not give the number {invented[0]}.")
    parts = [in_words(read_part(part, names)) for part in population]
    if set(parts) == {part.in_words for part in compile_plan(study, vocabulary).population}:
        return study
    return replace(study, population=tuple(Written(part, Author.LANGUAGE_MODEL) for part in parts))
