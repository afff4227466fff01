"""The anticancer drugs in a passage, by name or in shorthand, and which of them are written as one regimen."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from model.chart import Kind
from model.reading.notes.finding import Assertion, Span
from model.reading.tumours.passages import Passage
from model.reading.tumours.tables import either, key, rows
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

ANTICANCER = "drug:anticancer therapy"
# Given for other diseases too, so they count only as part of a regimen, or where a note numbers their line.
SHARED = frozenset(f"drug:{name}" for name in ("rituximab", "methotrexate", "everolimus", "ruxolitinib", "hydroxyurea"))

_COMBINATION = "drug:combination chemotherapy"
# One of these in place of another makes no new line.
_ALIKE = {"cisplatin": "carboplatin", "capecitabine": "fluorouracil"}
# Nor does adding or dropping one of these, which go on through several lines.
COMPANIONS = frozenset(
    {
        "bevacizumab",
        "trastuzumab",
        "rituximab",
        "leuprolide",
        "goserelin",
        "degarelix",
        "relugolix",
        "androgen deprivation therapy",
    }
)

_ROWS = rows("regimens")
_SHORT = {key(name): row for row in _ROWS for name in row["names"].split("|")}
_SPELLINGS = [name for row in _ROWS for name in row["names"].split("|")]
_SHORTHAND = re.compile(
    rf"(?<![\w.])(?:(?-i:{either(name for name in _SPELLINGS if not name.islower())})"
    rf"|{either(filter(str.islower, _SPELLINGS))})"
    r"(?![a-wyz\d]|x(?!\s?\d))",
    re.IGNORECASE,
)
_RESISTED = re.compile(
    r"\b(\w+(?=[\s-](?:resistant|refractory|naive)\b)|(?<=resistance to )\w+|(?<=resistant to )\w+)", re.IGNORECASE
)
_DOSE = r"(?:\s?\(?[\d.,]+\s?(?:mg|g)(?:/m[2²]|/kg)?\)?|\s?\(?auc\s?\d\)?|\s?\(\w+\))?"
_TOGETHER = re.compile(
    rf"{_DOSE}\s?(?:(?:[/+&-]|,|and|with|plus)\s?(?:dex\w*|leucovorin|lv|prednisone)\s?)?"
    r"(?P<joiner>[/+&-]|,?\s?(?:and|with|plus|in combination with)|,|\(|)\s?"
    r"(?:(?:weekly|concurrent|oral|nab-?|liposomal)\s?)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Run:
    """Drugs that are written together."""

    span: Span
    drugs: tuple[Concept, ...]
    assertion: Assertion
    is_weak: bool = False
    is_list: bool = False  # with commas, so that it may be several regimens


def backbone_of(drugs: Iterable[Concept], vocabulary: Vocabulary) -> frozenset[str]:
    """The single drugs that tell a regimen from another: those in FOLFOX, and none for "chemotherapy"."""
    inside = (vocabulary[id] for drug in drugs for id in drug.ancestors)
    single = (each for each in inside if not each.tags & {"class", "broad"} and _COMBINATION not in each.ancestors)
    names = {_ALIKE.get(each.name, each.name) for each in single}
    return frozenset(names - COMPANIONS or names)


def shorthand_in(text: str, vocabulary: Vocabulary) -> Iterator[tuple[Span, tuple[Concept, ...], bool]]:
    """Each with its drugs, and whether it has other meanings."""
    for match in _SHORTHAND.finditer(text):
        row = _SHORT[key(match[0])]
        yield (
            Span(*match.span()),
            tuple(vocabulary[f"drug:{name}"] for name in row["drugs"].split("|")),
            bool(row["weak"]),
        )


def runs_in(passage: Passage, vocabulary: Vocabulary) -> list[Run]:
    text = passage.text
    found = [
        Run(name.span, (name.concept,), name.context.assertion, name.concept.id in SHARED)
        for name in passage.names
        if name.concept.kind == Kind.DRUG and (ANTICANCER in name.concept.ancestors or name.concept.id in SHARED)
    ]
    for match in _RESISTED.finditer(text):  # to the reader of notes, such a word names no drug that is taken
        named = tuple(each for each in vocabulary.named(match[1]) if ANTICANCER in each.ancestors)
        if named:
            found = [run for run in found if not run.span.start <= match.start() < run.span.end]
            found.append(Run(Span(*match.span(1)), named[:1], passage.context(match.start()).assertion))
    for span, drugs, is_weak in shorthand_in(text, vocabulary):
        inside = [run for run in found if run.span.start < span.end and span.start < run.span.end]
        if all(run.span.end - run.span.start < span.end - span.start for run in inside):
            found = [run for run in found if run not in inside]
            found.append(Run(span, drugs, passage.context(span.start).assertion, is_weak))
    runs: list[Run] = []
    for run in sorted(found, key=lambda each: each.span.start):
        joint = _TOGETHER.fullmatch(text, runs[-1].span.end, max(runs[-1].span.end, run.span.start)) if runs else None
        if joint and not _are_apart(runs[-1], run, joint["joiner"], text):
            last = runs.pop()
            is_weak = last.is_weak and run.is_weak and joint["joiner"] not in ("/", "+", "-")
            run = Run(
                Span(last.span.start, run.span.end),
                tuple(dict.fromkeys(last.drugs + run.drugs)),
                last.assertion,
                is_weak,
                last.is_list or "," in joint["joiner"],
            )
        runs.append(run)
    listed = {
        other for one, other in pairwise(runs) if not one.is_weak and text[one.span.end : other.span.start] == ", "
    }
    return [
        run for run in runs if not run.is_weak or (run in listed and len(run.drugs) > 1) or _is_vouched(text, run.span)
    ]


def _are_apart(one: Run, other: Run, joiner: str, text: str) -> bool:
    """ "FOLFOX, FOLFIRI" and "progressed on sunitinib and nivolumab" are two regimens each."""
    if "," not in joiner and "and" not in joiner:
        return False
    is_whole = any(
        "drug:combination chemotherapy" in d.ancestors or "class" in d.tags for d in other.drugs
    ) or "/" in one.span.of(text)
    is_whole |= any(_COMBINATION in drug.ancestors for drug in one.drugs) and "," in joiner
    return is_whole or len(other.drugs) > 1 or text[other.span.end :].startswith("/")


def _is_vouched(text: str, span: Span) -> bool:
    before, after = text[max(0, span.start - 25) : span.start], text[span.end :][:25]
    lead = re.search(
        r"(?:line|\dL|adjuvant|maintenance|induction|relapse:|cycles of|progress\w+ on|PD on)[\s:]+$",
        before,
        re.IGNORECASE,
    )
    return bool(lead or re.match(r"\s?x\s?\d|\s(?:maintenance|induction|chemo)", after, re.IGNORECASE))
