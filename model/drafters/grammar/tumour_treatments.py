"""A clause about a tumour's treatment: "at most two prior lines", "progressed on a platinum", "untreated"."""

import re
from collections.abc import Callable
from itertools import pairwise

from model.drafters.grammar.tumour_descriptions import Words, says_advanced
from model.drafters.grammar.tumour_words import Word
from model.plan.tree import Not, Rule, all_of, any_of, negated
from model.plan.tumour_leaves import Extent, Lines, Progressed
from model.reading.tumours.history import State
from model.reading.tumours.treatment_cues import COUNTS, ORDINALS
from model.terminology.concept import Concept


def _part(match: re.Match[str], name: str, words: Words) -> Words:
    return words[slice(*match.span(name))] if match.groupdict().get(name) else []


def _setting(match: re.Match[str], words: Words) -> bool | None:
    """Whether it is for advanced disease. None if it is for some other."""
    setting = _part(match, "setting", words)
    return (any(map(says_advanced, setting)) or None) if setting else False


def read_progressive(match: re.Match[str], words: Words) -> Rule | None:
    """ "... with evidence of progression", where it is not progression on something."""
    if "progress" not in words[match.end() - 1].text.lower() or "T" in match.string or match.end() < len(words):
        return None
    return Not(Extent(State.PROGRESSIVE)) if "N" in match[0] else Extent(State.PROGRESSIVE)


def read_after(match: re.Match[str], words: Words) -> Rule | None:
    """ "Relapsed lymphoma after two prior lines" has progressed after them."""
    courses = (Extent(State.RECURRENT), Extent(State.PROGRESSIVE))
    return read_progression(match, words) if any(word.rule in courses for word in words[: match.start()]) else None


def read_naive(match: re.Match[str], words: Words) -> Rule | None:
    advanced = _setting(match, words)
    drug = next((word.concept for word in [*_part(match, "what", words), *_part(match, "with", words)]), None)
    is_earlier = any(map(says_advanced, words[: match.start()]))
    return None if advanced is None else Lines(most=0, drug=drug, advanced=advanced or is_earlier)


def read_treatment(match: re.Match[str], words: Words) -> Rule | None:
    what, advanced = _part(match, "what", words), _setting(match, words)
    is_for_cancer = match["purpose"] == "FC" and "T" in match["what"]
    is_prior = match["count"] or match["no"] or "R" in match[0]
    is_line = any(word.symbol == "L" or "regimen" in word.text for word in what)
    if (
        advanced is None
        or not what
        or not is_prior
        or not (advanced or is_for_cancer or (match["count"] and is_line))
        or "S" in match[0]
    ):
        return None
    if any(word.symbol == "L" and _ordinal(word) for word in what):
        return None
    least, most = _count(_part(match, "count", words))
    if match["allowed"] and (most is None or least):
        return None
    if match["no"] and most is None and not match["including"]:
        return _each(what, lambda drug: Lines(0, least - 1, drug, advanced), denied=True)
    if (match["no"] or most is not None) and sum(word.symbol == "T" for word in what) > 1:
        return None
    rule = _each(what, lambda drug: Lines(least, most, drug, advanced))
    if including := _part(match, "including", words):
        rule = all_of([rule, _each(including, lambda drug: Lines(1, None, drug))])
    return None if match["no"] or (including and not least) else rule


def read_progression(match: re.Match[str], words: Words) -> Rule | None:
    own = words[match.start() : match.end()]
    resisted = _part(match, "resisted", words)
    what = _part(match, "what", words) or resisted
    said = " ".join(word.text.lower() for word in own if word.symbol in "PKO")
    if (
        not what
        or _setting(match, words) is None
        or (not (resisted or re.search("[OKI]", match[0])) and "fail" not in said)
    ):
        return None
    if resisted and "K" in match[0] and any(word.concept and word.concept.name == "platinum" for word in what):
        return None  # it means a relapse within six months
    or_intolerant = "I" in match[0] or "fail" in said
    during = not re.search(r"after|following|fail|relaps", said) and "X" not in match[0][:3]
    rule = _each(
        [*what, Word("&", 0, 0, ""), *_part(match, "including", words)],
        lambda drug: Progressed(drug, during, or_intolerant),
    )
    least, most = _count(_part(match, "count", words))
    least = max([least, *(_ordinal(word) for word in what if word.symbol == "L")])
    if least > 1 or most is not None:
        rule = all_of([rule, Lines(least, most, advanced=bool(match["setting"]))])
    return negated(rule) if match[0].startswith("N") else rule


def _each(words: Words, make: Callable[[Concept | None], Rule], *, denied: bool = False) -> Rule:
    """For each drug of a list, less those that a bracket gives as examples."""
    outside = [word for i, word in enumerate(words) if not _is_inside(words, i)]
    groups: list[list[Rule]] = [[]]
    has_or = any(word.symbol == "|" and word.text != "/" for word in outside)
    for before, word in pairwise([Word("", 0, 0, ""), *outside]):
        if before.concept and word.concept and before.concept.is_a(word.concept):
            continue  # "taxane-based chemotherapy"
        if word.symbol in "TS":
            groups[-1].append(make(word.concept))
        elif word.symbol in "&+" or (word.symbol == "," and not has_or):
            groups.append([])
    rules = [(all_of if denied else any_of)(group) for group in groups if group]
    return all_of(rules) if rules else make(None)


def _is_inside(words: Words, at: int) -> bool:
    symbols = "".join(word.symbol for word in words[: at + 1])
    return symbols.count("(") > symbols.count(")")


def _count(words: Words) -> tuple[int, int | None]:
    """The least and the most. With no count it is at least one, and so a bare "two" is at least two."""
    if not words:
        return 1, None
    said = re.sub(r" \(\d\)", "", words[0].text.lower())
    first, *rest = (COUNTS[n] if n in COUNTS else int(n) for n in re.findall(rf"\d|\b(?:{'|'.join(COUNTS)})\b", said))
    if rest:
        return first, rest[0]
    if re.search(r"not? more|at most|up to|maximum|<=|=<|≤|or (?:fewer|less)", said):
        return 0, first
    if re.search(r"less|fewer|<", said):
        return 0, max(0, first - 1)
    if re.search(r"only|exactly", said) or not first:
        return first, first
    return first + bool(re.search(r"than|>(?!=)(?<!=>)", said)), None


def _ordinal(word: Word) -> int:
    name = re.split(r"[\s-]", word.text.lower())[0]
    return ORDINALS.get(name, int(name == "front"))
