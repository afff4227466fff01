"""The configurations of COMPOSE: ours, the published one, and those that it is compared with."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Design:
    title: str
    criterion: Literal["highway", "cnn", "bert"] = "highway"
    patient: Literal["memory", "lstm", "unseen"] = "memory"
    attends: bool = True  # without eq. 8 and 9, the patient and the criterion only meet in the last layers
    reads_codes: bool = False
    cosine_term: bool = True


DESIGNS = {
    "ours": Design("Ours: slots and the read over codes", reads_codes=True),
    "published": Design("As published"),
    "no-memory": Design("An LSTM for the memory", patient="lstm"),
    "no-highway": Design("A plain CNN for the highway", criterion="cnn"),
    "no-cosine": Design("No cosine term", cosine_term=False),
    "lstm-bert": Design("LSTM+BERT", criterion="bert", patient="lstm", attends=False, cosine_term=False),
    "blind": Design("Control that never sees the patient", patient="unseen", cosine_term=False),
}
