"""The last look at a whole rule, for what protocols write and do not mean."""

import re
from dataclasses import replace

from model.criteria.asides import TEST
from model.criteria.cues import word_list
from model.criteria.measures import PREGNANCY_TEST
from model.criteria.treatments import ANTICANCER, CANCER
from model.criteria.tree import (
    Age,
    AllOf,
    Fertile,
    ForPerson,
    Has,
    If,
    Leaf,
    Measured,
    Not,
    Qualifier,
    Remark,
    Rule,
    SexIs,
    Tense,
    Tested,
    Unless,
    Unread,
    all_of,
    leaves,
    walk,
    with_leaves,
)
from model.terminology.vocabulary import Vocabulary

_WHO_FIRST = re.compile(r"(?:\w+\W+){0,3}(?:(?:fe)?males?|(?:wo)?m[ae]n|girls|boys)\b(?! ?[:)])", re.IGNORECASE)
_FOR_AN_AGE = re.compile(
    r"\d.*\b(?:for|in|if) (?:patients?|subjects?|participants?|children|those|age|\d)", re.IGNORECASE
)
_SPREAD = "diagnosis:metastatic cancer"


def guarded(rule: Rule, text: str, *, wanted: bool) -> Rule:
    found = leaves(rule)
    if all(isinstance(leaf, ForPerson | SexIs | Fertile) for leaf in found) and any(
        isinstance(x, ForPerson) for x in found
    ):
        return ForPerson(text)
    if any(isinstance(leaf, Unread | ForPerson) for leaf in found):
        rule = with_leaves(rule, _unless_method)
    if not wanted and any(isinstance(node, Not) for node in walk(rule)) and text.lower().startswith("no "):
        # "No prior chemotherapy" under "Exclusion criteria" is as often meant the other way round.
        return Unless(rule, Unread("an exclusion that begins with “no”"))
    if wanted and isinstance(rule, AllOf) and any(_is_pregnancy_test(part) for part in rule.parts):
        who = [part for part in rule.parts if part in (Fertile(), SexIs("female"))]
        if who and (Fertile() in who or len(rule.parts) == 2):  # "A negative pregnancy test for women"
            return If(all_of(who), all_of(part for part in rule.parts if part not in who))
        tests = [part for part in rule.parts if _is_pregnancy_test(part)]
        if who and not _WHO_FIRST.match(text):  # "... for women who have had no hysterectomy"
            return If(all_of(part for part in rule.parts if part not in tests), all_of(tests))
    if wanted and isinstance(rule, AllOf) and {type(part) for part in rule.parts} == {SexIs, Measured}:
        sexes = [part for part in rule.parts if isinstance(part, SexIs)]  # "Creatinine below 1.4 mg/dL (women)"
        if isinstance(rule.parts[0], SexIs) and not _WHO_FIRST.match(text):
            return If(sexes[0], all_of(part for part in rule.parts if part not in sexes))
    kinds = {type(part) for part in rule.parts} if isinstance(rule, AllOf) else set()
    if (
        wanted and {Age, Measured} <= kinds and _FOR_AN_AGE.search(text)
    ):  # "Creatinine below 1 mg/dL for those under 12"
        return Unless(rule, Unread("it may not apply to every age"))
    if not wanted:
        rule = with_leaves(rule, _unless_routine)
    is_about_women = any(isinstance(leaf, Fertile | ForPerson | Unread | Remark) for leaf in found)
    if wanted and is_about_women and not any(isinstance(node, If) for node in walk(rule)):
        # "Women who use contraception" seldom means that men may not take part.
        def lenient(leaf: Leaf) -> Rule:
            return Unless(leaf, Unread("it may not apply to everyone")) if isinstance(leaf, SexIs | Fertile) else leaf

        return with_leaves(rule, lenient)
    return rule


def _unless_method(leaf: Leaf) -> Rule:
    """Beside words that are not read, a bare "ECG" or "biopsy" is most often how they were found."""
    is_test = isinstance(leaf, Has) and TEST in leaf.concept.ancestors and leaf == Has(leaf.concept)
    return Unread(leaf.concept.name) if isinstance(leaf, Has) and is_test else leaf


def _unless_routine(leaf: Leaf) -> Rule:
    """That an examination or a blood test was done is no bar."""
    is_routine = isinstance(leaf, Has) and not word_list("routine tests").isdisjoint(leaf.concept.ancestors)
    is_bare = isinstance(leaf, Has) and not (leaf.window or any(q.text == "abnormal" for q in leaf.qualifiers))
    return Unread(leaf.concept.name) if isinstance(leaf, Has) and is_routine and is_bare else leaf


def _is_pregnancy_test(rule: Rule) -> bool:
    return isinstance(rule, Tested) and rule.concept.id == PREGNANCY_TEST


def untreated(rule: Rule, vocabulary: Vocabulary) -> Rule:
    """ "Untreated lymphoma" has had no anticancer therapy. An advanced cancer may have had some before it spread."""
    named = [leaf for leaf in leaves(rule) if isinstance(leaf, Has)]
    if any(_SPREAD in leaf.concept.ancestors for leaf in named):
        return rule

    def spelled_out(leaf: Leaf) -> Rule:
        if not isinstance(leaf, Has) or leaf.own or CANCER not in leaf.concept.ancestors:
            return leaf
        if {qualifier.text for qualifier in leaf.qualifiers} - {"new"} != {"untreated"}:
            return leaf
        purpose = Qualifier(f"for {leaf.concept.name}", (leaf.concept.name.lower(),), (), True, leaf.concept)
        therapy = Has(vocabulary[ANTICANCER], tense=Tense.EVER, qualifiers=(purpose,))
        rest = tuple(qualifier for qualifier in leaf.qualifiers if qualifier.text != "untreated")
        return all_of([replace(leaf, qualifiers=rest), Not(therapy)])

    return with_leaves(rule, spelled_out)
