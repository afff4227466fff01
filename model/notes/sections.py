"""The layout of a note: which heading, or line that opens a list, each sentence stands under."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from model.notes.cues import Cue, Direction, Effect, Reach, find_cues
from model.notes.finding import Span
from model.notes.sentences import is_bullet, line_breaks, split_sentences, trim
from model.notes.tables import read_table
from model.notes.tokens import words_of

_TITLE = re.compile(r"[#*_=\s]{0,12}(?P<title>[^\W\d_][\w /&'-]{0,45}?)[*_= ]{0,12}(?::[*_]{0,2}|\s[-–—]\s|$)")
_MARKDOWN = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?$")
_ITEM = re.compile(r"[^:?]{1,60}[:?]")
_SUBJECT = re.compile(r"(?:he|she|the patient|patient|pt)\b", re.IGNORECASE)
_CAPITAL_TITLE = re.compile(r"(?<=[^A-Z\s#*]\s)[A-Z][A-Z /]{1,40}(?=:)")
_NOTHING_TO_LIST = re.compile(
    r"(?:[\w ]+:\s*)?(?:nkda|nka|no known (?:drug )?allergies|non-?contributory)\.?"
    r"|(?:allergies|family history|fhx?):\s*(?:none|negative|unknown|unremarkable)\.?",
    re.IGNORECASE,
)
_UNANSWERED = Cue("", Effect.UNANSWERED)


@dataclass(frozen=True, slots=True)
class Passage:
    """A sentence, and the cue that it inherits from above."""

    span: Span
    frame: Cue | None


def split_passages(text: str) -> Iterator[Passage]:
    """Every sentence but the bare headings.

    A heading on a line of its own holds until the next one. Unless it is in Markdown, a blank line ends it too,
    where no list goes on after it. An inline heading ("PMH: gout") holds for its line and any list under it.
    """
    sentences = [part for sentence in split_sentences(text) for part in _cut_at_headings(text, sentence)]
    section: Cue | None = None
    opener: Cue | None = None  # an inline heading, or a line such as "Denies the following:"
    in_markdown = just_opened = False
    end = 0
    for span, following in zip(sentences, (*sentences[1:], None), strict=False):
        sentence, gap, end = span.of(text), text[end : span.start], span.end
        breaks = line_breaks(gap)
        if not is_bullet(gap) and not just_opened:
            if breaks or _SUBJECT.match(sentence):
                opener = None
            leaves_allergies = section and section.effect is Effect.ALLERGY and _SUBJECT.match(sentence)
            if leaves_allergies or (breaks > 1 and not in_markdown):
                section = None
        just_opened = False
        title = _TITLE.match(sentence)
        heading = _headings().get(words_of(title["title"])) if title else None
        if title and heading and title.end() == len(sentence):
            section, opener, just_opened = heading, None, True
            in_markdown = sentence.startswith("#")
            continue
        if heading or _MARKDOWN.match(sentence) or (sentence.isupper() and sentence.endswith(":")):
            section, opener = None, heading
        if sentence.endswith(":"):
            if not following or (_ITEM.match(following.of(text)) and not _opener(sentence)):
                yield Passage(span, _UNANSWERED)
                continue
            yield Passage(span, section)
            opener, just_opened = _opener(sentence) or _under(section, sentence), True
        else:
            yield Passage(span, opener or section)
            if _NOTHING_TO_LIST.fullmatch(sentence):
                section = opener = None


def _cut_at_headings(text: str, sentence: Span) -> Iterator[Span]:
    """Where line breaks were lost, a heading in capitals stands in mid-sentence: "FH: asthma PMH: stroke"."""
    start = sentence.start
    for match in _CAPITAL_TITLE.finditer(text, sentence.start, sentence.end):
        if match.start() > start and words_of(match[0]) in _headings():
            yield trim(text, start, match.start())
            start = match.start()
    yield Span(start, sentence.end)


def _opener(line: str) -> Cue | None:
    """The cue that is still open at the end of a line such as "Return if you have any of these:"."""
    cues = [hit.cue for hit in find_cues(words_of(line))]
    return next((c for c in cues if c.direction in (Direction.FORWARD, Direction.VERB) and c.reach is Reach.LIST), None)


def _under(section: Cue | None, line: str) -> Cue | None:
    """ "The following procedures were conducted:" lists what was done, even under "Plan"."""
    done = section and section.effect is Effect.ORDERED and not {"was", "were"}.isdisjoint(words_of(line))
    return Cue("", Effect.PSEUDO) if done else None


@cache
def _headings() -> dict[tuple[str, ...], Cue]:
    return {
        words_of(heading): Cue(heading, Effect(effect[0]) if effect else Effect.PSEUDO)
        for heading, *effect in read_table("sections.tsv")
    }
