"""The second reader's answer to a criterion that the rules left open. A suggestion never rules a patient out."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from model.judges.inquiry import Inquiry
from model.judges.rules.answer import cited
from model.judges.score.logistic import Features, Logistic
from model.learned.compose.checkpoint import Checkpoint
from model.learned.second_reader.reader import ADAPTER
from model.screening import Basis, Evidence, Judgment, Verdict
from model.study import Section

SHIPPED = ADAPTER.with_name("calibrator.json")

_AGAINST = 0.65  # the least chance of a suggestion against the patient, since staff may pass over them for it
_SHOWS = 0.35  # the reader's least chance, from one passage alone, for that passage to be cited first
_NEAR = 0.7  # the least score of a passage that is cited though it settles nothing


@dataclass(frozen=True, slots=True)
class Calibrator:
    """Turns all that is known of a criterion into the chance of each verdict, by multinomial logistic regression."""

    met: Logistic  # each gives the log odds against unknown
    not_met: Logistic

    def __call__(self, features: Features) -> Mapping[Verdict, float]:
        odds = [math.exp(self.met.log_odds(features)), math.exp(self.not_met.log_odds(features)), 1.0]
        return {verdict: each / math.fsum(odds) for verdict, each in zip(Verdict, odds, strict=True)}

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        """A site's own is kept in its checkpoint, so that the two are promoted and undone together."""
        saved = json.loads(checkpoint.provenance.calibrator or SHIPPED.read_bytes())
        return cls(Logistic(**saved["met"]), Logistic(**saved["not_met"]))

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    def write(self, path: Path = SHIPPED) -> None:
        path.write_text(self.as_json() + "\n", encoding="utf-8")


def with_suggestion(judgment: Judgment, inquiry: Inquiry, calibrator: Calibrator) -> Judgment:
    chances = calibrator(inquiry.features)
    judgment = replace(judgment, chances=(round(chances[Verdict.MET], 3), round(chances[Verdict.NOT_MET], 3)))
    verdict = max(Verdict, key=chances.__getitem__)
    is_favourable = (verdict == Verdict.MET) == (judgment.section == Section.INCLUSION)
    is_news = verdict not in (Verdict.UNKNOWN, judgment.verdict) and (is_favourable or chances[verdict] >= _AGAINST)
    if is_news and not _rules_know_better(verdict, judgment, inquiry):
        words, chance = verdict.replace("_", " "), chances[verdict]
        said = f"The second reader suggests that it is {words}, with a chance of {chance:.0%}"
        by_silence = inquiry.may_clear and judgment.verdict == Verdict.UNKNOWN and is_favourable
        if by_silence and not (_is_read(verdict, inquiry) or judgment.evidence):
            return _suggested(judgment, verdict, f"{said}, as it finds no sign of it in the chart.")
        if evidence := _showing(verdict, judgment, inquiry):
            return _suggested(replace(judgment, evidence=evidence), verdict, f"{said}.")
    nearest = [pick.item.evidence for pick in inquiry.picks[:1] if pick.score >= _NEAR]
    if nearest and judgment.verdict == Verdict.UNKNOWN and not judgment.evidence:
        explanation = f"{judgment.explanation} What comes nearest is cited."
        return replace(judgment, evidence=tuple(nearest), explanation=explanation)
    return judgment


def _rules_know_better(verdict: Verdict, judgment: Judgment, inquiry: Inquiry) -> bool:
    """They understood the whole criterion, and it turns on a number, or on records that point the other way."""
    points_elsewhere = judgment.likely_verdict not in (None, verdict)
    return bool(inquiry.features["understood"] and (inquiry.features["number"] or points_elsewhere))


def _showing(verdict: Verdict, judgment: Judgment, inquiry: Inquiry) -> tuple[Evidence, ...]:
    """The passage in which the reader finds it, or else what the rules cited, or else the first that was read."""
    if not _is_read(verdict, inquiry):
        is_enough = len(inquiry.shown) and not inquiry.features["number"]  # an unmeasured number stays unknown
        return judgment.evidence or ((inquiry.picks[0].item.evidence,) if is_enough else ())
    best = inquiry.picks[int(inquiry.shown[:, list(Verdict).index(verdict)].argmax())].item.evidence
    others = (each for each in judgment.evidence if (each.resource, each.start) != (best.resource, best.start))
    return cited([best, *others])


def _is_read(verdict: Verdict, inquiry: Inquiry) -> bool:
    return inquiry.features[f"best_{verdict}"] >= _SHOWS


def _suggested(judgment: Judgment, verdict: Verdict, because: str) -> Judgment:
    return replace(judgment, verdict=verdict, basis=Basis.MODEL, explanation=f"{judgment.explanation} {because}")
