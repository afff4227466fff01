"""What staff's verdicts on open criteria teach the second reader, such as accepting or rejecting its suggestions."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store.patients import load_chart
from agent.store.studies import study_version
from agent.store.tables.results import CorrectionRow
from model.judges.suggestions import Calibrator
from model.learned.training.calibrator import Example, agreement, fit_calibrator
from model.learned.training.splits import Split
from model.screener import Screener
from model.screening import Verdict


@dataclass(frozen=True, slots=True)
class Recalibration:
    calibrator: Calibrator
    learned_from: int
    held_out: int
    before: float  # the share of held-out verdicts that the likeliest answer agrees with
    after: float


def staff_examples(session: Session, screener: Screener, today: date) -> dict[int, list[Example]]:
    """By patient key. A verdict on a criterion that a record now decides, or that was reworded, teaches nothing."""
    given: dict[int, dict[str, dict[tuple[str, str], Verdict]]] = defaultdict(lambda: defaultdict(dict))
    for row in session.scalars(select(CorrectionRow).order_by(CorrectionRow.patient_key, CorrectionRow.study_id)):
        given[row.patient_key][row.study_id][row.section, row.text] = Verdict(row.verdict)
    examples = {}
    for key, by_study in given.items():
        if (chart := load_chart(session, key)) and not (chart.withheld or chart.patient.deceased):
            studies = [study_version(session, id).study for id in by_study]
            examples[key] = [
                (inquiry.features, verdict)
                for verdicts, asked in zip(by_study.values(), screener.inquiries(chart, studies, today), strict=True)
                for judgment, inquiry in asked.values()
                if (verdict := verdicts.get((judgment.section, judgment.text)))
            ]
    return examples


def recalibrate(examples: dict[int, list[Example]], in_use: Calibrator) -> Recalibration:
    """The same patients are held out as from COMPOSE."""
    training: list[Example] = []
    held_out: list[Example] = []
    for key, own in examples.items():
        (training if Split.of(str(key)) == Split.TRAINING else held_out).extend(own)
    new = fit_calibrator(training, in_use) if training else in_use
    return Recalibration(new, len(training), len(held_out), agreement(in_use, held_out), agreement(new, held_out))
