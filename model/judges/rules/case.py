"""All that the rules may know: one chart, on one day, for one study."""

from dataclasses import dataclass
from typing import Protocol

from model.chart import Gap, Kind, Part, Patient, Topic
from model.judges.rules.calendar import Calendar
from model.judges.rules.records import Records
from model.learned.second_reader.opinion import SecondOpinion
from model.policy import Policy
from model.screening import Evidence
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_PARTS = {
    Kind.DIAGNOSIS: Part.DIAGNOSES,
    Kind.DRUG: Part.DRUGS,
    Kind.PROCEDURE: Part.PROCEDURES,
    Kind.OBSERVATION: Part.OBSERVATIONS,
    Kind.ALLERGY: Part.ALLERGIES,
}


class ChartHead(Protocol):
    """What is known of a chart without opening it. The rest is reached through its `Records`."""

    @property
    def patient(self) -> Patient: ...

    @property
    def gaps(self) -> tuple[Gap, ...]: ...

    @property
    def kept_back(self) -> tuple[Topic, ...]: ...


@dataclass(frozen=True, slots=True)
class Case:
    chart: ChartHead
    records: Records
    vocabulary: Vocabulary
    calendar: Calendar
    policy: Policy
    own_diseases: tuple[Concept, ...] = ()  # what the study is about
    opinion: SecondOpinion | None = None  # without one, the rules read alone
    is_deciding: bool = False  # the rule being judged would rule the patient out, so its quotes are checked
    cancers: tuple[Concept, ...] = ()  # named beside the part of a rule that is being judged

    def unread(self, kind: Kind) -> bool:
        """Whether a record of this kind could lie in a gap. A note can hold any kind."""
        return any(gap.part in (_PARTS[kind], Part.NOTES, Part.ANY, Part.PATIENT) for gap in self.chart.gaps)

    def patient_evidence(self, label: str) -> tuple[Evidence, ...]:
        return (Evidence(f"Patient/{self.chart.patient.id}", self.chart.patient.born, label),)
