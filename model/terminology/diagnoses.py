"""What a diagnosis's words and codes say besides its name: that it is past, unsure, or a procedure's trace."""

import re
from collections.abc import Sequence
from dataclasses import replace

from model.chart import Kind
from model.terminology import displays
from model.terminology.codes import most_specific
from model.terminology.concept import Meaning
from model.terminology.lexicon import Concepts, Lexicon
from model.terminology.mentions import find_mentions

IS_SUSPECTED = "is only suspected"
MAY_BE_TALK = "may only have been tested for or talked of"
MAY_BE_BENIGN = "is not said to be malignant"
_CANCER = "diagnosis:cancer"
_BENIGN = ("D10", "D37")  # ICD-10-CM, from and short of
_UNCERTAIN_BEHAVIOR = (*(f"D{category}" for category in range(37, 45)), "D48", "D49")
_AFTER_A_STROKE = "I69"
_OF_A_PARENT = re.compile(r"[mp]aternal\b.*\b(?:history|hx)\b", re.IGNORECASE)  # or a pregnant patient's own
_FULL_CODE = 7  # characters. The last is D for a later visit about an injury, and S for its sequela.


def with_wording(
    meaning: Meaning,
    names: Sequence[str],
    described: Sequence[str],
    *,
    coded: Concepts,
    icd10: Sequence[str],
    lexicon: Lexicon,
) -> Meaning:
    """`described` are the codes' own descriptions, and `coded` the concepts that the codes alone give."""
    name, concepts = next(iter(names), ""), meaning.concepts
    titles = (name, *described)
    if coded and not (name in described and displays.offers_choices(name)):
        concepts = (*concepts, *(c for c in displays.procedures_in_diagnosis(name, lexicon) if c not in concepts))
    if icd10 and all(_BENIGN[0] <= code < _BENIGN[1] for code in icd10):
        concepts = tuple(c for c in concepts if _CANCER not in c.ancestors) or coded
    if not concepts:
        return meaning
    is_later_visit = any(len(code) == _FULL_CODE and code[0] in "MST" and code[-1] in "DS" for code in icd10)
    is_later_visit |= any(code.startswith(_AFTER_A_STROKE) for code in icd10)
    is_of_care = any(concept.kind is not Kind.DIAGNOSIS for concept in concepts)
    return replace(
        meaning,
        concepts=concepts,
        past=any(map(displays.is_past, titles)),
        present=_present(name, concepts, lexicon),
        merely_named=()
        if displays.shows_its_procedure(name, lexicon)
        else tuple(c for c in concepts if c.kind is Kind.PROCEDURE and c not in coded),
        remission=displays.remission(titles),
        is_state=is_later_visit or (is_of_care and not displays.says("dated care", *titles)),
        goes_on=is_of_care and displays.says("goes on", *titles),
        awaited=is_of_care and displays.says("awaited", *titles),
        doubt=meaning.doubt or _doubt(meaning, name, concepts, coded=coded, icd10=icd10, lexicon=lexicon),
    )


def _present(name: str, concepts: Concepts, lexicon: Lexicon) -> Concepts:
    named = displays.named_before_its_history(name, lexicon)
    return tuple(concept for concept in concepts if any(concept.is_a(each) or each.is_a(concept) for each in named))


def _doubt(
    meaning: Meaning, name: str, concepts: Concepts, *, coded: Concepts, icd10: Sequence[str], lexicon: Lexicon
) -> str:
    if any(theirs.is_a(own) or own.is_a(theirs) for theirs in meaning.of_relative for own in concepts):
        return "may be a relative's"
    if not coded and _OF_A_PARENT.match(name):
        return "may be a relative's"
    if displays.is_suspected(name):
        return IS_SUSPECTED
    if not coded and not icd10 and displays.only_lends_its_name(name, lexicon):
        return MAY_BE_TALK
    cancers = most_specific(concept for concept in concepts if _CANCER in concept.ancestors)
    if not cancers or any(_CANCER in concept.ancestors for concept in coded):
        return ""
    if any(code.startswith(_UNCERTAIN_BEHAVIOR) for code in icd10):
        return MAY_BE_BENIGN
    listed = tuple(
        c for mention in find_mentions(name, lexicon) for c in lexicon.named(name[mention.start : mention.end])
    )
    return MAY_BE_BENIGN if all(displays.may_be_benign(name, cancer, listed) for cancer in cancers) else ""
