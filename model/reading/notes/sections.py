"""The layout of a note: which heading, table or line that opens a list each sentence stands under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from model.reading.caches import once_a_text
from model.reading.notes.cues import Cue, Direction, Effect, Reach, find_cues
from model.reading.notes.finding import Span
from model.reading.notes.grid import Role, cells_of, role_of
from model.reading.notes.habits import is_habit_heading
from model.reading.notes.headings import ALLERGIES_AS_A_PROBLEM, heading_of, known_heading, titles_cue
from model.reading.notes.lead_ins import find_lead_ins
from model.reading.notes.rows import relative_first, row_cue
from model.reading.notes.sentences import WALL, line_breaks, split_sentences, trim
from model.reading.notes.tokens import words_of

_MARKDOWN = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?$")
_ITEM = re.compile(r"[^:?]{1,60}[:?]")
_SUBJECT = re.compile(r"(?:he|she|the patient|patient|pt|\d{1,3}[ -]?(?:year[ -]old|y/?o|y\.o|[mf]))\b", re.IGNORECASE)
_PRONOUN = re.compile(r"s?he\b(?!.*\b(?:herself|himself|denies|reports|states)\b)", re.IGNORECASE)
_CAPITAL_TITLE = re.compile(r"(?<=[^A-Z\s#*]\s)[A-Z][A-Z /]{1,40}(?=:)")
_NOTHING_TO_LIST = re.compile(
    r"(?:[\w ]+:\s*)?(?:nkda|nka|no known (?:\w+ )?allergies|non-?contributory|none on file|not on file)\.?"
    r"|(?:allergies|family history|fhx?|immunizations):\s*(?:none|negative|unknown|unremarkable|up to date|utd)\.?",
    re.IGNORECASE,
)
_REGIMEN = re.compile(r"\d\s?(?:mg|mcg|g|units?)\b.{0,30}\b(?:daily|nightly|[bt]id|qd|qhs|q\d+h|weekly)\b", re.I)
_STATEMENT = re.compile(
    r":|\b(?:is|was|has|had|takes|taking|continue|start|started|diagnosed|on|with|for)\b", re.IGNORECASE
)
_ASSESSMENT = re.compile(r"assessment|impression|plan|a/p|a and p")
_DOSE = re.compile(r"\d\s?(?:mg|mcg|units)\b", re.IGNORECASE)
_LONGEST_ABBREVIATION = 12  # characters, with a word or two: "TYPE II DM"
_LONGEST_ITEM = 8  # words
_PAST_ITEMS = ("Historical", "Expired")  # the second half of a list of problems or drugs
_UNANSWERED = Cue("", Effect.UNANSWERED)
_OF_NAMES = (Effect.ALLERGY, Effect.VACCINE)  # such a section lists names, and a sentence is no part of it
_OF_ROWS = (*_OF_NAMES, Effect.OTHER_PERSON, Effect.HYPOTHETICAL)  # these outrank a row's own status


@dataclass(frozen=True, slots=True)
class Passage:
    """A sentence, and the cue that it inherits from above."""

    span: Span
    frame: Cue | None


@dataclass(frozen=True, slots=True)
class _Line:
    """A sentence, and where it stands on the page."""

    text: str
    breaks: int  # before it: 0 in mid-line, 2 or more after a blank line
    indent: int
    bullet: str  # "1." for any number

    @classmethod
    def after(cls, gap: str, text: str, line: "_Line | None") -> "_Line":
        breaks, indent, bullet = _margin(gap)
        return cls(text, 0, line.indent, line.bullet) if line and not breaks else cls(text, breaks or 1, indent, bullet)

    @property
    def is_row(self) -> bool:
        return bool(WALL.search(self.text))

    @property
    def is_bare(self) -> bool:
        """Whether it reads as an item of a list, though it has no bullet."""
        return len(self.text.split()) <= _LONGEST_ITEM and not (
            _STATEMENT.search(self.text) or _SUBJECT.match(self.text) or _REGIMEN.search(self.text)
        )

    def is_item_like(self, other: "_Line") -> bool:
        return self.is_bare and other.is_bare and self.text.endswith(".") == other.text.endswith(".")


@once_a_text
def _margin(gap: str) -> tuple[int, int, str]:
    """The line breaks between two sentences, and the indent and bullet of the second."""
    margin = f"{gap}.".splitlines()[-1][:-1].expandtabs(4)
    bullet = re.sub(r"\d+", "1", re.sub(r"[a-z]", "a", margin.strip()))
    return line_breaks(gap), len(margin) - len(margin.lstrip()), bullet


@dataclass(slots=True)
class _Scope:
    """A heading or a lead-in, with the first and the latest line that stood under it."""

    cue: Cue
    opening: _Line
    is_inline: bool = False
    first: _Line | None = None
    last: _Line | None = None
    latest: _Line | None = None  # the sentence, which may stand in mid-line

    def take(self, line: _Line) -> None:
        self.latest = line
        if line.breaks:
            self.first, self.last = self.first or line, line

    @property
    def names_relative(self) -> bool:
        """Whether the sentence before gives "he" or "she" someone else to mean."""
        text = (self.latest or self.opening).text
        return bool(_PRONOUN.match(text)) or any(hit.cue.effect is Effect.RELATIVE for hit in find_cues(words_of(text)))

    def holds_section(self, line: _Line) -> bool:
        if not self.first or not self.last or (line.breaks and line.bullet):
            return True
        is_prose = not line.is_row and line.indent <= self.opening.indent
        if self.cue.effect in _OF_NAMES and (_SUBJECT.match(line.text) or (is_prose and _REGIMEN.search(line.text))):
            return False
        if not line.breaks or self.opening.text.startswith("#"):
            return True
        if self.cue.effect is Effect.OTHER_PERSON and relative_first(line.text):
            return True
        if line.breaks > 1:
            is_double_spaced = (
                self.cue.effect is not Effect.ORDERED and self.first.breaks > 1 and line.is_item_like(self.first)
            )
            label = _ITEM.match(line.text)
            is_next_record = label and self.first.text.startswith(label[0])  # "Agent: ...", as the first one began
            return (
                bool(is_next_record)
                or is_double_spaced
                or (line.is_row and self.last.is_row)
                or self._is_indented(line)
            )
        if self.cue.effect in _OF_ROWS and is_prose and _is_other_matter(line, self.last):
            return False
        was_list = (
            self.last.is_row or self.last.bullet or (self.cue.effect is not Effect.OTHER_PERSON and self.last.is_bare)
        )
        is_item = line.is_bare and (self.last.text.endswith(".") or not line.text.endswith("."))
        is_sentence = is_prose and not is_item and not _ITEM.match(line.text)
        return not (self.cue.effect in _OF_ROWS and was_list and is_sentence)

    def holds_list(self, line: _Line) -> bool:
        if not line.breaks:
            is_kins = self.cue.effect is Effect.OTHER_PERSON and self.names_relative and _PRONOUN.match(line.text)
            return self.cue.effect is Effect.HYPOTHETICAL or bool(is_kins) or not _SUBJECT.match(line.text)
        if line.bullet and line.bullet == self.opening.bullet and line.indent <= self.opening.indent:
            return False  # the next item of the list in which the lead-in itself stands
        if not self.first and not self.is_inline:
            return True
        first = self.first or line
        if line.bullet and first is self.opening:  # under a table's titles
            return line.is_row or line.bullet == (self.last or line).bullet
        if line.bullet:
            return line.bullet == first.bullet or line.indent > first.indent
        if self.is_inline and self.cue.effect in _OF_NAMES and not line.is_row and _is_no_name(line):
            return False
        if self._is_indented(line):
            return True
        if line.is_row and first.is_row:
            return not self.is_inline or self.cue.effect in _OF_NAMES
        is_open = (
            self.cue.effect in _OF_NAMES and not line.text.endswith(".") if self.is_inline else not self.opening.is_row
        )
        return is_open and line.breaks == 1 and not first.bullet and line.is_item_like(first)

    def _is_indented(self, line: _Line) -> bool:
        return line.indent > self.opening.indent and not _SUBJECT.match(line.text)


def split_passages(text: str) -> Iterator[Passage]:
    """Every sentence but the bare headings.

    A heading on a line of its own holds until the next one. Unless it is in Markdown, a blank line ends it too,
    where no list or table goes on after it. An inline heading ("PMH: gout"), a lead-in ("Risks discussed:") and a
    table's titles hold for their line and the list under it.
    """
    sentences = [part for sentence in split_sentences(text) for part in _cut_at_headings(text, sentence)]
    outline = _Outline()
    line, end = None, 0
    for span, following in zip(sentences, (*sentences[1:], None), strict=False):
        line, end = _Line.after(text[end : span.start], span.of(text), line), span.end
        outline.reach(line)
        upcoming = following.of(text) if following else ""
        if not outline.opens(line) and not is_habit_heading(line.text, upcoming):
            yield Passage(span, outline.frame(line, upcoming))


@dataclass(slots=True)
class _Outline:
    """What is open at the line that is being read."""

    section: _Scope | None = None
    opener: _Scope | None = None  # within the section, and ruling over it
    roles: tuple[Role | None, ...] = ()  # of the last table's columns
    is_past_assessment: bool = False  # its heading was seen

    def reach(self, line: _Line) -> None:
        """Closes what does not reach this line."""
        self.section = self.section if self.section and self.section.holds_section(line) else None
        self.opener = self.opener if self.opener and self.opener.holds_list(line) else None
        for scope in filter(None, (self.section, self.opener)):
            scope.take(line)
        if line.breaks and line.is_row:
            roles = tuple(role_of(cell.of(line.text)) for cell in cells_of(line.text, Span(0, len(line.text))))
            if sum(map(bool, roles)) > 1:
                self.roles = roles
                self.opener = None if self.opener and self.opener.opening.is_row else self.opener

    def opens(self, line: _Line) -> bool:
        """Opens what this line heads, and tells whether it is nothing but a heading."""
        heading, alone = heading_of(line.text, listed=bool(line.bullet)) or (None, False)
        if (
            line.text in _PAST_ITEMS
            and self.section
            and self.section.cue.effect in (Effect.HISTORICAL, Effect.MEDICATION)
        ):
            heading, alone = Cue(line.text.lower(), Effect.ENDED), True
        if (
            heading
            and heading.words == "allergies"
            and self.is_past_assessment
            and (line.bullet or line.text[0] == "#")
        ):
            heading = ALLERGIES_AS_A_PROBLEM
        self.is_past_assessment |= bool(heading and _ASSESSMENT.match(heading.words))
        titles = None if heading else titles_cue(line.text)
        if titles and line.is_row:
            self.opener = _Scope(titles, line, first=line)
            return True
        if (cue := heading if alone else titles) and not line.bullet:
            self.section, self.opener, self.roles = _Scope(cue, line), None, ()
            return True
        if heading and line.bullet:
            self.opener = _Scope(heading, line, is_inline=not alone)
        elif heading and not _is_detail(line.text, self.section):
            self.section, self.opener = None, _Scope(heading, line, is_inline=True)
        elif line.breaks and (relative := relative_first(line.text)):
            self.opener = _Scope(relative, line, is_inline=not line.text.endswith(":"))
        elif _MARKDOWN.match(line.text) or (line.text.isupper() and line.text.endswith(":")):
            self.section = self.opener = None
        return alone

    def frame(self, line: _Line, following: str) -> Cue | None:
        """The cue that this line inherits. A line that ends in a colon may open a list in its turn."""
        scope = self.opener or self.section
        inherited = scope.cue if scope else None
        if not line.text.endswith(":"):
            if _NOTHING_TO_LIST.fullmatch(line.text):
                self.section = self.opener = None
            elif not inherited and (unmarked := _unmarked_lead_in(line.text)):
                self.opener = _Scope(unmarked, line, is_inline=True)
            return _of_row(inherited, row_cue(line.text, self.roles))
        lead_in = _lead_in(line.text)
        if not following or (_ITEM.match(following) and not lead_in):
            return _UNANSWERED
        if self.section and self.section.cue.effect is Effect.ENDED:
            self.section = inherited = None  # "Stop these:" does not reach past "Keep taking these:"
        if cue := lead_in or _under(self.section, line.text):
            self.opener = _Scope(cue, line)
        return inherited


def _is_other_matter(line: _Line, last: _Line) -> bool:
    """A heading in capitals after items that are not, or a line without a relative after rows that end in one."""
    if line.text.isupper() and not last.text.isupper() and all(map(str.isalpha, line.text.split())):
        return len(line.text) > _LONGEST_ABBREVIATION
    own, before = row_cue(line.text, ()), row_cue(last.text, ())
    is_kin = own or any(hit.cue.effect is Effect.RELATIVE for hit in find_cues(words_of(line.text)))
    return bool(before and before.effect is Effect.OTHER_PERSON and not is_kin and not line.is_bare)


def _is_no_name(line: _Line) -> bool:
    return bool(_DOSE.search(line.text)) or (line.text.endswith(".") and not line.is_bare)


def _of_row(inherited: Cue | None, own: Cue | None) -> Cue | None:
    """An allergy that is "inactive" is still no drug that is taken, and a vaccine that is "due" no infection."""
    if not inherited or not own or inherited.effect not in _OF_ROWS or own.effect is Effect.PATIENT:
        return own or inherited
    return _UNANSWERED if inherited.effect is Effect.VACCINE and own.effect is not Effect.ENDED else inherited


def _is_detail(sentence: str, section: _Scope | None) -> bool:
    """Within a family history, "Diagnosis: stroke" is a field of the entry and opens no section."""
    return bool(section and section.cue.effect is Effect.OTHER_PERSON and sentence.startswith("Diagnosis:"))


def _cut_at_headings(text: str, sentence: Span) -> Iterator[Span]:
    """Where line breaks were lost, a heading in capitals stands in mid-sentence: "FH: asthma PMH: stroke"."""
    start = sentence.start
    for match in _CAPITAL_TITLE.finditer(text, sentence.start, sentence.end):
        if match.start() > start and known_heading(match[0]):
            yield trim(text, start, match.start())
            start = match.start()
    yield Span(start, sentence.end)


@once_a_text
def _unmarked_lead_in(line: str) -> Cue | None:
    """The cue of a line that opens a list, though its colon was left out."""
    if line.endswith(".") and "following" not in line:
        return None
    cue, start = next(find_lead_ins(f"{line.rstrip('.')}:"), (None, 0))
    return cue if start > len(line.rstrip(".")) else None


@once_a_text
def _lead_in(line: str) -> Cue | None:
    """The cue that is still open at the end of a line such as "Return if you have any of these:"."""
    cues = (hit.cue for hit in find_cues(words_of(line)))
    forward = (cue for cue in cues if cue.direction in (Direction.FORWARD, Direction.VERB) and cue.reach is Reach.LIST)
    return next((cue for cue, _ in find_lead_ins(line)), None) or next(forward, None)


def _under(section: _Scope | None, line: str) -> Cue | None:
    """ "The following procedures were conducted:" lists what was done, even under "Plan"."""
    done = section and section.cue.effect is Effect.ORDERED and not {"was", "were"}.isdisjoint(words_of(line))
    return Cue("", Effect.PSEUDO) if done else None
