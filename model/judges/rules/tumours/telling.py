"""Answers that rest on parts of a tumour's history."""

from collections.abc import Sequence

from model.chart import Kind
from model.judges.rules.answer import Answer, cited
from model.judges.rules.case import Case
from model.reading.tumours.history import Part

FRESH_DAYS = 120  # scans are at most about this far apart, so an older word on a tumour's state may be out of date


def told(part: Part) -> str:
    """ "A note of 2024-01-10 shows stage IIIB"."""
    evidence = part.evidence
    if evidence.quote:
        source = f"a note of {evidence.when}" if evidence.when else "an undated note"
        return f"{source} {'shows' if part.sure else 'mentions'} {evidence.label}"
    return f"the chart records {evidence.label}" + (f" on {evidence.when}" if evidence.when else "")


def shown(holds: bool, parts: Sequence[Part]) -> Answer:
    """`parts` are oldest first. If none of them is sure, they only lean."""
    sure = [part for part in reversed(parts) if part.sure]
    if not sure:
        return unsure(parts, "that is not certain, or may be of another tumour", likely_verdict=holds)
    best = min(sure, key=lambda part: (bool(part.evidence.flag), bool(part.evidence.quote)))
    alike = {
        part.evidence.quote: part.evidence for part in reversed(sure) if part.evidence.label == best.evidence.label
    }
    alike[best.evidence.quote] = best.evidence  # a sentence that is copied from note to note is cited once
    return Answer(holds, told(best), cited([best.evidence, *reversed(alike.values())]))


def unsure(parts: Sequence[Part], why: str, *, likely_verdict: bool | None = None) -> Answer:
    return Answer(
        None,
        f"{told(parts[-1])}, but {why}",
        cited(part.evidence for part in reversed(parts)),
        likely_verdict=likely_verdict,
    )


def at_odds(one: Part, other: Part, *, likely_verdict: bool | None = None) -> Answer:
    return Answer(
        None, f"{told(one)}, but {told(other)}", cited([one.evidence, other.evidence]), likely_verdict=likely_verdict
    )


def silent(what: str, case: Case, kind: Kind, *, wanted: bool) -> Answer:
    """Silence clears a "must not have", and leaves a "must have" unknown."""
    if case.unread(kind):
        return Answer(None, f"no record shows {what}, and part of the chart could not be read")
    return (
        Answer(None, f"no record shows {what}") if wanted else Answer(False, f"no record shows {what}", by_silence=True)
    )


def is_fresh(part: Part, case: Case, days: int = FRESH_DAYS) -> bool:
    """Whether it was written lately, and no later note is missing."""
    written = part.evidence.when
    return (
        bool(written)
        and not case.unread(Kind.DIAGNOSIS)
        and not (written and case.calendar.expired(written.latest, days))
    )
