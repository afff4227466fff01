"""Asking a language model about one criterion of one chart, and what its answers do to a result.

An answer is a verdict and passage numbers. The quotes come from the chart, and no answer changes who is listed.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from model.chart import Sex
from model.judges.inquiry import is_open
from model.judges.outcome import concluded, share_kept
from model.judges.score.logistic import log_odds
from model.learned.language_model.answer import Answer
from model.learned.language_model.task import Prompt, Provider, UnusableReply, answer, load_task, quoted
from model.learned.retrieval import ChartIndex, Item
from model.plan.plan import Plan
from model.screening import Basis, Evidence, Judgment, Outcome, Screening, Verdict
from model.study import Section

CHART_CHARACTERS = 7_000  # a shorter chart is sent whole
_LINE_CHARACTERS = 10  # what a passage costs besides its own text
_HEADING_CHARACTERS = 50
_LONGEST_REASON = 300
_MOST_CITED = 5
_QUOTED_WORDS = 5  # a run of this many of a note's words is a quote
_SHORT_WINDOW = re.compile(r"\b(?:hour|hr|day|week|wk)s?\b", re.IGNORECASE)

# What an answer adds to the log odds of the score. These are set by reasoning, and not fitted.
_FOR = {Section.INCLUSION: 0.3, Section.EXCLUSION: 0.05}
_AGAINST = -1.0


@dataclass(frozen=True, slots=True)
class Question:
    prompt: Prompt
    passages: tuple[Evidence, ...]  # numbered from 1


def questions(screening: Screening, plan: Plan, chart: ChartIndex) -> dict[int, Question]:
    """By the criterion's index."""
    reading = chart.reading
    return {
        index: question(
            judgment.section,
            planned.criterion.wording,
            _fitting(chart.bearing_on(planned, judgment)),
            who=patient_in_words(reading.age, reading.chart.patient.sex),
            today=reading.as_of,
        )
        for index, (planned, judgment) in enumerate(zip(plan.rules, screening.criteria, strict=True))
        if is_open(judgment) and chart.items
    }


def patient_in_words(age: int | None, sex: Sex | None) -> str:
    return f"{sex or 'sex unknown'}, {'age unknown' if age is None else f'aged {age}'}"


def question(section: Section, criterion: str, items: Sequence[Item], *, who: str, today: date) -> Question:
    """The chart comes before the criterion, since servers reuse the work on a prompt's beginning.

    The day is given only where it could matter. Any other answer then holds for the rest of the month.
    """
    lines, heading = [f"Patient: {who}."], ""
    for number, item in enumerate(items, 1):
        if heading != (heading := _heading(item.evidence)):
            lines.append(heading)
        dated = "" if item.evidence.quote else f" ({item.evidence.when or 'undated'})"
        lines.append(f"[{number}] {quoted(item.text)}{dated}{' (may be of someone else)' * item.is_of_relative}")
    lines.append(f"Today: {today if _SHORT_WINDOW.search(criterion) else f'{today:%Y-%m}'}.")
    lines.append(f"{section.capitalize()} criterion: {quoted(criterion)}")
    return Question(Prompt(load_task("reading"), "\n".join(lines)), tuple(item.evidence for item in items))


def ask(provider: Provider, question: Question) -> Answer:
    """An answer with no evidence is unknown, and one that cites a passage that it was not given is unusable."""
    given = answer(provider, question.prompt, Answer)
    if not all(1 <= number <= len(question.passages) for number in given.passages):
        raise UnusableReply("the reply cites a passage that is not there")
    cited = tuple(dict.fromkeys(given.passages))[:_MOST_CITED]
    reason = _without_quotes(given.reason[:_LONGEST_REASON], (each.quote for each in question.passages))
    return Answer(reason, cited, given.verdict if cited else Verdict.UNKNOWN)


