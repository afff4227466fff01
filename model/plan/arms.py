"""A first draft of a study's arms, from the criteria that begin or end with an arm's name: "Cohort B: ...".

A patient needs to fit only one arm, so a doubtful name is made an arm of its own. That can only keep more patients.
"""

import re
from collections import defaultdict
from dataclasses import replace

from model.study import Arm, Criterion, Section, Study

MOST_ARMS = 50
OTHERS = "Other patients"

_NOUN = r"(?P<noun>cohort|arm|part|group|strat(?:um|a)|phase|sub-?study|module)s?"
_MARK = r"(?:(?-i:[A-Z]\d?|I{2,3}[ab]?|I[ab]|IV)|\d{1,2}[a-z]?)(?![\w'’]|\.\d)"
_NAMES = rf"{_NOUN} (?P<marks>{_MARK}(?:(?:,? and |,? or |, | ?[&/] ?)(?:(?P=noun) )?{_MARK})*)"
_CRITERIA = r"(?:(?:additional|specific|key|main|only|(?:in|ex)clusions?|eligibility|criteri\w+)[ -]?){0,5}"
_PEOPLE = r"(?:patients?|participants?|subjects?)"
_LEAD = re.compile(
    rf"[(\[]?{_CRITERIA}(?:(?:for|in|to) )?(?:(?:all )?{_PEOPLE} (?:enrolled |enrolling )?(?:in|on|for) )?(?:the )?"
    rf"(?:(?:dose )?(?:escalation|expansion) )?{_NAMES}(?: ?\([^()\n]{{1,80}}\))?(?: {_PEOPLE})?[ -]?{_CRITERIA}"
    r"(?:[)\]]:?|:|,(?= [a-z])| ?[-–—](?= )|$)[^\S\n]*",
    re.IGNORECASE | re.MULTILINE,
)
_TAIL = re.compile(rf" ?[(\[](?=[^()\n]{{0,80}}only)(?:only )?(?:for )?{_NAMES}(?: only)?[)\]]\.?\Z", re.IGNORECASE)
_MENTION = re.compile(rf"\b{_NAMES}", re.IGNORECASE)
_ROMAN = {"I": "1", "II": "2", "III": "3", "IV": "4"}


def with_drafted_arms(study: Study) -> Study:
    """The study with its arms named, and each criterion given to its own. Arms that were written stay as they are."""
    if study.arms is not None:
        return study
    criteria = tuple(replace(each, arms=each.arms or arms_named(each.wording)) for each in study.criteria)
    if not (names := [name for criterion in criteria for name in criterion.arms]):
        return study
    nouns = {_noun(name) for name in names}
    mentioned = (name for each in criteria for found in _MENTION.finditer(each.wording) for name in _names(found))
    names = sorted({*names, *(name for name in mentioned if _noun(name) in nouns)})
    arms = names if _are_all(names, criteria) else [*names, OTHERS]
    return replace(study, criteria=criteria, arms=tuple(map(Arm, arms))) if len(arms) <= MOST_ARMS else study


def without_written_arms(study: Study) -> Study:
    return replace(study, arms=None, criteria=tuple(replace(each, arms=()) for each in study.criteria))


def arms_named(wording: str) -> tuple[str, ...]:
    """Those that a criterion says it is for. One that goes on to speak of others is for all."""
    if not (found := _LEAD.match(wording) or _TAIL.search(wording)):
        return ()
    names, rest = _names(found), without_arms(wording)
    others = {name for mention in _MENTION.finditer(rest) for name in _names(mention)}
    is_own = all(name in names or _noun(name) != _noun(names[0]) for name in others)
    return names if is_own and rest != wording else ()


def without_arms(wording: str) -> str:
    lead = _LEAD.match(wording)
    return (wording[lead.end() :] if lead else _TAIL.sub("", wording)).strip() or wording


def is_arm_heading(text: str) -> bool:
    return bool(_LEAD.fullmatch(text.strip()))


def _names(found: re.Match[str]) -> tuple[str, ...]:
    noun = found["noun"].capitalize().replace("Strata", "Stratum").replace("-", "")
    marks = re.findall(rf"\b{_MARK}", found["marks"], re.IGNORECASE)
    # "Phase II" and "Phase 2" are one arm, and so are "Part 1A" and "Part 1a".
    numbered = (re.sub(r"^(IV|I+)(?=[ab]?$)", lambda roman: _ROMAN[roman[1]], mark) for mark in marks)
    return tuple(dict.fromkeys(f"{noun} {mark.lower() if mark[0].isdigit() else mark}" for mark in numbered))


def _noun(name: str) -> str:
    return name.partition(" ")[0]


def _first_mark(name: str) -> str:
    """Of "Part 2b" it is "2"."""
    return name.rpartition(" ")[2][:1]


def _are_all(names: list[str], criteria: tuple[Criterion, ...]) -> bool:
    """Whether nobody joins outside these: they count up from the first, and two or more have inclusions."""
    included = {name for each in criteria if each.section == Section.INCLUSION for name in each.arms}
    by_noun = defaultdict(set)
    for name in names:
        by_noun[_noun(name)].add(_first_mark(name))
    return any(
        "".join(sorted(marks)) in ("ABCDEFGH"[: len(marks)], "123456789"[: len(marks)])
        and len({_first_mark(name) for name in included if _noun(name) == noun}) > 1
        for noun, marks in by_noun.items()
        if noun != "Substudy"
    )
