"""Weighs one chart against one study's subject: by the rules first, and by similarity where they find nothing."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from model.judges.population.chart_features import SAME_THING, ChartFeatures
from model.judges.population.membership import Membership
from model.judges.population.signs import signs_of
from model.judges.population.subject import Subject
from model.judges.rules.case import Case
from model.judges.rules.evaluate import evaluate
from model.judges.score.logistic import Features, log_odds
from model.learned.models import Models
from model.plan.plan import Focus

_TELLING_SIGNS = 4  # few patients show every sign of their disease
_NONE = {"signs": 0.0, "picture": 0.0, "finding": 0.0}
_SHOWING = ("named", "possible", "restated", "open")


class Prior(Enum):
    """How much a mere likeness counts, where no record shows the subject."""

    OPEN = auto()  # the chart has notes and nothing coded, so a fair likeness is enough
    UNLIKELY = auto()  # its codes lack the subject, or a relative has it, so only a strong likeness will do
    ABSENT = auto()  # a note denies it, or there is no note to describe it


@dataclass(frozen=True, slots=True)
class Relevance:
    prior: Prior
    features: Features
    sign: str  # in words, what speaks for it most
    lacks_part: bool = False  # of the study's population, so nothing else can make the patient relevant

    @property
    def is_shown(self) -> bool:
        """A record shows the subject, or may; or the study asks for none."""
        return any(self.features[name] for name in _SHOWING)

    def given(self, membership: Membership, *, is_written: bool) -> "Relevance":
        """A population that a person wrote says all there is to say of who is relevant."""
        if membership.lacking:
            return replace(self, lacks_part=True)
        if is_written and membership.is_whole and not self.is_shown:
            return replace(self, features={**self.features, "possible": 1.0}, sign="the chart shows the population")
        return self


_NO_SIGN = Relevance(Prior.ABSENT, dict.fromkeys(_SHOWING, 0.0), "")


def weigh_relevance(
    subject: Subject, chart_features: ChartFeatures, case: Case, models: Models, *, briefly: bool = False
) -> Relevance:
    """`briefly` leaves out what only a score needs, where no likeness could make the patient relevant."""
    focus, prior = subject.focus, _prior(subject.focus, chart_features)
    signs = [signs_of(target, case) for target in focus.targets]
    named = [told for holds, told in signs if holds]
    answers = (evaluate(rule, case, wanted=True) for rule in focus.required)
    possible = [*(told for holds, told in signs if holds is None), *(a.reason for a in answers if a.holds)]
    is_healthy = (
        focus.takes_healthy and chart_features.complaints <= chart_features.has_codes
    )  # a problem list is seldom empty
    is_open = focus.is_open or is_healthy

    likeness = models.calibrate(subject.topics @ chart_features.phrases.T)  # [topics, phrases]
    unexplained = np.where(subject.placed[:, None] & ~chart_features.unplaced, 0, likeness).max(axis=1, initial=0)
    is_restated = bool(unexplained.max() >= SAME_THING)
    if briefly and prior == Prior.ABSENT and not (named or possible or is_restated or is_open):
        return _NO_SIGN

    nearest = likeness.max(axis=1, initial=0)
    whole, headline = map(log_odds, models.calibrate(subject.summaries @ chart_features.outline).tolist())
    described, resembling = (
        _described(subject, chart_features, case, models) if chart_features.has_notes and not named else (_NONE, "")
    )
    features = {
        "named": float(bool(named)),
        "share_named": len(named) / max(len(signs), 1),
        "possible": float(bool(possible) and not named),
        "open": float(is_open),
        "healthy": float(focus.takes_healthy and not named) / (1 + chart_features.complaints),
        "unhealthy": -float(focus.takes_healthy and not named),
        "restated": float(is_restated and not named),
        "topics": sum(map(log_odds, nearest.tolist())) / len(nearest),
        "unexplained": 0.0 if named else log_odds(unexplained.max()) - log_odds(nearest.max()),
        "whole": whole,
        "headline": headline,
        **described,
    }
    told = [
        *named,
        *possible,
        is_restated and f"a record's words come close to “{subject.topic_names[unexplained.argmax()]}”",
        is_open and "the study asks for no disease",
        resembling,
    ]
    sign = next(filter(None, told), f"the notes resemble {subject.topic_names[0]}")
    return Relevance(prior, features, str(sign))


def _prior(focus: Focus, chart_features: ChartFeatures) -> Prior:
    def covers(ids: frozenset[str]) -> bool:
        return bool(focus.targets) and all(ids & target.concept.ancestors for target in focus.targets)

    if not chart_features.has_notes or covers(chart_features.disowned):
        return Prior.ABSENT
    return Prior.UNLIKELY if chart_features.has_codes or covers(chart_features.of_others) else Prior.OPEN


def _described(subject: Subject, chart_features: ChartFeatures, case: Case, models: Models) -> tuple[Features, str]:
    """How well the chart fits the way in which any of the study's diseases presents."""
    best, sign = dict(_NONE), ""
    for presentation, vectors in subject.presentations:
        each = np.sort(models.calibrate(vectors[1:] @ chart_features.phrases.T).max(axis=1, initial=0))
        best["signs"] = max(best["signs"], float(each[-_TELLING_SIGNS:].mean()))
        best["picture"] = max(best["picture"], float(models.calibrate(vectors[0] @ chart_features.outline)))
        for answer in (evaluate(rule, case, wanted=True) for rule in presentation.findings):
            if answer.holds:
                best["finding"], sign = 1.0, f"{answer.reason}, which suggests {presentation.disease.name}"
    return best, sign
