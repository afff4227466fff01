"""Adding, removing, splitting and merging a study's criteria. Each function gives a new study."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from model.errors import InputError
from model.plan.arms import with_drafted_arms
from model.study import Author, Criterion, Section, Study


class Join(StrEnum):
    SENTENCE = "sentence"  # the two were one, and a line break parted them
    EITHER = "either"
    BOTH = "both"


_LEADS = {Join.EITHER: "One of the following:", Join.BOTH: "All of the following:"}


def with_added(study: Study, criteria: Sequence[Criterion]) -> Study:
    return _replaced(study, len(study.criteria), len(study.criteria), criteria)


def with_replaced(study: Study, index: int, criteria: Sequence[Criterion]) -> Study:
    """With none it is removed, and with several it is split. The same words in the same section keep their rule."""
    was = with_drafted_arms(study).criteria[index]
    kept = [
        replace(was, arms=new.arms) if (new.section, new.text) == (was.section, was.text) else new for new in criteria
    ]
    return study if kept == [was] else _replaced(study, index, index + 1, kept)


def with_merged(study: Study, index: int, join: Join) -> Study:
    """That criterion and the next become one, which is drafted afresh."""
    first, *rest = with_drafted_arms(study).criteria[index : index + 2]
    if not rest or (first.section, first.arms) != (rest[0].section, rest[0].arms):
        raise InputError("The next criterion is not of the same section and arms, so the two cannot be merged.")
    if join == Join.SENTENCE:
        text = f"{first.text} {rest[0].text}"
    else:
        lead = _LEADS[join]
        above = first.text if first.text.startswith(f"{lead}\n") else f"{lead}\n{_as_item(first.text)}"
        text = f"{above}\n{_as_item(rest[0].text)}"
    return _replaced(study, index, index + 2, [Criterion(first.section, text, arms=first.arms)])


def _as_item(text: str) -> str:
    return "- " + textwrap.indent(text, "  ").lstrip()


def _replaced(study: Study, start: int, end: int, criteria: Sequence[Criterion]) -> Study:
    """A population that was drafted from the inclusions is drafted again when they change."""
    study = with_drafted_arms(study)
    changed = sorted(
        (*study.criteria[:start], *criteria, *study.criteria[end:]),
        key=lambda each: (each.is_limit, each.section == Section.EXCLUSION),
    )
    is_inclusion = any(each.section == Section.INCLUSION for each in (*study.criteria[start:end], *criteria))
    is_drafted = bool(study.population) and all(part.author != Author.PERSON for part in study.population or ())
    population = None if is_inclusion and is_drafted else study.population
    return replace(study, criteria=tuple(changed), population=population, sign_off=None)
