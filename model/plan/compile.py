"""From a study to its plan. This is the only place where the grammar is asked."""

import re
from functools import lru_cache

from model.criteria.parser import parse_criterion
from model.plan.plan import Plan, PlannedRule
from model.plan.sureness import sureness_of
from model.study import Author, Criterion, Study
from model.terminology.vocabulary import Vocabulary

_DENIAL = re.compile(
    r"\b(?:no|not|non|never|without|free|absence|negative|na[iï]ve|except|unless|if|other than)\b", re.IGNORECASE
)


@lru_cache(maxsize=5000)
def compile_plan(study: Study, vocabulary: Vocabulary) -> Plan:
    return Plan(study, tuple(draft_rule(criterion, vocabulary) for criterion in study.criteria))


@lru_cache(maxsize=50_000)
def draft_rule(criterion: Criterion, vocabulary: Vocabulary) -> PlannedRule:
    """The grammar's reading of one criterion."""
    parsed = parse_criterion(criterion, vocabulary)
    return PlannedRule(
        criterion,
        parsed.rule,
        Author.GRAMMAR,
        sureness_of(criterion, parsed),
        fired=parsed.fired,
        concepts=parsed.concepts,
        denies=bool(_DENIAL.search(criterion.wording)),
    )
