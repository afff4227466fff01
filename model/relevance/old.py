"""The cheap step that every pair takes: is there any sign of what the study is about?"""

from dataclasses import dataclass
from enum import IntEnum

from model.criteria.tree import Has
from model.focus import Focus
from model.rules.case import Case
from model.rules.evaluate import evaluate
from model.rules.presence import signs_of


class Match(IntEnum):
    NONE = 0
    REQUIRED = 1  # not its subject, but something else that an inclusion asks for
    POSSIBLE = 2  # a broader or doubted diagnosis, or one that may be over
    NAMED = 3


@dataclass(frozen=True, slots=True)
class Relevance:
    match: Match
    nearest: float  # the calibrated similarity of the chart's nearest phrase to a topic of the study
    overall: float  # and of the whole chart to the whole study
    reason: str


def match_focus(focus: Focus, case: Case) -> tuple[Match, str]:
    best, reason = Match.NONE, f"No record shows {' or '.join(focus.topics[:3])}."
    for target in focus.targets:
        holds, told = signs_of(target, case)
        if holds:
            return Match.NAMED, told
        if holds is None:
            best, reason = Match.POSSIBLE, told
    if best == Match.NONE:
        for rule in focus.required:
            if (isinstance(rule, Has) or not focus.targets) and (answer := evaluate(rule, case, wanted=True)).holds:
                return Match.REQUIRED, answer.reason
    return best, reason