def with_answers(screening: Screening, answers: Mapping[int, tuple[Question, Answer]], *, by: str) -> Screening:
    if not answers:
        return screening
    was = screening.criteria
    now = tuple(_answered(each, *answers[index]) if index in answers else each for index, each in enumerate(was))
    named = f"{screening.produced_by}; language model {by}, reading task {load_task('reading').version}"
    screening = replace(screening, criteria=now, produced_by=named)
    if now == was or not screening.outcome.listed:
        return screening
    settled = [new for old, new in zip(was, now, strict=True) if new != old and new.verdict != Verdict.UNKNOWN]
    against = sum(not each.favourable for each in settled)
    shift = math.fsum(_weight(new) - _weight(old) for old, new in zip(was, now, strict=True))
    score = min(1.0, screening.score * share_kept(now) / share_kept(was))
    score = (1 + math.tanh((log_odds(score) + shift) / 2)) / 2 if shift else score
    said = f"A language model finds {len(settled) - against} criteria for the patient and {against} against."
    screening = replace(screening, score=score, reasons=(*screening.reasons, *[said] * bool(settled)))
    return concluded(screening) if screening.outcome == Outcome.CANDIDATE else screening


def _weight(judgment: Judgment) -> float:
    """The shipped reader's suggestion is in the score already, so an answer that replaces it adds the difference."""
    if judgment.basis != Basis.MODEL or judgment.verdict == Verdict.UNKNOWN:
        return 0.0
    return _FOR[judgment.section] if judgment.favourable else _AGAINST


def _answered(judgment: Judgment, question: Question, given: Answer) -> Judgment:
    """An answer takes the place of the shipped reader's suggestion, even if it is only that it cannot tell."""
    if not given.passages and judgment.basis != Basis.MODEL:
        return judgment
    verdict = given.verdict if given.passages else Verdict.UNKNOWN
    is_settled = verdict != Verdict.UNKNOWN
    said = f"suggests that it is {verdict.replace('_', ' ')}" if is_settled else "cannot tell"
    cited = tuple(question.passages[number - 1] for number in given.passages)
    # A quote that would rule the patient out stays in view, whatever the model makes of it.
    places = {(each.resource, each.start) for each in cited}
    own = [each for each in judgment.evidence if (each.resource, each.start) not in places]
    verify = judgment.verify and verdict in (judgment.likely_verdict, Verdict.UNKNOWN)
    new = replace(
        judgment,
        verdict=verdict,
        basis=Basis.MODEL if is_settled else Basis.NONE,
        explanation=f"A language model {said}: {given.reason}" if given.reason else f"A language model {said}.",
        evidence=(*cited, *own),
        verify=verify,
        likely_verdict=judgment.likely_verdict if verify or not is_settled else None,
    )
    is_cleared = judgment.basis == Basis.NO_RECORD and judgment.favourable
    return judgment if is_cleared and (new.favourable or not is_settled) else new


def _fitting(ranked: Iterable[Item]) -> list[Item]:
    """The best that fit, in the chart's own order."""
    chosen, headings, room = [], set[str](), CHART_CHARACTERS
    for item in ranked:
        heading = _heading(item.evidence)
        room -= len(item.text) + _LINE_CHARACTERS + _HEADING_CHARACTERS * (heading not in headings)
        if room < 0:
            break
        chosen.append(item)
        headings.add(heading)
    return sorted(chosen, key=lambda item: item.place)


def _heading(evidence: Evidence) -> str:
    if not evidence.quote:
        return "Coded records:"
    flag = f", {evidence.flag}" if evidence.flag else ""
    return f"Note {quoted(evidence.label[:_HEADING_CHARACTERS])} ({evidence.when or 'undated'}{flag}):"


def _without_quotes(reason: str, passages: Iterable[str]) -> str:
    """An explanation goes where a note's text may not, so a run of the note's own words is left out of it."""
    words = "".join(character if character.isprintable() else " " for character in reason).split()
    plain = [_plain(word) for word in words]
    noted = "\n".join(f" {' '.join(map(_plain, passage.split()))} " for passage in passages)
    starts = range(len(words) - _QUOTED_WORDS + 1)
    runs = (range(at, at + _QUOTED_WORDS) for at in starts if f" {' '.join(plain[at : at + _QUOTED_WORDS])} " in noted)
    copied = {at for run in runs for at in run}
    return " ".join("…" if at in copied else word for at, word in enumerate(words) if not {at - 1, at} <= copied)


def _plain(word: str) -> str:
    return re.sub(r"\W", "", word.lower())
