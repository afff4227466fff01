"""Words that point back to an earlier sentence: "she" after "his wife", "the surgery" after a planned one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from model.chart import Kind
from model.reading.notes.cues import Cue, Effect
from model.reading.notes.finding import Assertion, Finding
from model.reading.notes.lead_ins import find_lead_ins
from model.reading.notes.sections import Passage

# A relative of the other sex than the patient's, and a sentence about them in which the patient has no part.
_RELATIVES = (
    (
        re.compile(r"His (?:[\w-]+ )?(?:aunt|daughter|girlfriend|grandmother|mother|sister|wife)\b"),
        re.compile(r"She\b(?!.*\b(?:he|him|his|patient|says|states|reports)\b)", re.DOTALL),
    ),
    (
        re.compile(r"Her (?:[\w-]+ )?(?:boyfriend|brother|father|grandfather|husband|son|uncle)\b"),
        re.compile(r"He\b(?!.*\b(?:she|her|patient|says|states|reports)\b)", re.DOTALL),
    ),
)
_INFORMS = re.compile(r"\b(?:says|states|reports|notes|brought|called|history)\b")
_THESE = re.compile(r"(?:these|they|those|this)\s(?:\w+\s){0,2}?(?:includ|are\b|were\b)", re.IGNORECASE)
_RELATIVE = Cue("pronoun", Effect.OTHER_PERSON)
_DEFINITE = re.compile(r"\b(?:the|this|her|his)\s(?:first\s)?$", re.IGNORECASE)
_TO_COME = (Assertion.PLANNED, Assertion.HYPOTHETICAL)


def with_pronouns(passages: Iterable[Passage], text: str) -> Iterator[Passage]:
    """In "His mother is 80. She has dementia." the dementia is not his. "These include" goes on from a lead-in."""
    pronoun: re.Pattern[str] | None = None
    previous = ""
    for passage in passages:
        start, end = passage.span.start, passage.span.end
        if _THESE.match(text, start, end) and (lead_in := next(find_lead_ins(f"{previous.rstrip('.')}:"), None)):
            passage = Passage(passage.span, lead_in[0])
        previous = passage.span.of(text)
        if pronoun and pronoun.match(text, start, end):
            yield Passage(passage.span, _RELATIVE)
            continue
        pronoun = next((then for first, then in _RELATIVES if first.match(text, start, end)), None)
        if pronoun and _INFORMS.search(text, start, end):
            pronoun = None
        yield passage


def with_allusions(findings: Sequence[Finding], text: str) -> Iterator[Finding]:
    """After "scheduled for colectomy", "the surgery" is not known to have been done."""
    to_come: dict[str, Finding] = {}  # by the id of each broader concept
    for finding in findings:
        concept, assertion, start = finding.concept, finding.context.assertion, finding.span.start
        if finding.kind in (Kind.DRUG, Kind.PROCEDURE):
            if assertion in _TO_COME:
                to_come.update(dict.fromkeys(concept.ancestors - {concept.id}, finding))
            elif assertion is Assertion.AFFIRMED and to_come:
                if concept.id in to_come and _DEFINITE.search(text, max(0, start - 12), start):
                    cue = to_come[concept.id].context.cue
                    finding = replace(finding, context=replace(finding.context, assertion=Assertion.DOUBTED, cue=cue))
                else:
                    to_come = {id: other for id, other in to_come.items() if id not in concept.ancestors}
        yield finding
