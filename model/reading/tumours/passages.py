"""A sentence of a note, or the words of a coded record, with what the readers of a tumour need to know about it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TypedDict

from model.dates import When
from model.reading.notes.finding import Assertion, Context, ReadNote, Span
from model.reading.notes.sentences import line_breaks, split_sentences
from model.reading.notes.times import AtAge, find_times, resolve
from model.screening import Claim, Evidence, Says
from model.terminology.concept import Concept

# One character for one, so that offsets hold.
_PLAIN = str.maketrans(
    dict.fromkeys("‐‑‒–—−⁻", "-") | dict.fromkeys("\u00a0\u2009\u202f\t®™", " ") | {"⁺": "+", "ï": "i", "×": "x"}
)
_EMPHASIS = re.compile(r"\*\*|(?<![\w.])\*|^#+")


class Section(Enum):
    OTHER = auto()
    HISTORY = auto()  # what it lists was given
    OPTIONS = auto()  # treatment that it lists was not
    FOUND = auto()  # the genes that it lists are altered
    NEGATIVES = auto()  # ... are not
    UNCERTAIN = auto()  # ... have variants of unknown significance
    GENERAL = auto()  # it is about the test or the literature, and not the patient
    GROSS = auto()  # "T1" and "N2" there are the labels of blocks


_HEADINGS = {
    section: re.compile(pattern, re.IGNORECASE)
    for section, pattern in {
        Section.UNCERTAIN: r"(?:un(?:known|certain|determined)|unclear) (?:clinical )?significance|\bvus\b|tier "
        r"(?:3|iii)\b",
        Section.NEGATIVES: r"pertinent negative|no (?:\w+ ){0,3}(?:alterations?|mutations?|variants?)|^negative\b"
        r"|not detected|wild.?type",
        Section.GENERAL: r"method|genes? (?:\w+ )?(?:tested|assayed|analy[sz]ed|covered|list|included|interrogated)"
        r"|(?:test|assay|panel) (?:descr|inform|content|detail|princ)|about th|limitation|disclaimer|references?$"
        r"|appendix"
        r"|therap\w+ (?:with|associat|implic|approved|relev)|(?:approved|associated|relevant|matched|potential) therap"
        r"|clinical trials?$|background|(?:gene|variant) (?:summar|descr)|intended use|scoring|interpretive|legend"
        r"|low coverage",
        Section.FOUND: r"(?:genomic|molecular|biomarker) (?:finding|alteration|variant)|tier (?:[12]|ii?)\b"
        r"|(?:alterations?|mutations?|variants?) (?:detected|identified|found)|(?:detected|pathogenic) "
        r"(?:alter|mut|var)",
        Section.HISTORY: r"(?:onc\w*|cancer|treatment|therapy|heme?\w*) (?:history|hx|summary|timeline)"
        r"|(?:prior|previous|past|current) (?:\w+ )?(?:therap|treatment|regimen|lines|tx|medication)",
        Section.OPTIONS: r"option|recommendation|consideration|next steps",
        Section.GROSS: r"^gross|macroscop|section code|cassette|^blocks?\b|summary of sections",
    }.items()
}
_TITLE = re.compile(r"\s*(?P<title>[\w(][\w /&(),'-]{2,70}?)\s*(?::|$)")
_KNOWN_TITLE = re.compile(
    r"results?|interpretation|comments?|impression|findings|assessment.*|plan|.*diagnosis|.*history|.*exam\w*|summary",
    re.IGNORECASE,
)
# Said of a test, a trial or patients at large.
_GENERAL = re.compile(
    r"\b(?:assay|panel|test|kit)s?\b[^.;:]{0,50}\b(?:detects|covers|includes|interrogates|analy[sz]es|evaluates|targets"
    r"|designed|validated|can(?:not)? detect|screens|examines|identifies|sequences|looks for)"
    r"|\b(?:patients|tumou?rs|cancers|individuals|those|cases|women|men|carriers) (?:with|whose|who|harbou?ring|that)\b"
    r"|\b(?:occurs?|are (?:found|seen|reported|observed|present)|been (?:reported|described|observed)) in "
    r"(?:\S+ ){0,3}\S*%"
    r"|\b(?:approved|indicated) (?:for|in)\b|mutually exclusive|\b(?:is|are) defined as|\b"
    r"(?:genes?|mutations?|variants?|targets?|regions?|alterations?) "
    r"(?:tested|assayed|analy[sz]ed|covered|included|interrogated|evaluated)(?!\s(?:were|was|negative))"
    r"|limits? of detection|^\W*(?:key|legend|scoring|interpretive \w+|cut-?offs?|categories|thresholds?)\s?:"
    r"|\b(?:therap\w+|drugs?|treatments?) (?:exists?|(?:is|are) available) for|\bdenotes\b|\bmust have\b|\b"
    r"(?:trial|study) (?:evaluating|comparing|enrolling)"
    r"|\b(?:inclusion|exclusion|eligibility) criteri|\bet al\b|\bcancer patients\b|\bPMID|reference range"
    r"|\bNCT\d{8}\b[^.]*\bphase\b"
    r"|^\s*(?:_{2,}|\[ ?\]|☐)",
    re.IGNORECASE,
)
_ENTRY_WORDS = re.compile(r"[\s|(\[]*(?:(?:in|on|from|since)\s)?", re.IGNORECASE)
_RANGE = re.compile(r"\s*(?:-|to|through|until|→|\|)\s*")
# In an EHR's oncology history, such a line heads the lines that tell of the event.
_EVENT_TITLE = re.compile(
    r"[\s|-]*(?:present\s+)?(?:[\w/]+ ){0,2}(?:\w*therapy|treatment|progression|relapse\S*|recurrence|diagnosis"
    r"|staged|surgery|biopsy|imaging)\s*",
    re.IGNORECASE,
)
_ANY_YEAR = re.compile(r"\s*((?:19|20)\d\d)\b(?![/.]\d)")
_REPORT = re.compile(r"\b(?:impression|final diagnosis|specimen|gross description)\b", re.IGNORECASE)
_ASSAY = re.compile(
    r"genomic|somatic|c[ft]dna|gene panel|sequenc|\bngs\b|assay|variant|\bgenes\b|immunohisto|biomarker|\bvaf\b"
    r"|\bclone\b",
    re.IGNORECASE,
)
_VISIT = re.compile(
    r"chief complaint|present illness|\bhpi\b|interval history|review of systems|assessment (?:and|&) plan",
    re.IGNORECASE,
)
_SHORT = 60  # characters: a heading, or a value under its label


class Cited(TypedDict):
    evidence: Evidence
    when: When | None
    dated: bool
    sure: bool


@dataclass(frozen=True, slots=True)
class Name:
    span: Span
    concept: Concept
    context: Context


@dataclass(frozen=True, slots=True)
class Passage:
    """Its spans are offsets in `text`."""

    text: str
    source: Evidence
    names: tuple[Name, ...] = ()
    phrases: tuple[tuple[Span, Context], ...] = ()
    dates: tuple[tuple[Span, When], ...] = ()
    entry: tuple[When, ...] = ()  # the date, or the two dates, that open its line of a history
    section: Section = Section.OTHER
    paragraph: int = 0
    line: int = 0  # an entry of a history counts as one line
    is_report: bool = False  # what it tells of happened on its own date
    before: str = ""  # the text that leads up to it
    is_assay: bool = False  # of a sequencing or staining report, which names many drugs that were never given
    title: str = ""  # its note's, with the first words

    def context(self, at: int) -> Context:
        return next((context for span, context in self.phrases if at < span.end), Context())

    def is_own(self, at: int) -> bool:
        """Whether these words are about this patient as they are, and not a relative or what may come."""
        return self.context(at).assertion not in (Assertion.OTHER_PERSON, Assertion.HYPOTHETICAL)

    def date_of(self, span: Span) -> When | None:
        """The date in its own clause, or else the one that opens its sentence or line."""
        is_outcome = re.match(r"progress|PD|POD|stable|respon", span.of(self.text), re.IGNORECASE)  # of a course
        for place, when in sorted(self.dates, key=lambda date: abs(date[0].start - span.start)):
            between = self.text[min(span.end, place.end) : max(span.start, place.start)]
            if len(between) < _SHORT and not re.search(r"[,;]|\b(?:then|now|but|after|s/p|followed)\b", between):
                return self.entry[-1] if self.entry[1:] and when in self.entry and is_outcome else when
        is_now = re.search(r"\b(?:now|currently|today)\b", self.text[: span.end], re.IGNORECASE)
        return self.entry[-1 if is_outcome else 0] if self.entry and not is_now else None

    def cite(self, span: Span, label: str, says: Says = Says.NOW, *, sure: bool = True) -> Cited:
        """The fields of a part that was read from these words."""
        source, when = self.source, self.date_of(span)
        claim = None if source.start is None else Claim(source.start + span.start, source.start + span.end, says)
        source = replace(source, label=label, claim=claim)
        if when and source.when and when.latest > source.when.latest >= when.earliest:
            when = When(when.earliest, source.when.latest)
        sure = sure and self.context(span.start).assertion != Assertion.DOUBTED
        return Cited(evidence=source, when=when or source.when, dated=bool(when) or self.is_report, sure=sure)


def plain(text: str) -> str:
    """Without typography and Markdown, and of the same length."""
    return _EMPHASIS.sub(lambda mark: " " * len(mark[0]), text.translate(_PLAIN))


def passages_of(read: ReadNote) -> Iterator[Passage]:
    note, text = read.note, plain(read.note.text)
    findings = sorted(read.findings, key=lambda finding: finding.span.start)
    is_report = note.resource.startswith("DiagnosticReport/") or bool(_REPORT.search(text[:400]))
    is_assay = len(_ASSAY.findall(f"{note.title} {text}")) > 1 and not _VISIT.search(text)
    section, paragraph, line, end = Section.OTHER, 0, 0, 0
    entry: tuple[When, ...] = ()
    was_heading = is_titled = False
    for span in _joined(split_sentences(note.text), text):
        words, gap, end = span.of(text), text[end : span.start], span.end
        breaks = line_breaks(gap)
        if breaks > 1 and not was_heading:
            paragraph += 1
            section = section if section in (Section.GENERAL, Section.HISTORY, Section.GROSS) else Section.OTHER
        heading, is_alone = _heading(words) if breaks or not span.start or words.isupper() else (None, False)
        if heading == Section.GENERAL and not is_assay:  # a letter's "Background:" is the patient's
            heading = Section.OPTIONS if re.search("therap|trial", words, re.IGNORECASE) else Section.OTHER
        section = heading if heading and (is_alone or heading == Section.OTHER) else section
        was_heading = is_alone
        dates = _dates(words, note.when)
        opening = _opening(words, dates) if breaks or not span.start else ()
        is_detail = entry and not is_alone and (gap[-1:] == " " or (breaks == 1 and (is_titled or _is_labelled(words))))
        if opening or (breaks and not is_detail):
            entry, line = opening, line + 1
            is_titled = bool(opening and _EVENT_TITLE.fullmatch(words, dates[len(opening) - 1][0].end))
        here = Section.GENERAL if _GENERAL.search(words) else heading or section
        first, past = (bisect_left(findings, at, key=lambda each: each.span.start) for at in (span.start, span.end))
        start, stop = (bisect_left(read.phrases, at, key=lambda each: each.span.start) for at in (span.start, span.end))
        yield Passage(
            words,
            Evidence(note.resource, note.when, "", span.of(note.text), span.start, note.flag or ""),
            tuple(Name(_inside(each.span, span), each.concept, each.context) for each in findings[first:past]),
            tuple((_inside(each.span, span), each.context) for each in read.phrases[start:stop]),
            dates,
            entry or _opening(words, dates),
            here,
            paragraph,
            line,
            is_report,
            text[max(0, span.start - 200) : span.start],
            is_assay,
            f"{note.title} {text[:80]}",
        )


def _joined(sentences: tuple[Span, ...], text: str) -> Iterator[Span]:
    """A form's label, with the value that stands on the line below it."""
    skip = False
    for span, following in zip(sentences, (*sentences[1:], None), strict=False):
        if skip:
            skip = False
            continue
        label, value = span.of(text).rstrip(), following.of(text) if following else ":"
        skip = label.endswith(":") and ":" not in value and len(value) < _SHORT and not _heading(label)[0]
        yield Span(span.start, following.end) if skip and following else span


