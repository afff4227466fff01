"""Text that was copied forward from an earlier note tells nothing new about when things happened."""

import re
from collections.abc import Sequence
from dataclasses import replace

from model.dates import When
from model.reading.notes.finding import Finding, ReadNote
from model.terminology.measurements import measurement

# A shorter sentence, such as "ECOG 1.", is as likely to have been measured again.
_SHORTEST_COPY = 4  # words

_FIELD = re.compile(r"[^:=|\t]{1,60}[:=|\t]\s*[^\s,;]+(?:\s[^\d;]*)?")  # "Weight: 81 kg", with no other number
_OF_THE_PAST = re.compile(r"\b(?:last|latest|recent|prior|previous|was|were|had|showed|scored)\b", re.IGNORECASE)

_Key = tuple[str, str, int]  # the sentence, the concept, and which of that sentence's findings it is


def backdate_copies(notes: Sequence[ReadNote]) -> tuple[ReadNote, ...]:
    """Gives a result or a date that repeats word for word the date of its first telling. The notes are oldest first.

    An undated diagnosis or drug is left alone: a list that is carried forward still says that they hold.
    """
    first_told: dict[_Key, When] = {}
    return tuple(replace(read, findings=_backdated(read, first_told)) for read in notes)


def _backdated(read: ReadNote, first_told: dict[_Key, When]) -> tuple[Finding, ...]:
    findings: list[Finding] = []
    place = 0
    for finding in read.findings:
        place = place + 1 if findings and findings[-1].sentence == finding.sentence else 0
        when = finding.context.when or (read.note.when if finding.quantity or finding.answer else None)
        words = finding.sentence.of(read.note.text).split() if when else []
        if when and len(words) >= _SHORTEST_COPY and not _is_template(finding, read):
            first = first_told.setdefault((" ".join(words), finding.concept.id, place), when)
            if first != when:
                finding = replace(finding, context=replace(finding.context, when=first))
        findings.append(finding)
    return tuple(findings)


def _is_template(finding: Finding, read: ReadNote) -> bool:
    """A field that is filled in at each visit, or a score that is judged at each, is new though its words are old."""
    sentence, known = finding.sentence.of(read.note.text), measurement(finding.concept)
    if not known or finding.context.when not in (None, read.note.when) or _OF_THE_PAST.search(sentence):
        return False
    is_score = bool(finding.quantity and not known.unit and finding.concept.lasts_days and known.upper_limit is None)
    return is_score or bool(_FIELD.fullmatch(sentence))
