"""The grammar's draft of one criterion's rule. This is the only place where the grammar is asked."""

import re
from dataclasses import replace
from functools import lru_cache

from model.drafters.grammar.parser import parse_criterion
from model.drafters.grammar.tumour_concepts import as_tumour_rule
from model.drafters.sureness import doubts_of, sureness_of
from model.plan.arms import without_arms
from model.plan.plan import PlannedRule
from model.plan.tree import with_leaves
from model.study import Author, Criterion, Section
from model.terminology.vocabulary import Vocabulary

DENIAL = re.compile(
    r"\b(?:no|not|non|never|without|free|absence|negative|na[iï]ve|except|unless|if|other than)\b", re.IGNORECASE
)


@lru_cache(maxsize=50_000)
def draft_rule(criterion: Criterion, vocabulary: Vocabulary) -> PlannedRule:
    asked = replace(criterion, rewording=without_arms(criterion.wording)) if criterion.arms else criterion
    parsed, wanted = parse_criterion(asked, vocabulary), criterion.section == Section.INCLUSION
    parsed = replace(parsed, rule=with_leaves(parsed.rule, lambda leaf: as_tumour_rule(leaf) or leaf))
    return PlannedRule(
        criterion,
        parsed.rule,
        Author.GRAMMAR,
        sureness_of(parsed, wanted=wanted),
        fired=(*parsed.fired, *(f"doubt:{each.name.lower()}" for each in doubts_of(parsed, wanted=wanted))),
        concepts=parsed.concepts,
        denies=bool(DENIAL.search(asked.wording)),
    )
