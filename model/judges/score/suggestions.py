"""What the two models add to a criterion that the rules left unknown. A suggestion never rules a patient out."""

from dataclasses import replace

import numpy as np

from model.chart import Kind
from model.learned.phrase_ranker.calibration import Calibration
from model.plan.plan import PlannedRule
from model.plan.tree import Measured, Not, Tested, walk
from model.reading.chart import Reading
from model.screening import Basis, Judgment, Verdict
from model.study import Section

# Calibrated similarities.
_WORTH_READING = 0.25  # the nearest passage is cited, for a person to judge
_NEAR = 0.9  # it may be the very thing
_RESTATED = 0.96  # it says the same in other words

_ABSENT = 0.3  # COMPOSE's chance of "not met" above which a criterion is of the kind that charts record

_FEWEST_PHRASES = 6


def is_thorough(reading: Reading) -> bool:
    """Whether a chart has notes of some length and no gap, so that their silence means something."""
    return not reading.chart.gaps and sum(len(note.phrases) for note in reading.notes) >= _FEWEST_PHRASES


def with_suggestion(
    judgment: Judgment, planned: PlannedRule, calibration: Calibration, *, is_thorough: bool
) -> Judgment:
    phrase, compose = judgment.phrase, judgment.compose
    if judgment.verdict != Verdict.UNKNOWN or judgment.for_person or judgment.evidence or not (phrase and compose):
        return judgment
    nearest = (phrase.nearest,) if phrase.nearest and phrase.similarity >= _WORTH_READING else ()
    # An unmeasured number stays unknown, and a cosine cannot tell a statement from its denial.
    if not (planned.understood or any(isinstance(node, Measured | Tested | Not) for node in walk(planned.rule))):
        weakest = calibration(np.array([-1.0 if cosine is None else cosine for cosine in phrase.cosines])).min()
        if min(weakest, phrase.similarity) >= _RESTATED and not planned.concepts:
            because = "The models suggest that it is met: the cited passage seems to say the same."
            return _suggested(replace(judgment, evidence=nearest), Verdict.MET, because)
        is_clinical = any(concept.kind != Kind.OBSERVATION for concept in planned.concepts) or compose.not_met > _ABSENT
        if judgment.section == Section.EXCLUSION and is_thorough and is_clinical and phrase.similarity < _NEAR:
            because = "The models suggest that it is not met: nothing in the chart comes near it."
            return _suggested(judgment, Verdict.NOT_MET, because)
    if nearest and nearest[0].quote:
        return replace(judgment, evidence=nearest, explanation=f"{judgment.explanation} The nearest passage is cited.")
    return judgment


def _suggested(judgment: Judgment, verdict: Verdict, because: str) -> Judgment:
    return replace(judgment, verdict=verdict, basis=Basis.MODEL, explanation=f"{judgment.explanation} {because}")
