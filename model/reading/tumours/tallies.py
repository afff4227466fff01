"""What a note says of the amount of treatment: "three prior lines", "chemotherapy-naive"."""

import re
from collections.abc import Iterator, Sequence

from model.reading.notes.finding import Span
from model.reading.tumours.drugs import ANTICANCER, Run
from model.reading.tumours.history import Intent, Tally
from model.reading.tumours.passages import Passage
from model.reading.tumours.treatment_cues import ADVANCED, COUNTS, OPTION
from model.screening import Says
from model.terminology.concept import Concept

_COUNT = rf"\d|{'|'.join(COUNTS)}"

_THERAPY = r"(?:(?:systemic|anti-?cancer|cancer|palliative|cytotoxic)[\s-])*(?:therap(?:y|ies)|treatments?|tx|rx)"
_NAIVE = re.compile(
    rf"\b(?:treatment|therapy|tx)[\s-]naive|previously untreated|(?:not|never) (?:yet )?been treated"
    rf"|\b(?:no(?: prior| previous)|(?:not|never) (?:yet )?(?:received|had|started)(?: any)?(?: prior)?)\s{_THERAPY}"
    r"(?! with)"
    r"|\bno systemic (?:therapy|treatment)(?: to date| yet| so far)",
    re.IGNORECASE,
)
_NONE_BEFORE = re.compile(
    r"\b(?:no (?:prior|previous)|(?:not|never) (?:yet )?(?:received|had)(?: any)?(?: prior)?|naive to)\s"
    r"(?:systemic\s)?$",
    re.IGNORECASE,
)
_COUNTED = re.compile(
    rf"(?<![\w/.-])(?P<count>{_COUNT})\s(?:(?:prior|previous|different|total|systemic)\s){{0,3}}(?:\w+\s)??"
    r"(?:lines?|regimens?|(?-i:LOT))\b(?!\s?(?:placed|in place))"
    r"|\b(?:prior )?lines(?: of \w+(?: \w+)?)?\s?[:=]\s?(?P<after>\d)\b(?![).L/])",
    re.IGNORECASE,
)


def tallies_in(passage: Passage, runs: Sequence[Run]) -> Iterator[tuple[Span, Tally]]:
    text = passage.text
    found: list[tuple[Span, int, Concept | None]] = [(Span(*each.span()), 0, None) for each in _NAIVE.finditer(text)]
    for run in runs:
        lead, naive = (
            _NONE_BEFORE.search(text, 0, run.span.start),
            re.match(r"[\s-]naive", text[run.span.end :], re.IGNORECASE),
        )
        if lead or naive:
            span = Span(lead.start() if lead else run.span.start, run.span.end + (naive.end() if naive else 0))
            found += [(span, 0, None if drug.id == ANTICANCER else drug) for drug in run.drugs]
    for match in _COUNTED.finditer(text):
        said, span = (match["count"] or match["after"]).lower(), Span(*match.span())
        of = [
            r
            for r in runs
            if span.start < r.span.start <= span.end + len(" of systemic ") and "class" in r.drugs[0].tags
        ]
        if not re.search(r"\b(?:least|than|up to)\s$|[<>≤≥]\s?$", text[: span.start]) and not OPTION.search(
            text, 0, span.start
        ):
            drug = of[0].drugs[0] if of and of[0].drugs[0].id != ANTICANCER else None
            found.append(
                (
                    Span(span.start, max(span.end, of[0].span.end if of else 0)),
                    COUNTS.get(said) or int(said.replace("zero", "0")),
                    drug,
                )
            )
    for span, count, drug in found:
        if passage.is_own(span.start):
            label = f"{count or 'no'} line{'s' * (count != 1)} of {drug.name if drug else 'therapy'}"
            intent = Intent.ADVANCED if ADVANCED.search(text[span.end :][:45]) else Intent.UNSTATED
            yield span, Tally(count, drug, intent, **passage.cite(span, label, Says.PAST if count else Says.ABSENT))