def _heading(words: str) -> tuple[Section | None, bool]:
    """The section that these words open, and whether they are nothing but its heading."""
    title = _TITLE.match(words)
    if not title:
        return None, False
    name, is_alone = title["title"], not words[title.end() :].strip()
    if len(name.split()) > 9 or (":" not in title[0] and name[0].islower()):
        return None, False
    section = next((section for section, pattern in _HEADINGS.items() if pattern.search(name)), None)
    is_title = _KNOWN_TITLE.fullmatch(name) or (is_alone and name.isupper() and re.fullmatch(r"[A-Z ]{7,}", name))
    section = section or (Section.OTHER if is_title else None)
    return section, bool(section) and is_alone


def _is_labelled(words: str) -> bool:
    return ":" in words[:30]


def _dates(words: str, written: When | None) -> tuple[tuple[Span, When], ...]:
    times = (each for each in find_times(words) if not isinstance(each.time, AtAge) and not each.results_only)
    dates = [(each.span, when) for each in times if (when := resolve(each.time, written))]
    if (year := _ANY_YEAR.match(words)) and not (dates and dates[0][0].start < year.end()):
        dates.insert(0, (Span(*year.span(1)), When.year(int(year[1]))))
    return tuple(dates)


def _opening(words: str, dates: tuple[tuple[Span, When], ...]) -> tuple[When, ...]:
    if not dates or not _ENTRY_WORDS.fullmatch(words, 0, dates[0][0].start):
        return ()
    is_range = len(dates) > 1 and is_range_of(words, dates[0][0], dates[1][0])
    return tuple(when for _, when in dates[: 1 + is_range])


def is_range_of(words: str, first: Span, second: Span) -> bool:
    return bool(_RANGE.fullmatch(words, first.end, second.start))


def _inside(span: Span, sentence: Span) -> Span:
    return Span(span.start - sentence.start, span.end - sentence.start)
