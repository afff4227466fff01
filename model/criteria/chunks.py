"""Runs of tokens that mean one thing: an amount, a time window, a bracket.

Each pattern is a regular expression over roles, and they are applied in order.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import cast

from model.chart import Comparator
from model.criteria.roles import Role
from model.criteria.tokens import Token, Tokens, find, has, merged
from model.criteria.tree import ULN, Bound, Limits, Qualifier, Range, Tense, Window
from model.criteria.words import TIME_UNITS
from model.dates import Duration, TimeUnit

_LETTERS = {role: chr(0x100 + i) for i, role in enumerate(Role)}
_FLIPPED: dict[str, Comparator] = {"<": ">", "<=": ">=", ">=": "<=", ">": "<"}
_DEEPEST_BRACKET = 4

Rewrite = Callable[[Tokens], Tokens | None]  # None leaves the tokens as they are


def chunk(tokens: Tokens, depth: int = 0) -> list[Token]:
    tokens = _bracketed(tokens, depth)
    for pattern, rewrite in _PATTERNS:
        tokens = _rewritten(tokens, pattern, rewrite)
    return list(tokens)


def time_unit(token: Token) -> str:
    units = {bound.unit for bounds in token.limits for bound in bounds}
    return next(iter(units)) if units and units <= set(TIME_UNITS) else ""


def _bracketed(tokens: Tokens, depth: int) -> list[Token]:
    kept: list[Token] = []
    level = opened = 0
    for i, token in enumerate(tokens):
        if token.role == Role.OPEN:
            opened = opened if level else i
            level += 1
        elif token.role == Role.CLOSE:
            level = max(level - 1, -1)
        elif not level:
            kept.append(token)
        if level < 0:  # the "a)" of a list run into one line
            level = 0
            kept[-1:] = [merged([token], Role.SEMICOLON)] if kept and len(kept[-1].text) <= 3 else kept[-1:]
        elif (token.role == Role.CLOSE and not level) or (level and i == len(tokens) - 1):
            inner = list(tokens[opened + 1 : i + (token.role != Role.CLOSE)])
            kept += _bracket(tokens[opened : i + 1], inner, kept, depth)
    return kept


def _bracket(whole: Tokens, inner: Tokens, before: Tokens, depth: int) -> Tokens:
    """A bracket that only repeats or abbreviates is dropped, and one that only completes is opened up."""
    if depth >= _DEEPEST_BRACKET:
        return [merged(whole, Role.WORD)]
    roles = {token.role for token in inner} - {Role.FILLER, Role.PREPOSITION, Role.ANCHOR, Role.SLASH, Role.COMMA}
    text = whole[0].source[whole[0].end : whole[-1].start]
    named = {token.concepts for token in inner if token.concepts}
    repeats = roles == {Role.CONCEPT} and named <= {token.concepts for token in before[-3:]}
    abbreviates = not named and not has(inner, Role.NUMBER) and re.fullmatch(r"[A-Z][\w-]*[A-Z]s?|\w{1,3}", text)
    cites = has(inner[:1], Role.SEE) or (roles == {Role.NUMBER} and has(before[-1:], Role.NUMBER))
    if not roles or repeats or abbreviates or cites or roles == {Role.LIMIT}:
        return []
    inner = [replace(token, role=Role.COMMA) if token.role in (Role.STOP, Role.SEMICOLON) else token for token in inner]
    chunks = chunk(inner, depth + 1)
    roles = {token.role for token in chunks} - {Role.FILLER, Role.PREPOSITION, Role.ANCHOR, Role.DEFINED, Role.GRADE}
    if roles <= {Role.WINDOW, Role.TENSE, Role.DEGREE, Role.ROUTE, Role.PEOPLE, Role.SUSPECTED, Role.OR}:
        return [token for token in chunks if token.role != Role.DEFINED]
    return [replace(merged(whole, Role.BRACKET), inner=tuple(chunks))]


def _rewritten(tokens: Tokens, pattern: re.Pattern[str], rewrite: Rewrite) -> Tokens:
    kept: list[Token] = []
    done = 0
    for match in pattern.finditer("".join(_LETTERS[token.role] for token in tokens)):
        if (replacement := rewrite(tokens[match.start() : match.end()])) is not None:
            kept += [*tokens[done : match.start()], *replacement]
            done = match.end()
    return [*kept, *tokens[done:]]


def _amount(tokens: Tokens, limits: Limits, value: str = "") -> list[Token]:
    return [replace(merged(tokens, Role.AMOUNT), limits=limits, value=value)]


def _number(tokens: Tokens) -> Tokens:
    """ "2.5 x ULN", "18 years old": a number, as a range that holds only itself."""
    number = next((token for token in tokens if token.role == Role.NUMBER), replace(tokens[0], number=1, value=""))
    unit = next((token.value for token in tokens if token.role in (Role.UNIT, Role.TIME, Role.LIMIT)), "")
    unit = unit or (ULN if has(tokens, Role.ANSWER) else "")
    count, unit = (number.number / 24, "day") if unit == "hour" else (number.number, unit)
    low = Bound(">=", count, unit, partial=number.value[:1] not in ("", "A"))
    high = Bound("<=", count, unit, partial=number.value[:1] in ("A", "B"))
    return _amount(tokens, ((low, high),), "age" if has(tokens, Role.OLD) else "")


def _multiple(tokens: Tokens) -> Tokens | None:
    """ "3 times normal"."""
    return _number(tokens) if tokens[-1].value == "normal" else None


def _share_of_limit(tokens: Tokens) -> Tokens | None:
    """ "150% of ULN"."""
    return _number([replace(tokens[0], number=tokens[0].number / 100), tokens[-1]]) if tokens[1].value == "%" else None


def _last_one(tokens: Tokens) -> Tokens:
    """ "In the past year"."""
    return [tokens[0], *_number(tokens[1:])]


def _is_exact(bounds: Range) -> bool:
    return len(bounds) == 2 and bounds[0].number == bounds[1].number


def _compared(tokens: Tokens) -> Tokens | None:
    cue = next(token for token in tokens if token.role in (Role.COMPARE, Role.ONWARD))
    amount = next(token for token in tokens if token.role == Role.AMOUNT)
    bounds = amount.limits[0]
    comparator = cast(Comparator, cue.value)
    if len(bounds) == 1:
        return _amount(tokens, amount.limits, amount.value) if bounds[0].comparator[0] == comparator[0] else None
    bound = bounds[0] if comparator in (">=", "<") else bounds[1]
    is_age = has(tokens, Role.AGE, Role.OLD) or re.search(r"older|younger|\bage", cue.text.lower())
    if amount.value == "pair":
        return _amount(tokens, tuple((replace(r[0], comparator=comparator),) for r in amount.limits), "pair")
    return _amount(tokens, ((replace(bound, comparator=comparator),),), "age" if is_age else amount.value)


def _combined(tokens: Tokens, limits: Limits) -> Tokens:
    """In "18 to 65 years" the first number takes the unit of the last."""
    unit = next((bound.unit for bounds in limits[::-1] for bound in bounds[::-1] if bound.unit), "")
    limits = tuple(tuple(replace(bound, unit=bound.unit or unit) for bound in bounds) for bounds in limits)
    return _amount(tokens, limits, "age" if any(t.value == "age" or t.role == Role.AGE for t in tokens) else "")


def _range(tokens: Tokens) -> Tokens | None:
    first, last = (token for token in tokens if token.role == Role.AMOUNT)
    if any(t.role == Role.PREPOSITION and t.text.lower() not in ("to", "from", "of") for t in tokens):
        return None
    low, high = first.limits[0][0], last.limits[0][-1]
    if low.comparator[0] != ">" or high.comparator[0] != "<" or "pair" in (first.value, last.value):
        return None
    if low.number > high.number and low.unit in ("", high.unit):  # "between -1 and -2.5"
        low, high = replace(low, number=high.number), replace(high, number=low.number)
    return _combined(tokens, ((low, high),))


def _pair(tokens: Tokens) -> Tokens | None:
    """ "160/100": a blood pressure, as one range for each number."""
    systolic, diastolic = tokens[0].limits[0], tokens[-1].limits[0]
    return _amount(tokens, (systolic, diastolic), "pair") if systolic[0].number > diastolic[0].number >= 30 else None


def _several(tokens: Tokens) -> Tokens | None:
    """ "0, 1 or 2", "≥ 18 and ≤ 65", "< 18 or > 65"."""
    amounts = [token for token in tokens if token.role == Role.AMOUNT]
    ranges = [bounds for amount in amounts for bounds in amount.limits]
    if any(amount.value == "pair" for amount in amounts):
        return None
    if len(ranges) == 2 and has(tokens, Role.AND) and all(map(_is_exact, ranges)):  # its "between" is further back
        return _combined(tokens, ((ranges[0][0], ranges[1][1]),)) if ranges[0][0].number < ranges[1][1].number else None
    if all(len(bounds) == 2 for bounds in ranges):
        return _combined(tokens, tuple(ranges))
    if len(ranges) != 2 or any(len(bounds) != 1 for bounds in ranges):
        return None
    below, above = sorted((bounds[0] for bounds in ranges), key=lambda bound: bound.comparator)
    if below.comparator[0] == above.comparator[0]:
        return None
    timed = below.unit in TIME_UNITS and above.unit in TIME_UNITS
    inside = _length(above).days <= _length(below).days if timed else above.number <= below.number
    return _combined(tokens, ((above, below),) if inside else ((below,), (above,)))


def _around(tokens: Tokens) -> Tokens | None:
    """ "25 < BMI < 45"."""
    first, cue, subject, last = tokens
    if not _is_exact(first.limits[0]) or len(last.limits[0]) != 1:
        return None
    low = replace(first.limits[0][0], comparator=_FLIPPED[cue.value])
    return [subject, *_combined([last], ((low, last.limits[0][0]),))]


def _compared_across(tokens: Tokens) -> Tokens | None:
    """ "A minimum weight of 50 kg"."""
    amount = _compared([tokens[0], tokens[-1]]) if len(tokens[-1].limits[0]) == 2 else None
    return amount and [tokens[1], replace(tokens[-1], limits=amount[0].limits)]


def _non(tokens: Tokens) -> Tokens:
    """ "Non-smoker" denies one word. "Non-metastatic cancer" is a kind of cancer."""
    if [token.role for token in tokens[1:]] == [Role.CONCEPT]:
        return [tokens[1], replace(tokens[0], role=Role.NAIVE)]
    return [merged(tokens[:2], Role.WORD), *tokens[2:]]


def _length(bound: Bound) -> Duration:
    return Duration(bound.number, cast(TimeUnit, bound.unit))


def _window(tokens: Tokens) -> Tokens | None:
    at = cast(int, find(tokens, Role.AMOUNT))
    amount, lead, after = tokens[at], tokens[:at], tokens[at + 1 :]
    if not time_unit(amount) or amount.value == "age":
        return None
    bounds = amount.limits[0]
    counted_back = has(after[:1], Role.BEFORE) or (has(after[:1], Role.TENSE) and after[0].value == Tense.EVER)
    if not (has(lead, Role.WITHIN, Role.FOR) or counted_back or has(after[:1], Role.SINCE)):
        return None
    is_long = len(bounds) == 1 and bounds[0].comparator[0] == ">"
    if has(after[:1], Role.SINCE):  # "at least 4 weeks since surgery" is "no surgery within 4 weeks"
        window = replace(merged(tokens[: at + 2], Role.WINDOW), window=Window("within", _length(bounds[-1])))
        negation = [merged(lead or [amount], Role.NOT)] if is_long or _is_exact(bounds) else []
        return [*negation, window, *after[1:]]
    lasts = is_long or (has(lead, Role.FOR) and not has(lead, Role.WITHIN))
    if (len(bounds) == 2 and not _is_exact(bounds)) or (lasts and bounds[0].comparator[0] == "<"):
        return [merged(tokens, Role.WORD)]
    said_from = counted_back or (has(after[:1], Role.PREPOSITION) and after[0].text.lower() in ("of", "from"))
    if not said_from:
        taken = 0
    elif has(after, Role.ANCHOR) or not has(after, Role.WORD, Role.CONCEPT, Role.NOUN):
        taken = len(after)
    else:  # "within 6 months of surgery" counts from another day than ours
        return [merged(tokens, Role.WORD)]
    return [as_window(tokens[: at + 1 + taken], replace(bounds[0], comparator=">=" if lasts else "<=")), *after[taken:]]


def as_window(tokens: Tokens, bound: Bound) -> Token:
    window = Window("for" if bound.comparator[0] == ">" else "within", _length(bound))
    return replace(merged(tokens, Role.WINDOW), window=window)


def _tenses(tokens: Tokens) -> Tokens:
    """ "Current or prior" is "ever"; "active or planned" is what a chart can show of it."""
    tenses = {token.value for token in tokens if token.role == Role.TENSE}
    tense = next(tense for tense in Tense if tense in tenses)
    return [replace(merged(tokens, Role.TENSE), value=tense), *(t for t in tokens if t.role == Role.SUSPECTED)]


def _degrees(tokens: Tokens) -> Tokens | None:
    """ "Moderate to severe", "active or uncontrolled": any one will do."""
    degrees = [token.qualifier for token in tokens if token.qualifier]
    if not degrees:
        return None
    either = Qualifier(
        " or ".join(token.value if token.qualifier else token.text.lower() for token in tokens if token.value),
        tuple(
            wording
            for token in tokens
            if token.value
            for wording in (token.qualifier or Qualifier("", (token.text.lower(),))).wordings
        ),
        understood=True,
    )
    tense = [token for token in tokens if token.role == Role.TENSE and token.value == Tense.EVER]
    return [*tense[:1], replace(merged(tokens, Role.DEGREE), value=either.text, qualifier=either)]


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"[A-Z_]{2,}", lambda name: _LETTERS[Role[name[0]]], pattern).replace(" ", ""))


_OF_THE = "[FILLER PREPOSITION]{0,4}"
_START = "[FILLER PREPOSITION ANCHOR THERAPY WORD CONCEPT NOUN AMOUNT PERSON PEOPLE TIME]{0,14}"
_PATTERNS: list[tuple[re.Pattern[str], Rewrite]] = [
    (_compiled(pattern), rewrite)
    for pattern, rewrite in [
        (f"NUMBER UNIT {_OF_THE} LIMIT", _share_of_limit),
        (f"NUMBER TIMES {_OF_THE} ANSWER", _multiple),
        (f"NUMBER TIMES? (COMPARE (?={_OF_THE} LIMIT))? {_OF_THE} LIMIT | NUMBER (UNIT | TIME)? OLD? | LIMIT", _number),
        ("WITHIN FILLER? TIME", _last_one),
        ("NON . CONCEPT?", _non),
        (
            "[PEOPLE SEX] RELATIVE",
            lambda tokens: [tokens[0], replace(tokens[1], role=Role.WITH)] if tokens[1].value == "clause" else None,
        ),
        (
            "ALLERGY ([COMMA OR AND SLASH]{1,2} [FILLER DEGREE TENSE]{0,2} ALLERGY)+",
            lambda tokens: [merged(tokens, Role.ALLERGY)],
        ),
        ("AMOUNT SLASH AMOUNT", _pair),
        (f"COMPARE {_OF_THE} (AGE {_OF_THE})? AMOUNT", _compared),
        ("AMOUNT COMPARE [CONCEPT AGE] AMOUNT", _around),
        (f"COMPARE CONCEPT {_OF_THE} AMOUNT", _compared_across),
        (f"BETWEEN {_OF_THE} (AGE {_OF_THE})? AMOUNT [AND DASH PREPOSITION THROUGH] AMOUNT", _range),
        ("AMOUNT [DASH THROUGH PREPOSITION] AMOUNT", _range),
        ("AMOUNT COMMA? ONWARD TIME? OLD?", _compared),
        ("AMOUNT ([COMMA AND OR SLASH]{0,2} GRADE? AMOUNT)+", _several),
        (
            f"([WITHIN FOR] [FILLER PREPOSITION TENSE]{{0,3}})? AMOUNT ([BEFORE SINCE PREPOSITION TENSE] {_START})?",
            _window,
        ),
        (
            "[TENSE SUSPECTED] (PREPOSITION? [COMMA OR AND SLASH]{1,2} [FILLER PREPOSITION]{0,3} [TENSE SUSPECTED])+",
            lambda tokens: _tenses(tokens) if has(tokens, Role.TENSE) else tokens[:1],
        ),
        (
            "[DEGREE TENSE] ([COMMA OR SLASH PREPOSITION]{0,1} [COMMA OR SLASH] FILLER? [DEGREE TENSE])+ | DEGREE (PREPOSITION DEGREE)+",
            _degrees,
        ),
    ]
]
