"""From the rule language to a rule. The words that join things are in capitals, and mixing them needs brackets.

rule    = operand {AND operand} | operand {OR operand} | operand {OR PERHAPS operand}
        | operand UNLESS operand | IF operand THEN operand
operand = NOT operand | "(" rule ")" | AT LEAST number OF "(" rule {";" rule} ")" | leaf
"""

import re
from dataclasses import replace

from model.plan.language.cursor import Cursor, RuleError
from model.plan.language.leaves import read_leaf
from model.plan.language.names import Names
from model.plan.tree import AllOf, Ambiguous, AnyOf, AtLeast, ForPerson, If, Not, Remark, Rule, Unless, Unread, walk

MOST_CHARACTERS = 400_000
_DEEPEST = 60
_JOINS: dict[str, type[AllOf | AnyOf | Ambiguous]] = {"OR PERHAPS": Ambiguous, "OR": AnyOf, "AND": AllOf}
_LINK = "(?-i:OR PERHAPS|OR|AND|UNLESS)"
_IN_LEAF = re.compile(
    r"""(?P<opening>[(\[{])|["“][^"“”]*["”]|(?P<end>[);]|(?<![\w-])(?:AND|OR|UNLESS|THEN)(?![\w-]))"""
)


def read_rule(text: str, names: Names) -> Rule:
    """Raises a `RuleError`, which points at the word."""
    if len(text) > MOST_CHARACTERS:
        raise RuleError(text, MOST_CHARACTERS, len(text), f"a rule holds at most {MOST_CHARACTERS:,} characters.")
    cursor = Cursor(text, 0, len(text))
    rule = _rule(cursor, names, 0)
    if not cursor.is_done:
        raise cursor.error("the rule has ended before this. Check the brackets, and join things with AND or OR.")
    return rule


def read_part(text: str, names: Names) -> Rule:
    """A part of the population asks for something. What a patient must not have belongs to the criteria."""
    rule = read_rule(text, names)
    for node in walk(rule):
        if isinstance(node, Not | If | Unless | Unread | ForPerson | Remark):
            word = re.search(r"\b(?:NOT|IF|UNLESS)\b|\[", text) or re.search(r"\S+", text)
            start, end = word.span() if word else (0, 0)
            advice = "the population names what a chart shows, joined by AND and OR. Put the rest in a criterion."
            raise RuleError(text, start, end, advice)
    return rule


def _rule(cursor: Cursor, names: Names, depth: int) -> Rule:
    rule: Rule
    if cursor.take("if"):
        condition = _operand(cursor, names, depth)
        cursor.expect("(?-i:THEN)", "THEN belongs here. Put a condition of several parts in brackets.")
        rule = If(condition, _operand(cursor, names, depth))
    else:
        rule = _operand(cursor, names, depth)
        link = cursor.peek(_LINK)
        word = " ".join(link[0].split()) if link else ""
        if word == "UNLESS":
            cursor.take(word)
            rule = Unless(rule, _operand(cursor, names, depth))
        elif word:
            parts = [rule]
            while cursor.take(f"(?-i:{word})(?! PERHAPS)"):
                parts.append(_operand(cursor, names, depth))
            rule = _JOINS[word](tuple(parts))
    if cursor.peek(_LINK):
        raise cursor.error("put brackets round the parts that belong together, as in “(A OR B) AND C”.")
    return rule


def _operand(cursor: Cursor, names: Names, depth: int) -> Rule:
    if depth > _DEEPEST:
        raise cursor.error(f"a rule nests at most {_DEEPEST} deep.")
    if cursor.take(r"not(?![\w-])"):
        return Not(_operand(cursor, names, depth + 1))
    start = replace(cursor)
    if counted := cursor.take(r"at least (\d{1,4}) of\s*\("):
        parts = [_rule(cursor, names, depth + 1)]
        while cursor.take(";"):
            parts.append(_rule(cursor, names, depth + 1))
        cursor.expect(r"\)", "put “;” between the choices, and “)” after the last.")
        if not int(counted[1]):
            raise start.error("everyone meets this. Ask for at least 1.", until=counted.end(1))
        return AtLeast(int(counted[1]), tuple(parts))
    if cursor.take(r"\("):
        rule = _rule(cursor, names, depth + 1)
        cursor.expect(r"\)", "a “)” belongs here.")
        return rule
    leaf = Cursor(cursor.text, cursor.at, _end_of_leaf(cursor))
    cursor.move_to(leaf.end)
    return read_leaf(leaf, names)


def _end_of_leaf(cursor: Cursor) -> int:
    at = cursor.at
    while found := _IN_LEAF.search(cursor.text, at, cursor.end):
        if found["end"]:
            return found.start()
        at = cursor.closing(found.start()) + 1 if found["opening"] else found.end()
    return cursor.end
