"""The plan that screening follows. A language model's unchecked drafts keep nobody off a list."""

from dataclasses import replace

from model.plan.compile import compile_plan
from model.plan.plan import Plan
from model.study import Author, Study, Written
from model.terminology.vocabulary import Vocabulary


def plan_in_force(study: Study, vocabulary: Vocabulary) -> Plan:
    """Such rules are judged, and are unsure. Who is relevant is decided as if none of the drafts were there."""
    plan, population = compile_plan(study, vocabulary), study.population
    without = replace(
        study,
        criteria=tuple(replace(each, rule=None) if _is_unchecked(each.rule) else each for each in study.criteria),
        population=None if any(map(_is_unchecked, population or ())) else population,
    )
    if without == study:
        return plan
    trusted = compile_plan(without, vocabulary)
    return replace(plan, focus=trusted.focus, population=trusted.population)


def _is_unchecked(written: Written | None) -> bool:
    return bool(written and written.author == Author.LANGUAGE_MODEL and not written.checked_by)
