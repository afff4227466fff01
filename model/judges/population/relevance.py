"""Weighs one chart against one study's subject: by the rules first, and by similarity where they find nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from model.judges.population.chart_features import SAME_THING, ChartFeatures, ChartWords
from model.judges.population.membership import Membership
from model.judges.population.signs import signs_of
from model.judges.population.subject import Subject
from model.judges.rules.case import Case
from model.judges.rules.evaluate import evaluate
from model.judges.score.logistic import Features, log_odds
from model.learned.models import Models
from model.plan.plan import Focus

_TELLING_SIGNS = 4  # few patients show every sign of their disease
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
        """Agrees with `Membership.is_relevant`."""
        if membership.lacking:
            return replace(self, lacks_part=True)
        if is_written and membership.is_whole and not self.is_shown:
            return replace(self, features={**self.features, "possible": 1.0}, sign="the chart shows the population")
        return self


class Weighing:
    """Most pairs need only `is_likely`, which does no more work than its answer takes."""

    def __init__(self, subject: Subject, chart: ChartFeatures, case: Case, models: Models) -> None:
        self._subject, self._chart, self._case, self._calibrate = subject, chart, case, models.calibrate
        focus, words = subject.focus, chart.words
        self._prior = _prior(focus, words)
        signs = [signs_of(target, case) for target in focus.targets]
        answers = (evaluate(rule, case, wanted=True) for rule in focus.required)
        self._named = [told for holds, told in signs if holds]
        self._possible = [*(told for holds, told in signs if holds is None), *(a.reason for a in answers if a.holds)]
        is_healthy = words.complaints <= words.has_codes  # a problem list is seldom empty
        self._is_open = focus.is_open or (focus.takes_healthy and is_healthy)

        self._cosines = subject.topics @ chart.phrases.T  # [topics, phrases]
        is_free = ~subject.placed[:, None] | chart.unplaced
        self._unexplained = self._calibrate(self._cosines.max(axis=1, initial=-np.inf, where=is_free))
        self._is_restated = bool(self._unexplained.max() >= SAME_THING)

    def is_likely(self, is_relevant: Callable[[Relevance], bool]) -> bool:
        """As `is_relevant(self.relevance())`. The results that suggest a disease are looked at only if they matter."""
        is_shown = bool(self._named or self._possible or self._is_restated or self._is_open)
        if is_shown or self._prior == Prior.ABSENT:
            return is_shown
        at_best = Relevance(self._prior, {**self._features, "finding": 1.0}, "")
        return is_relevant(at_best) and is_relevant(self.relevance())

    def relevance(self) -> Relevance:
        topics, finding = self._subject.topic_names, self._finding() if self._is_described else ""
        told = [
            *self._named,
            *self._possible,
            self._is_restated and f"a record's words come close to “{topics[self._unexplained.argmax()]}”",
            self._is_open and "the study asks for no disease",
            finding,
        ]
        sign = next(filter(None, told), f"the notes resemble {topics[0]}")
        return Relevance(self._prior, {**self._features, "finding": float(bool(finding))}, str(sign))

    @property
    def _is_described(self) -> bool:
        return self._chart.words.has_notes and not self._named

    @cached_property
    def _features(self) -> Features:
        focus, named = self._subject.focus, self._named
        nearest = self._calibrate(self._cosines.max(axis=1, initial=-np.inf))
        whole, headline = map(log_odds, self._calibrate(self._subject.summaries @ self._chart.outline).tolist())
        return {
            "named": float(bool(named)),
            "share_named": len(named) / max(len(focus.targets), 1),
            "possible": float(bool(self._possible) and not named),
            "open": float(self._is_open),
            "healthy": float(focus.takes_healthy and not named) / (1 + self._chart.words.complaints),
            "unhealthy": -float(focus.takes_healthy and not named),
            "restated": float(self._is_restated and not named),
            "topics": sum(map(log_odds, nearest.tolist())) / len(nearest),
            "unexplained": 0.0 if named else log_odds(self._unexplained.max()) - log_odds(nearest.max()),
            "whole": whole,
            "headline": headline,
            **self._fit(),
        }

    def _fit(self) -> Features:
        """How well the chart fits the way in which any of the study's diseases presents."""
        if not (self._is_described and self._subject.presentations):
            return {"signs": 0.0, "picture": 0.0}
        pictures, signs, bounds = self._subject.presentation_vectors
        each = self._calibrate((signs @ self._chart.phrases.T).max(axis=1, initial=-np.inf)).tolist()
        telling = (sorted(each[start:end])[-_TELLING_SIGNS:] for start, end in bounds)
        return {
            "signs": max(sum(best) / len(best) for best in telling),
            "picture": float(self._calibrate((pictures @ self._chart.outline).max())),
        }

    def _finding(self) -> str:
        """The last result or treatment that suggests one of the study's diseases, in words."""
        sign = ""
        for presentation in self._subject.presentations:
            for answer in (evaluate(rule, self._case, wanted=True) for rule in presentation.findings):
                if answer.holds:
                    sign = f"{answer.reason}, which suggests {presentation.disease.name}"
        return sign


def _prior(focus: Focus, words: ChartWords) -> Prior:
    def covers(ids: frozenset[str]) -> bool:
        return bool(focus.targets) and all(ids & target.concept.ancestors for target in focus.targets)

    if not words.has_notes or covers(words.disowned):
        return Prior.ABSENT
    return Prior.UNLIKELY if words.has_codes or covers(words.of_others) else Prior.OPEN
