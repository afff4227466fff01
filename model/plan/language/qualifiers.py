"""The words in brackets that narrow a concept: "asthma (severe)".

The words alone stand for the usual ways of saying them. Any other ways are spelled out in braces.
"""

import re
from dataclasses import replace

from model.drafters.grammar.cues import named_qualifiers
from model.plan.language.cursor import Cursor, escaped, unescaped
from model.plan.language.names import Names
from model.plan.tree import Qualifier

_NUMERALS = ("0", "i", "ii", "iii", "iv", "v")
_RANK = r"[0-5]|iv|v|i{1,3}"
_GRADE = re.compile(
    rf"(?:(?P<lead>[≥>≤<]|above|below) ?)?(?P<scale>grade|stage|class) (?P<sign>[≥>≤<])? ?(?P<first>{_RANK})"
    rf"(?: ?(?P<link>or|to|-) ?(?:(?P<second>{_RANK})|(?P<up>higher|above|greater|more|worse)|(?P<down>lower|less)))?"
)
_SAID_OTHERWISE = {
    qualifier.text: qualifier
    for qualifier in (
        Qualifier("abnormal", ("abnormal", "abnormality"), ("normal", "unremarkable"), understood=True),
        Qualifier("failed", ("failed", "failure", "refractory", "resistant", "progressed", "progression"), (), True),
        Qualifier("investigational", ("investigational", "experimental"), understood=True),
        Qualifier("normal", ("normal", "unremarkable"), ("abnormal",), understood=True),
    )
}
_QUOTED = r'"((?:\\.|[^"\\])*)",?'
_RESERVED = re.compile(r"(?:except|given for)\b", re.IGNORECASE)


def qualifier_in_words(qualifier: Qualifier) -> str:
    text, indication = qualifier.text, qualifier.indication
    if qualifier == Qualifier(text, understood=True):
        return f"[to confirm: {escaped(text, '[')}]"
    if indication and qualifier == _given_for(qualifier):
        return f"(given for {indication.name})"
    if qualifier.understood:
        guard = "\\&" if _RESERVED.match(text) else ""
        words, usual = f"({guard}{escaped(text, '(')})", usual_qualifier(text)
    else:
        words, usual = f"[not understood: {escaped(text, '[')}]", _unread(text)
    details = [
        qualifier.wordings != usual.wordings and f"shown by {_listed(qualifier.wordings)}",
        qualifier.contraries != usual.contraries and f"denied by {_listed(qualifier.contraries)}",
        indication and f"given for {indication.name}",
    ]
    return f"{words} {{{'; '.join(map(str, filter(None, details)))}}}" if any(details) else words


def read_qualifier(cursor: Cursor, names: Names) -> Qualifier:
    """At a round or a square bracket."""
    is_square, inner = cursor.text[cursor.at] == "[", cursor.bracketed()
    if is_square and inner.take("to confirm:"):
        return Qualifier(unescaped(inner.rest), understood=True)
    if is_square:
        inner.expect("not understood:", "a square bracket begins with “to confirm:” or “not understood:” here.")
        qualifier = _unread(unescaped(inner.rest))
    elif inner.take("given for"):
        return _given_for(Qualifier("", indication=names.whole(inner)))
    elif inner.is_done:
        raise inner.error("the bracket is empty. Put words such as “severe” in it, or remove it.")
    else:
        qualifier = usual_qualifier(unescaped(inner.rest))
    return _with_details(qualifier, cursor.bracketed(), names) if cursor.peek(r"\{") else qualifier


def usual_qualifier(text: str) -> Qualifier:
    if known := _SAID_OTHERWISE.get(text) or named_qualifiers().get(text):
        return known
    if found := _GRADE.fullmatch(text.lower()):
        return _graded(text, found)
    choices = text.split(" or ")
    if len(choices) > 1 and any(choice in named_qualifiers() for choice in choices):
        wordings = (wording for choice in choices for wording in usual_qualifier(choice).wordings)
        return Qualifier(text, tuple(wordings), understood=True)
    return Qualifier(text, (" ".join(text.lower().replace("-", " ").split()),), understood=True)


def _unread(text: str) -> Qualifier:
    return Qualifier(text, (text.lower(),))


def _given_for(qualifier: Qualifier) -> Qualifier:
    name = qualifier.indication.name if qualifier.indication else ""
    return Qualifier(f"for {name}", (name.lower(),), (), True, qualifier.indication)


def _graded(text: str, found: re.Match[str]) -> Qualifier:
    first, second = (_rank(found[name] or found["first"]) for name in ("first", "second"))
    sign = found["sign"] or found["lead"] or ("≥" if found["up"] else "≤" if found["down"] else "")
    meant = {
        "≥": range(first, 6),
        ">": range(first + 1, 6),
        "above": range(first + 1, 6),
        "≤": range(first + 1),
        "<": range(first),
        "below": range(first),
        "": (first, second) if found["link"] == "or" else range(first, second + 1),
    }[sign]

    def said(inside: bool) -> tuple[str, ...]:
        ranks = (rank for rank in range(len(_NUMERALS)) if (rank in meant) == inside)
        return tuple(f"{found['scale']} {numeral}" for rank in ranks for numeral in (rank, _NUMERALS[rank]))

    return Qualifier(text, said(True), said(False), understood=True)


def _rank(numeral: str) -> int:
    return int(numeral) if numeral.isdigit() else _NUMERALS.index(numeral)


def _listed(wordings: tuple[str, ...]) -> str:
    quoted = (re.sub(r'["\\{}]', r"\\\g<0>", wording).replace("\n", "\\n") for wording in wordings)
    return ", ".join(f'"{wording}"' for wording in quoted) or "nothing"


def _with_details(qualifier: Qualifier, cursor: Cursor, names: Names) -> Qualifier:
    if cursor.take("shown by"):
        qualifier = replace(qualifier, wordings=_read_listed(cursor))
    if cursor.take("denied by"):
        qualifier = replace(qualifier, contraries=_read_listed(cursor))
    if cursor.take("given for"):
        return replace(qualifier, indication=names.whole(cursor))
    if not cursor.is_done:
        raise cursor.error('braces hold: shown by "words", "words"; denied by "words"; given for a diagnosis.')
    return qualifier


def _read_listed(cursor: Cursor) -> tuple[str, ...]:
    wordings = []
    if not cursor.take("nothing"):
        wordings.append(cursor.expect(_QUOTED, "put each wording in straight quotes.")[1])
        while found := cursor.take(_QUOTED):
            wordings.append(found[1])
    cursor.take(";")
    return tuple(unescaped(wording).lower() for wording in wordings)
