"""A note's finding as a record."""

import re

from model.chart import Kind, Note
from model.dates import Duration, When
from model.judges.rules.record import Record, Stance
from model.reading.notes.finding import Assertion, Course, Denial, Finding
from model.screening import Claim, Evidence, Says

_CLAUSE_END = re.compile(r"[,;:]|\b(?:and|but|with|or)\b")
_PHRASE_END = re.compile(r"\b(?:from|due|for|in|after|because|secondary|on|to|by|causing|complicating)\b")
# Given in courses or once, so that a mere mention does not show that it goes on.
_IN_COURSES = frozenset({"drug:anticancer therapy", "drug:vaccine"})
_GIVEN_IN_SESSIONS = frozenset(
    f"procedure:{name}" for name in ("counseling", "dialysis", "mental health treatment", "rehabilitation")
)
_OFTEN = re.compile(r"\b(?:(?:bi)?weekly|(?:a|per|every|each|other) week|MWF|TTS|attends|ongoing)\b", re.I)
STANCE_OF = {
    Assertion.AFFIRMED: Stance.AFFIRMED,
    Assertion.NEGATED: Stance.DENIED,
    Assertion.DOUBTED: Stance.DOUBTED,
    Assertion.PLANNED: Stance.PLANNED,
}


def of_finding(note: Note, finding: Finding, born: When | None) -> Record:
    context, concept = finding.context, finding.concept
    when = context.when or (_at_age(*context.age, born, note.when) if context.age and born else None)
    when = _by_then(when, note.when) if context.assertion == Assertion.AFFIRMED else when
    is_taken = not context.ended and (finding.course == Course.ONGOING or context.onset)
    is_told = finding.course == Course.UNSTATED and (when or not _IN_COURSES.isdisjoint(concept.ancestors))
    narrated = finding.kind == Kind.DRUG and not is_taken and bool(finding.course == Course.GIVEN or is_told)
    narrated |= finding.kind == Kind.PROCEDURE and finding.course == Course.GIVEN and not is_taken
    historical = context.historical and not is_taken
    is_now = not (historical or narrated or context.ended or "event" in concept.tags or concept.kind == Kind.PROCEDURE)
    if not _GIVEN_IN_SESSIONS.isdisjoint(concept.ancestors) and (
        is_taken or _OFTEN.search(finding.sentence.of(note.text))
    ):
        is_now = not (historical or narrated or context.ended)
    is_now = is_now and "past" not in concept.tags
    is_recurring = (
        context.onset and context.age and (concept.lasts_days or "event" in concept.tags)
    )  # "since childhood"
    is_asked = "event" in concept.tags and context.cue.startswith("den")  # "denies MI" is not said of this moment
    before = _CLAUSE_END.split(note.text[max(finding.sentence.start, finding.span.start - 60) : finding.span.start])[-1]
    after = _CLAUSE_END.split(note.text[finding.span.end : min(finding.sentence.end, finding.span.end + 60)])[0]
    return Record(
        concept,
        STANCE_OF[context.assertion],
        Evidence(
            note.resource,
            note.when,
            concept.name,
            finding.sentence.of(note.text),
            finding.sentence.start,
            note.flag or "",
            Claim(finding.span.start, finding.span.end, _says(finding, is_now=is_now and (not when or context.onset))),
        ),
        before + finding.span.of(note.text) + after,
        note.when,
        began=None if context.ended else when,
        last=None if is_recurring else note.when if context.onset else when or (note.when if is_now else None),
        active=finding.course == Course.STARTED and bool(when) and not context.ended,
        over=context.ended or "past" in concept.tags,
        historical=historical,
        narrated=narrated,
        denial=Denial.EVER if is_asked and finding.denial == Denial.NOW else finding.denial or Denial.NOW,
        nearest_words=_PHRASE_END.split(before)[-1] + finding.span.of(note.text) + _PHRASE_END.split(after)[0],
        route=finding.route,
        quantity=finding.quantity,
        answer=finding.answer,
    )


def _says(finding: Finding, *, is_now: bool) -> Says:
    if finding.context.assertion == Assertion.NEGATED or finding.answer == "negative":
        return Says.ABSENT
    if finding.context.assertion == Assertion.PLANNED:
        return Says.PLANNED
    return Says.ALLERGIC if finding.kind == Kind.ALLERGY else Says.NOW if is_now else Says.PAST


def _at_age(least: int, most: int, born: When, written: When | None) -> When | None:
    """None for an age that the patient had not reached."""
    first = Duration(least, "year").after(born.earliest)
    last = Duration(1, "day").before(Duration(most + 1, "year").after(born.latest))
    return When(first, max(first, last)) if written and first <= written.latest else None


def _by_then(when: When | None, written: When | None) -> When | None:
    """ "In 2024", written in March, means no later than March."""
    if when and written and when.earliest <= written.latest < when.latest:
        return When(when.earliest, written.latest)
    return when
