"""What the models and the rules together know of one criterion that no record has decided."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import numpy as np

from model.judges.rules.case import Case
from model.judges.rules.evaluate import evaluate
from model.judges.rules.records import Stance
from model.judges.score.logistic import Features
from model.learned.retrieval import ChartIndex, Pick
from model.learned.second_reader.criteria import passage_question, silence_question
from model.learned.second_reader.reader import SecondReader
from model.memory.remembered import for_studies
from model.plan import tree
from model.plan.plan import PlannedRule
from model.reading.chart import Reading
from model.screening import Basis, Judgment, Verdict

_MOST_READ = 2
_BEARS, _WORTH_READING = 0.3, 0.45  # scores of a passage. Reading further ones gained nothing on validation notes
_CLOSEST = 1.5  # past this, a score says no more
_FEWEST_PHRASES = 6
_NOTHING = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, slots=True, eq=False)
class Inquiry:
    picks: tuple[Pick, ...]
    shown: np.ndarray  # [passages, verdicts]: the reader's chances from each of the first picks alone
    may_clear: bool  # it asks only that the patient lack something, so that silence could settle it
    features: Features


def is_open(judgment: Judgment) -> bool:
    """No record or person has decided it, and a chart could. What silence cleared may be there in other words."""
    is_decided = judgment.verdict != Verdict.UNKNOWN and judgment.basis in (Basis.RECORD, Basis.REVIEWER)
    asks_nothing = judgment.verdict != Verdict.UNKNOWN and judgment.basis == Basis.NONE
    return not (is_decided or asks_nothing or judgment.for_person or judgment.is_aside)


@dataclass(frozen=True, slots=True)
class Inquirer:
    """Of one chart."""

    index: ChartIndex
    reader: SecondReader
    is_thorough: bool  # its silence means something

    def inquire(self, planned: PlannedRule, judgment: Judgment, case: Case) -> Inquiry:
        wording, shape, index = planned.criterion.wording, _shape_of(planned), self.index
        picks = tuple(islice(index.picks(planned, judgment, least=_BEARS), _MOST_READ))
        passages = (index.passage(pick.item) for pick in picks if pick.score >= _WORTH_READING)
        shown = self.reader.judge([passage_question(wording, passage, case.vocabulary) for passage in passages])
        may_clear, silence = shape.may_clear and self.is_thorough, _NOTHING
        if may_clear and judgment.verdict == Verdict.UNKNOWN:
            with for_studies():
                [silence] = self.reader.judge([silence_question(wording, judgment.section)])
        features = {**_of_reader(picks, shown, silence), **_of_rules(planned, judgment, case), **_of_matchers(judgment)}
        return Inquiry(picks, shown, may_clear, features)


def is_thorough(reading: Reading) -> bool:
    """Whether a chart has notes of some length and no gap."""
    return not reading.chart.gaps and sum(len(note.phrases) for note in reading.notes) >= _FEWEST_PHRASES


def _of_reader(picks: Sequence[Pick], shown: np.ndarray, silence: np.ndarray) -> Features:
    features = {"nearest": min(picks[0].score, _CLOSEST) if picks else 0.0, "passages": float(len(shown))}
    for column, verdict in enumerate((Verdict.MET, Verdict.NOT_MET)):
        features[f"best_{verdict}"] = float(shown[:, column].max(initial=0))
        features[f"all_{verdict}"] = float(shown[:, column].sum())
        features[f"silence_{verdict}"] = float(silence[column])
    return features


def _of_rules(planned: PlannedRule, judgment: Judgment, case: Case) -> Features:
    shape, is_cleared = _shape_of(planned), judgment.basis == Basis.NO_RECORD
    half = evaluate(shape.known, case, wanted=planned.wanted).likely if shape.known and judgment.evidence else None
    of_subject = (record for disease in case.own_diseases for record in case.records.under(disease.id))
    truths = {
        "inclusion": planned.wanted,
        "in_population": planned.wanted and any(record.stance == Stance.AFFIRMED for record in of_subject),
        "understood": planned.understood,
        "denies": planned.denies,
        "number": shape.has_number,
        "cited": bool(judgment.evidence),
        "cleared_met": is_cleared and judgment.verdict == Verdict.MET,
        "cleared_not_met": is_cleared and judgment.verdict == Verdict.NOT_MET,
        "likely_met": judgment.likely_verdict == Verdict.MET,
        "likely_not_met": judgment.likely_verdict == Verdict.NOT_MET,
        "partly_met": half is True,
        "partly_not_met": half is False,
    }
    return {name: float(truth) for name, truth in truths.items()}


def _of_matchers(judgment: Judgment) -> Features:
    compose, phrase = judgment.compose, judgment.phrase
    return {
        "composed_met": compose.met if compose else 0.0,
        "composed_not_met": compose.not_met if compose else 0.0,
        "likeness": phrase.similarity if phrase else 0.0,
    }


@dataclass(frozen=True, slots=True)
class _Shape:
    known: tree.Rule | None  # the rule less what is not understood, if that leaves some and not all of it
    has_number: bool
    may_clear: bool


@lru_cache(maxsize=50_000)
def _shape_of(planned: PlannedRule) -> _Shape:
    nodes = list(tree.walk(planned.rule))
    known = _understood_part(planned.rule)
    return _Shape(
        None if known == planned.rule else known,
        any(isinstance(node, tree.Measured | tree.Tested) for node in nodes),
        not planned.wanted or planned.denies,
    )


def _understood_part(rule: tree.Rule) -> tree.Rule | None:
    match rule:
        case tree.Unread() | tree.ForPerson():
            return None
        case tree.Has():
            return replace(rule, qualifiers=tuple(each for each in rule.qualifiers if each.understood))
        case tree.Not(part):
            return (known := _understood_part(part)) and tree.Not(known)
        case tree.Unless(part, _) | tree.If(_, part):
            return _understood_part(part)
        case tree.Ambiguous(parts):
            return _understood_part(parts[0])
        case tree.AllOf(parts) | tree.AnyOf(parts) | tree.AtLeast(_, parts):
            kept = [known for part in parts if (known := _understood_part(part))]
            return (tree.all_of if isinstance(rule, tree.AllOf) else tree.any_of)(kept) if kept else None
    return rule
