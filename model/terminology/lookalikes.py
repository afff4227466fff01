"""Abbreviations that their place shows to be something else: a state, a degree, part of a brand, a billing tag."""

import re
from collections.abc import Iterator, Sequence

from model.chart import Kind
from model.terminology.hits import Hit
from model.terminology.words import Word

_STATES = frozenset({"AL", "AR", "CA", "CO", "CT", "FL", "MD", "MI", "MS", "PA", "PR", "SC", "VA", "VT"})
_DEGREES = frozenset({"MD", "MS", "PA", "PT", "RT"})
_RELEASES = frozenset({"CR", "ER", "CD", "HCT"})  # after any drug's name
_SUFFIXES = _RELEASES | {"DM", "CF", "PE", "AF"}  # after the brands below
_ZIP = re.compile(r"\.?,?\s{1,3}\d{5}(?:-\d{4})?(?![\d.,]*\s?(?:[a-z/%]|\d))|,\sUSA?\b")
_TOWN = re.compile(
    r"(?P<place>\b(?:in|from|to|near)\s|(?:St|Ave|Rd|Dr|Blvd|Street|Road)\.?,\s|Address:.*)?"
    r"(?:[A-Z][a-z]+\.?\s){0,2}[A-Z][a-z]{2,},\s$"
)
_PERSON = re.compile(
    r"\b(?:MD|DO|RN|NP|PhD|PharmD|BSN|APRN|CGC|M\.D\.),\s$|\b(?:by:?|Dr\.?)\s(?:[A-Z][\w.'-]+\s?){1,3},\s$"
)
_BRAND = re.compile(
    r"\b(?:robitussin|mucinex|tussin|delsym|bromfed|coricidin|promethazine|guaifenesin|sudafed|dimetapp|lotrimin"
    r"|diabetic\stussin)[\s-]$",
    re.IGNORECASE,
)
# Epic marks each problem that is in a Hierarchical Condition Category.
_BILLING_BEFORE = re.compile(r"\b(?:CMS|HHS|Rx|V2[48])\s?[/-]?\s?$|\((?:Multi|RAF)[/ -]$", re.IGNORECASE)
_BILLING_AFTER = re.compile(
    r"[\s-](?:cod(?:e[sd]?|ing)|categor|gaps?\b|risk\sadj|recapture|score|\d{1,3}\b[)\]:])|[/-](?:CMS|RAF)", re.I
)
_LIVER_CANCER = re.compile(
    r"(?:hepato\s?cellular|liver\scell|liver|hepatic)\s(?:ca(?:ncer|rcinoma)?|mass|lesion|tumou?r)s?\s$", re.I
)
_REACH = 60  # characters


def without_lookalikes(hits: Sequence[Hit], words: Sequence[Word], text: str) -> Iterator[Hit]:
    for hit, previous in zip(hits, (None, *hits), strict=False):
        start, end = words[hit.first].start, words[hit.past - 1].end
        gap = text[words[previous.past - 1].end : start] if previous else ""
        if not text[start:end].isupper() or not _is_lookalike(text, start, end, previous, gap):
            yield hit


def _is_lookalike(text: str, start: int, end: int, previous: Hit | None, gap: str) -> bool:
    """`previous` is the name before this one, and `gap` the text between them."""
    written, before = text[start:end], text[max(0, start - _REACH) : start]
    if written == "HCC":
        is_tag = before.endswith(("(", "[")) and text.startswith((")", "]", ","), end)
        is_tag = is_tag and bool(before[:-1].strip()) and not _LIVER_CANCER.search(before[:-1])
        return is_tag or bool(_BILLING_BEFORE.search(before) or _BILLING_AFTER.match(text, end))
    if written == "CT" and before.upper().endswith(("SNOMED ", "SNOMED-")):
        return True
    if written == "HHS":
        return text.startswith(("-HCC", "/HCC", " HCC"), end)
    follows_name = previous is not None and gap == ", "
    if written in _STATES:
        town = None if follows_name else _TOWN.search(before)
        if _ZIP.match(text, end) or (town and (town["place"] or (town.start() == 0 and not text[end:].strip(". ")))):
            return True
    if written in _DEGREES and _PERSON.search(before):
        return True
    follows_drug = previous is not None and gap in (" ", "-") and any(c.kind is Kind.DRUG for c in previous.concepts)
    return written in _SUFFIXES and (bool(_BRAND.search(before)) or (follows_drug and written in _RELEASES))
