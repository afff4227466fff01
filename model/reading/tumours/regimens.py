"""The treatment that a note says was given: "6/3/24-8/5/24 carbo/pem x4", "2L FOLFIRI, PD", "chemo-naive"."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from model.chart import Kind
from model.dates import When
from model.reading.notes.finding import Assertion, Span
from model.reading.tumours.drugs import Run, backbone_of, runs_in
from model.reading.tumours.history import Ending, Intent, Option, Regimen, Tally
from model.reading.tumours.passages import Passage, Section, is_range_of
from model.reading.tumours.tallies import tallies_in
from model.reading.tumours.treatment_cues import (
    CONTINUES,
    DONE,
    DONE_NEXT,
    EARLY,
    GIVEN,
    GIVEN_CLASS,
    NEXT_REGIMEN,
    NUMBERED,
    ONGOING,
    OPTION,
    OPTION_NEXT,
    PROGRESSED,
    PROGRESSED_NEXT,
    STOPPED,
    ending_of,
    intent_in,
    number_in,
)
from model.screening import Says
from model.terminology.vocabulary import Vocabulary

_OPTION_REACH = 40  # characters, to a word such as "chemotherapy" that is in so many sentences
_MOST_IN_A_SENTENCE = 16  # regimens. More are a list from a formulary or a guideline


def regimens_in(passage: Passage, vocabulary: Vocabulary) -> Iterator[tuple[Span, Regimen | Option | Tally]]:
    text, runs = passage.text, runs_in(passage, vocabulary)
    tallies = list(tallies_in(passage, runs)) if passage.section != Section.GENERAL else []
    yield from tallies
    if len(runs) > _MOST_IN_A_SENTENCE:
        return
    runs = [run for run in runs if not any(s.start <= run.span.start < s.end for s, _ in tallies)]
    if (
        not runs
        and (numbered := NUMBERED.search(text))
        and re.search(r"\b(?:on|after|failed|completed|s/p)\s(?:h\w\w\s)?$", text[: numbered.start()])
    ):
        runs = [Run(Span(*numbered.span()), (), passage.context(numbered.start()).assertion)]
    edges = [0, *(_parting(text, one.span, other.span) for one, other in itertools.pairwise(runs)), len(text)]
    before: Regimen | None = None
    for i, run in enumerate(runs):
        clause = Span(edges[i], edges[i + 1])
        is_listed = bool(i) and not re.sub(r",|\band\b|\s", "", text[runs[i - 1].span.end : run.span.start])
        if _is_option(passage, run, text[run.span.end : clause.end]):
            yield run.span, Option(run.drugs, **passage.cite(run.span, "an option", Says.OTHER))
            regimen = None
        elif regimen := _regimen(passage, run, clause, before if is_listed else None):
            yield run.span, replace(regimen, backbone=backbone_of(run.drugs, vocabulary), step=i, is_list=run.is_list)
        before = regimen


def amended(regimen: Regimen, passage: Passage) -> Regimen:
    """With what a following sentence that names no drug says: "Line of treatment: Second Line", "Stopped for PD"."""
    text = passage.text
    if OPTION.search(text.partition(":")[2] or text):
        return regimen
    is_label = ":" in text[:30]
    number, intent = (number_in(text), intent_in(text)) if is_label else (None, Intent.UNSTATED)
    ending = (
        ending_of("", text)
        if re.match(rf"\W*(?:{PROGRESSED}|stopped|discontinu|reason|d/c)", text, re.IGNORECASE)
        else None
    )
    return replace(
        regimen,
        number=regimen.number or number,
        intent=intent if regimen.intent == Intent.UNSTATED else regimen.intent,
        ending=ending or regimen.ending,
        sure=regimen.sure or bool(number),
    )


def _parting(text: str, one: Span, other: Span) -> int:
    """Where the words about one regimen end and those about the next begin."""
    between = text[one.end : other.start]
    if (cut := NEXT_REGIMEN.search(between)) and not PROGRESSED_NEXT.search(between, cut.end()):
        return one.end + cut.start()
    if (
        re.search(r"\b(?:on|after|through|despite|to)\s(?:\S+\s)?$", between)
        and (said := PROGRESSED_NEXT.search(between))
        and not cut
    ):
        return one.end + said.start()
    marks = [mark.end() for mark in re.finditer(r"[,;\n]|->|→|\b(?:then|and)\b", between)]
    numbered = NUMBERED.search(between)
    return one.end + (marks[-1] if marks else numbered.start() if numbered else len(between) if cut else 0)


def _regimen(passage: Passage, run: Run, clause: Span, listed_after: Regimen | None) -> Regimen | None:
    text = _without_other_courses(passage)
    before, after = text[clause.start : run.span.start], text[run.span.end : clause.end]
    if not _was_given(passage, run, after) or _is_for_something_else(passage, run):
        return None
    near = f"{before[-70:]} {run.span.of(text)} {after[:45]}"
    number = number_in(before[-60:]) or number_in(run.span.of(text)) or number_in(re.split(r"[,;]", after[:45])[0])
    if (row := re.match(r"[|\s]*([1-9])(?:st|nd|rd|th)?\s*\|", text)) and passage.section == Section.HISTORY:
        number = number or int(row[1])
    ending = ending_of(before, after) or (
        listed_after.ending if listed_after and listed_after.ending == Ending.PROGRESSION else None
    )
    began, last = _dates(passage, run.span, clause)
    is_shown = any([number, ending, began, last, GIVEN.search(near), passage.section == Section.HISTORY])
    if run.drugs and all("class" in drug.tags for drug in run.drugs):  # a class is more often talked about than given
        cues = GIVEN_CLASS.search(before) or EARLY.search(near)
        is_shown = any([number, ending == Ending.PROGRESSION, passage.entry, cues])
    is_ongoing = not ending and not last and bool(ONGOING.search(near) or re.search(r"\bon\s(?:\S+\s)?$", before))
    name = " + ".join(drug.name for drug in run.drugs) or f"line {number}"
    cited = passage.cite(run.span, name, Says.NOW if is_ongoing else Says.PAST)
    cited["sure"] = bool(is_shown or (listed_after and listed_after.sure)) and run.assertion != Assertion.DOUBTED
    cited["when"], cited["dated"] = began or last or passage.source.when, bool(began)
    continues = bool(
        CONTINUES.search(before[-25:]) or CONTINUES.match(after.lstrip(" (,")) or _is_conditioning(run, text)
    )
    return Regimen(
        run.drugs,
        number,
        intent_in(f"{before[-32:]} {run.span.of(text)} {after[:45]}"),
        continues,
        last,
        is_ongoing,
        ending,
        **cited,
    )


def _is_option(passage: Passage, run: Run, after: str) -> bool:
    lead = passage.text[: run.span.start].rpartition(";")[2]
    reach = len(lead) - _OPTION_REACH if all("class" in drug.tags for drug in run.drugs) else 0
    options = [each.end() for each in OPTION.finditer(lead) if each.end() > reach]
    is_done = DONE.search(lead, max(0, options[-1] - len("planned")) if options else 0) or DONE_NEXT.match(after)
    is_listed = passage.is_assay and not re.search(
        r"histor|status post|after|treated", passage.before[-60:] + lead, re.IGNORECASE
    )
    is_open = options or is_listed or passage.section == Section.OPTIONS or OPTION_NEXT.match(after)
    return passage.section == Section.GENERAL or bool(is_open and not is_done)


def _was_given(passage: Passage, run: Run, after: str) -> bool:
    lead = passage.text[: run.span.start]
    if run.assertion == Assertion.NEGATED:  # "no progression on osimertinib"
        return bool(
            re.search(
                r"(?:progress|recurr|toxicit|effects|disease)\w*\s(?:\w+\s)?(?:on|after|with|from|since)\s$"
                r"|tolerate\s(?:the\s)?$",
                lead,
            )
        )
    if run.assertion == Assertion.PLANNED:  # "will continue osimertinib"
        return bool(re.search(r"continue\s(?:\w+\s)?$", lead, re.IGNORECASE))
    return run.assertion in (Assertion.AFFIRMED, Assertion.DOUBTED) and not re.match(
        r"[\s-]+(?:naive|ineligible|induced|class)", after
    )


def _other_diseases(passage: Passage) -> list[Span]:
    named = (name for name in passage.names if name.concept.kind == Kind.DIAGNOSIS)
    return [name.span for name in named if "diagnosis:tumor" not in name.concept.ancestors]


def _is_for_something_else(passage: Passage, run: Run) -> bool:
    """Cyclophosphamide for lupus is no line of therapy, and nor is mitomycin in the bladder."""
    text, span = passage.text, run.span
    links = (
        text[min(span.end, other.end) : max(span.start, other.start)].strip(" ,") for other in _other_diseases(passage)
    )
    is_local = re.search(
        r"intra(?:vesical|vitreal|thecal)|topical|cream", text[max(0, span.start - 15) : span.end + 15], re.IGNORECASE
    )
    return bool(is_local) or any(
        link in ("for", "for her", "for his", "treated with", "was treated with") for link in links
    )


def _without_other_courses(passage: Passage) -> str:
    """Its text, without the last words of "renal failure" and "neuropathy has progressed"."""
    others = _other_diseases(passage)

    def blanked(word: re.Match[str]) -> str:
        gaps = (passage.text[min(word.end(), other.end) : max(word.start(), other.start)] for other in others)
        is_theirs = any(re.fullmatch(r"\s?(?:(?:has|is|of|her|his)\s){0,2}", gap) for gap in gaps)
        return "." * len(word[0]) if is_theirs else word[0]

    return PROGRESSED_NEXT.sub(blanked, passage.text) if others else passage.text


def _is_conditioning(run: Run, text: str) -> bool:
    return [drug.name for drug in run.drugs] == ["melphalan"] and bool(CONTINUES.search(text))


def _dates(passage: Passage, run: Span, clause: Span) -> tuple[When | None, When | None]:
    """Of the first dose and the last."""
    text = passage.text
    dates = [(span, when) for span, when in passage.dates if clause.start <= span.start < clause.end]
    for (first, began), (second, last) in itertools.pairwise(dates):
        if is_range_of(text, first, second):
            return began, last
    began_on = ended_on = None
    for span, when in dates:
        between = text[min(span.end, run.end) : max(span.start, run.start)]
        lead = text[max(clause.start, min(span.start, run.start) - 25) : max(span.start, run.start)]
        if PROGRESSED_NEXT.search(lead) and not re.search(r":|start|switch", lead, re.IGNORECASE):
            continue
        if STOPPED.search(lead) or re.search(r"\b(?:completed?|finished)\b", lead, re.IGNORECASE):
            ended_on = ended_on or when
        elif len(between) < 70 and not re.search(
            r"\bc(?:ycle )?(?:[2-9]|\d\d)|today|continu", lead + span.of(text), re.IGNORECASE
        ):
            began_on = began_on or when
    if not dates and passage.entry and not clause.start and not PROGRESSED_NEXT.search(text, 0, run.start):
        if STOPPED.search(text, 0, clause.end):
            return None, passage.entry[-1]
        return passage.entry[0], passage.entry[1] if passage.entry[1:] else None
    return began_on, ended_on
