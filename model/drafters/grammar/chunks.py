"""Runs of tokens that mean one thing: an amount, a time window, a list of modifiers.

Each pattern is a regular expression over roles, and they are applied in order.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from model.drafters.grammar import amounts, modifiers, windows
from model.drafters.grammar.brackets import bracketed
from model.drafters.grammar.cues import is_among
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, merged
from model.drafters.grammar.trace import fire

_LETTERS = {role: chr(0x100 + i) for i, role in enumerate(Role)}

Rewrite = Callable[[Tokens], Tokens | None]  # None leaves the tokens as they are


def chunk(tokens: Tokens, depth: int = 0) -> list[Token]:
    chunks = bracketed(tokens, depth, chunk)
    roles = _spelled(chunks)
    for pattern, rewrite in _PATTERNS:
        for match in reversed(list(pattern.finditer(roles))):
            if (replacement := rewrite(chunks[match.start() : match.end()])) is not None:
                if rewrite.__name__.isidentifier():  # a lambda has no name to show
                    fire(rewrite.__name__)
                chunks[match.start() : match.end()] = replacement
                roles = roles[: match.start()] + _spelled(replacement) + roles[match.end() :]
    return chunks


def _spelled(tokens: Tokens) -> str:
    return "".join([_LETTERS[token.role] for token in tokens])


def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"[A-Z_]{2,}", lambda name: _LETTERS[Role[name[0]]], pattern).replace(" ", ""))


def _as(role: Role) -> Rewrite:
    return lambda tokens: [merged(tokens, role)]


def _clause_as(role: Role) -> Rewrite:
    """The "that" of "patients that" and of "cancer that is active"."""
    return lambda tokens: [replace(tokens[0], role=role)] if tokens[0].value == "clause" else None


_OF_THE = "[FILLER PREPOSITION]{0,4}"
_START = "[FILLER PREPOSITION ANCHOR THERAPY WORD CONCEPT NOUN AMOUNT PERSON PEOPLE TIME DOSE DETAIL]{0,14}"
_STUDY_DAY = "[FILLER PREPOSITION ANCHOR THERAPY DOSE]{0,6}"
_OR = "([COMMA OR SLASH] | COMMA OR) FILLER?"
_JOINED = "[COMMA OR AND SLASH]{1,2}"
_TENSE = "[TENSE SUSPECTED]"
_GOES_ON = "[CONCEPT WORD DETAIL FOR WITH RELATIVE CAUSE NOUN]"
_SITE = "[DETAIL HEADING]"
_MODIFIER = "[DEGREE TENSE ROUTE SPREAD DETAIL]"
_PATTERNS: list[tuple[re.Pattern[str], Rewrite]] = [
    (_compiled(pattern), rewrite)
    for pattern, rewrite in [
        ("ANCHOR NUMBER (?![UNIT TIME TIMES DASH])", windows.numbered_visit),
        ("NUMBER ONWARD TIME", lambda t: [t[0], t[2], replace(t[1], end=t[2].end)]),  # "2 or more months"
        ("[TIME ANCHOR TENSE] WORD", lambda tokens: tokens[:1] if is_among(tokens[1], "periods") else None),
        ("(?<!CONCEPT) ABSENT (CONCEPT | (?![WORD NOUN DETAIL METHOD THERAPY FOR WITHIN]))", modifiers.absent),
        ("ABSENT", _as(Role.WORD)),  # "ambulatory blood pressure"
        ("FILLER [OR AND SLASH] FILLER", modifiers.manners),
        (
            "(?<![PREPOSITION FOR]) SEX [OR AND SLASH] FILLER? (NON CONCEPT [COMMA AND SLASH]{0,2})* SEX",
            modifiers.both_sexes,
        ),
        (f"NUMBER TIMES? {_OF_THE} ANSWER", amounts.multiple),
        (f"(?<![NUMBER TIMES]) (COMPARE {_OF_THE} ANSWER | WITHIN {_OF_THE} LIMIT)", amounts.beyond_normal),
        (
            f"TIMES? NUMBER TIMES? (COMPARE (?={_OF_THE} LIMIT))? {_OF_THE} LIMIT | NUMBER (UNIT | TIME)? OLD? | LIMIT",
            amounts.quantity,
        ),
        ("[WITHIN PREPOSITION RELATIVE FOR COMPARE] FILLER? WORD AMOUNT", windows.ahead),
        ("WITHIN FILLER? TIME", amounts.last_one),
        ("[COMPARE FOR] FILLER TIME | PREPOSITION FILLER TIME (?=[BEFORE TENSE])", amounts.last_one),
        ("COMPARE FILLER AMOUNT (?=[BEFORE TENSE])", windows.over_the),
        ("WITHIN (?![FILLER PREPOSITION TENSE]{0,3} AMOUNT)", modifiers.in_the_past),
        ("NON . ([DEGREE DETAIL]{0,3} CONCEPT)?", modifiers.non),
        ("[CONCEPT THERAPY DETAIL HEADING] [CAUSE DEGREE TENSE WORD] [DEGREE DETAIL]{0,2} CONCEPT", modifiers.cause),
        (f"(CONCEPT {_JOINED})+ FILLER? OTHER? DETAIL", modifiers.causes),
        ("(?<=[PEOPLE SEX]) RELATIVE", _clause_as(Role.WITH)),
        ("RELATIVE (?=FILLER{0,2} TENSE+ ($ | [STOP SEMICOLON EXCEPT UNLESS]))", _clause_as(Role.FILLER)),
        ("ALLERGY (PREPOSITION? [COMMA OR AND SLASH]{1,2} [FILLER DEGREE TENSE]{0,2} ALLERGY)+", _as(Role.ALLERGY)),
        ("AGE_GROUP ([COMMA OR AND SLASH]{1,2} AGE_GROUP)+", amounts.age_groups),
        ("[AGE_GROUP PEOPLE] [SLASH OR AND] FILLER? SOMEONE_ELSE", _as(Role.SOMEONE_ELSE)),
        ("AMOUNT SLASH AMOUNT", amounts.pair),
        (f"COMPARE{{1,2}} {_OF_THE} (AGE {_OF_THE})? AMOUNT", amounts.compared),
        ("AMOUNT COMPARE [CONCEPT AGE] AMOUNT", amounts.around),
        (f"COMPARE CONCEPT {_OF_THE} AMOUNT", amounts.compared_across),
        (f"COMPARE {_OF_THE} GRADE AMOUNT", amounts.graded),
        (f"BETWEEN {_OF_THE} (AGE {_OF_THE})? AMOUNT [AND DASH PREPOSITION THROUGH] AMOUNT", amounts.span),
        ("AMOUNT [DASH THROUGH PREPOSITION] GRADE? AMOUNT", amounts.span),
        (f"WITHIN {_OF_THE} AMOUNT", amounts.inside),
        ("AMOUNT (COMMA? FILLER)? COMMA? ONWARD TIME? OLD?", amounts.compared),
        ("AMOUNT ([COMMA AND OR SLASH BUT]{0,2} GRADE? AMOUNT)+", amounts.several),
        (
            f"([WITHIN FOR] [FILLER PREPOSITION TENSE]{{0,3}} | (?<=PREPOSITION) TENSE)? AMOUNT"
            f"([BEFORE SINCE PREPOSITION TENSE] {_START})?",
            windows.window,
        ),
        (
            f"[CONCEPT THERAPY NOUN] [OR SLASH AND] [THERAPY NOUN] (?!{_GOES_ON})",
            modifiers.same_head,
        ),
        (f"WINDOW [RELATIVE HEADING] {_STUDY_DAY} ANCHOR THERAPY?", windows.ahead),
        ("WINDOW DOSE", _as(Role.WORD)),  # "for 4 hours a day"
        ("RELATIVE FILLER? (?=WINDOW)", lambda tokens: [] if tokens[0].text.lower() == "during" else None),
        ("[DEGREE DETAIL ROUTE] [OR SLASH] FILLER | FILLER [OR SLASH] [DEGREE DETAIL ROUTE]", modifiers.every_kind),
        ("[DEGREE DETAIL] AND [DEGREE DETAIL]", modifiers.contraries),
        ("ANSWER [OR SLASH] ANSWER", modifiers.any_result),
        (f"BEFORE {_STUDY_DAY} ANCHOR {_STUDY_DAY} (?![WORD CONCEPT NOUN])", _as(Role.FILLER)),
        (
            f"{_TENSE} ([FILLER COMMA PREPOSITION ANCHOR]{{0,3}} {_JOINED} [FILLER PREPOSITION]{{0,3}} {_TENSE})+",
            modifiers.tenses,
        ),
        (f"{_SITE} (([COMMA OR AND SLASH] | COMMA [OR AND]) PREPOSITION? FILLER? {_SITE})+", modifiers.alternatives),
        (f"{_MODIFIER} ({_OR} {_MODIFIER})+ | DEGREE (PREPOSITION DEGREE)+", modifiers.alternatives),
        ("SPREAD", lambda tokens: [replace(tokens[0], role=Role.CONCEPT)]),
    ]
]
