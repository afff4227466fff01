"""A clause that describes a tumour: "unresectable or metastatic HER2-low breast cancer"."""

import re
from collections.abc import Sequence

from model.drafters.grammar.tumour_words import Word
from model.plan.tree import Has, Not, Rule, all_of, any_of, leaves, negated
from model.plan.tumour_leaves import Extent, Lines, Staged
from model.reading.tumours.history import Scale, State

Words = Sequence[Word]


def read_description(match: re.Match[str], words: Words) -> Rule | None:
    described = _without_brackets(words[match.start() : match.end()])
    if described is None:
        return None
    is_denied = described[0].symbol == "N"
    alternatives: list[list[Word]] = [[]]
    for i, word in enumerate(described[is_denied:], is_denied):
        is_new = (
            word.symbol == "|"
            and described[i + 1].symbol in "XMU"
            and any(w.symbol in "CD" or not w.text for w in alternatives[-1][-1:])
        )
        alternatives = [*alternatives, []] if is_new else [*alternatives[:-1], [*alternatives[-1], word]]
    rules = [_described(each) for each in alternatives]
    if not all(rules) or (is_denied and re.search("[&+N]|CX", "".join(word.symbol for word in described[1:]))):
        return None
    rule = any_of(filter(None, rules))
    return negated(rule) if is_denied else rule


def _without_brackets(words: Words) -> list[Word] | None:
    """A bracket after a word of its own kind says the same in other words: "metastatic (stage IV)", "... (NSCLC)"."""
    kept: list[Word] = []
    start = None
    for i, word in enumerate(words):
        if word.symbol == "(":
            start = i + 1
        elif word.symbol == ")":
            inner, start = [each for each in words[start:i] if each.symbol != "D"], None
            symbols = {each.symbol for each in inner} - set(",|&")
            if len(symbols) > 1 or (inner and not (rule := _described(inner))):
                return None
            head = next((j for j in range(len(kept) - 1, -1, -1) if kept[j].symbol != "D"), 0)
            if symbols == {kept[head].symbol} and rule and (own := kept[head].rule):
                kept[head] = Word(
                    kept[head].symbol,
                    0,
                    0,
                    "",
                    own if symbols == {"M"} or isinstance(own, Staged) else any_of([own, rule]),
                )
            elif inner:
                kept += [Word("+", 0, 0, ""), Word(symbols.pop(), 0, 0, "", rule)]
        elif start is None:
            kept.append(word)
    return kept


def _described(words: Words) -> Rule | None:
    """Words of one kind make a list, and every list must hold."""
    runs: list[list[tuple[str, Rule]]] = []
    kind = link = ""
    is_advanced = any(says_advanced(word) for word in words)
    if (
        not is_advanced
        and any(w.symbol in "UV" for w in words)
        and any(w.rule == Extent(State.RECURRENT) for w in words)
    ):
        return None  # untreated since the relapse, or ever?
    for i, word in enumerate(words):
        rule = word.rule
        if word.symbol in "UV":
            rule = Lines(most=0, drug=words[i - 1].concept if word.symbol == "V" else None, advanced=is_advanced)
        if not rule:
            link += word.symbol.strip("DT")
            continue
        if "|" in link and word.symbol != kind:
            return None
        if word.symbol != kind or "+" in link or "F" in link:
            runs.append([])
        runs[-1].append((link, negated(rule) if "N" in link else rule))
        kind, link = word.symbol, ""
    return all_of(map(_listed, runs)) if runs and "|" not in link and "N" not in link else None


def _listed(run: Sequence[tuple[str, Rule]]) -> Rule:
    """ "Or" binds loosest, which asks the least of a patient. A comma means the "or" that follows it."""
    groups = [[run[0][1]]]
    for i, (link, rule) in enumerate(run[1:], 1):
        if isinstance(groups[-1][-1], Not) and "|" in link and "N" in run[i - 1][0]:
            groups[-1].append(negated(rule))  # "without metastatic or recurrent disease"
        elif (
            "|" in link
            or ("," in link and any("|" in later for later, _ in run[i:]))
            or (link and _exclude(groups[-1][-1], rule))
        ):
            groups.append([rule])
        else:
            groups[-1].append(rule)
    return any_of(map(all_of, groups))


def _exclude(one: Rule, other: Rule) -> bool:
    """Nobody is both: "locally advanced and metastatic", "breast and ovarian cancer"."""
    if {one, other} == {Extent(State.LOCALLY_ADVANCED), Extent(State.METASTATIC)}:
        return True
    are_stages = isinstance(one, Staged) and isinstance(other, Staged) and one.scale == other.scale
    return are_stages or (isinstance(one, Has) and isinstance(other, Has))


def says_advanced(word: Word) -> bool:
    found = leaves(word.rule) if word.rule and not isinstance(word.rule, Not) else []
    late = (State.METASTATIC, State.ADVANCED, State.UNRESECTABLE)
    return any(
        (isinstance(leaf, Extent) and leaf.state in late)
        or (isinstance(leaf, Staged) and leaf.scale == Scale.GROUP and leaf.values[-1].high.rank == 4)
        for leaf in found
    )
