"""When a sentence as a whole is too loosely read to rule anyone out, whatever its parts made of it."""

import re
from collections.abc import Callable

from model.drafters.grammar.cues import is_among
from model.drafters.grammar.roles import EXCEPTIONS, Role
from model.drafters.grammar.tokens import Token, Tokens, has, text_of
from model.drafters.grammar.trace import Doubt, doubt, fire, traced
from model.plan.tree import ForPerson, Has, Rule, Unread, leaves

# Words that make one part of a sentence bear on another.
_TURNS = (*EXCEPTIONS, Role.IF, Role.BUT, Role.ALLOWED, Role.DEFINED, Role.OPTIONAL, Role.COHORT, Role.SOMEONE_ELSE)
_CLAUSES = (*_TURNS, Role.WITHOUT, Role.RELATIVE, Role.COLON, Role.MUST, Role.MUST_NOT, Role.EXAMPLE, Role.NOT)
_MOST_CLAUSES = 3
_MOST_UNKNOWN_IN_A_ROW = 3
_MOST_UNKNOWN = 6


def weigh(sentence: Tokens, rule: Rule, *, wanted: bool) -> None:
    """An unread item of a plain list leaves the others sure. Unread words beside an "if" or an "except" do not."""
    words = _flat(sentence)
    clauses = [token for token in words if token.role in _CLAUSES]
    if len(clauses) > _MOST_CLAUSES or has(sentence[:1], Role.EXAMPLE):
        doubt(Doubt.INTRICATE)
    is_change = any(is_among(token, "changes") for token in words) and has(words, Role.AMOUNT)
    if is_change or (not wanted and any(token.text.lower() == "only" for token in words)):
        doubt(Doubt.SENSE)  # "a difference in vision (0.3 logMAR)", "back pain only"
    admits = wanted and has(words[1:], Role.ELIGIBLE) and has(words, Role.CONCEPT) and not has(words, Role.IF)
    if admits or _says_whom(words):
        doubt(Doubt.WHO)  # "patients with brain metastases are eligible" may only let them in
    if is_read(rule):
        return
    unknown = "".join("?" if token.role == Role.WORD else " " for token in words)
    is_much = unknown.count("?") > _MOST_UNKNOWN or "?" * (_MOST_UNKNOWN_IN_A_ROW + 1) in unknown
    is_hedged = any(token.role in _TURNS or is_among(token, "hedges") for token in words)
    # What an inclusion's unread words offer may be another way in.
    is_open = wanted and (has(words, Role.OR, Role.SLASH) or any(map(str.isdigit, unread_words(rule))))
    is_loose = is_much or is_open or len(clauses) > 1
    if is_hedged or (is_loose and not is_read(rule, but_for_a_person=True)):
        doubt(Doubt.UNREAD)


def apart(tokens: Tokens, read: Callable[[], Rule | None]) -> Rule | None:
    """One line or sentence among several. If it is half read and in doubt it is given up, and the others stay sure."""
    with traced() as trace:
        rule = read()
    fire(*trace.fired)
    if rule and trace.doubts and Doubt.PERMISSION not in trace.doubts and not is_read(rule):
        fire("part_given_up")
        return (ForPerson if has(tokens, Role.PERSON) else Unread)(text_of(tokens))
    doubt(*trace.doubts)
    return rule


def is_read(rule: Rule, *, but_for_a_person: bool = False) -> bool:
    """Whether every word has a meaning that a chart could answer, though it may have two."""
    is_left = not but_for_a_person and any(isinstance(leaf, ForPerson) for leaf in leaves(rule))
    return not is_left and not unread_words(rule)


def unread_words(rule: Rule) -> list[str]:
    found = leaves(rule)
    texts = [leaf.text for leaf in found if isinstance(leaf, Unread)]
    texts += [q.text for leaf in found if isinstance(leaf, Has) for q in leaf.qualifiers if not q.understood]
    return [word for text in texts for word in re.findall(r"\d+|[^\W\d]+", text) or [text]]


def _says_whom(words: Tokens) -> bool:
    """ "HbA1c above 7% for diabetic patients"."""
    return any(
        link.text.lower() in ("in", "for", "among") and name.role == Role.CONCEPT and people.role == Role.PEOPLE
        for link, name, people in zip(words[1:], words[2:], words[3:], strict=False)
    )


def _flat(tokens: Tokens) -> list[Token]:
    return [each for token in tokens for each in (_flat(token.inner) if token.role == Role.BRACKET else [token])]
