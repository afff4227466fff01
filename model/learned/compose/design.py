"""The configurations of COMPOSE: ours, the published one, and those that it is compared with."""

from dataclasses import dataclass
from typing import Literal

KERNELS = (1, 3, 5, 7)
SLOT_SIZE = 320

# Of the read over codes.
GAIN = 8  # cosines differ by tenths, and logits must differ by whole numbers
LEAST_LIKENESS = 1.3  # the sum of two cosines at which, before training, a name is as likely found as not
SAME_TERM = 0.99  # near misses reach a cosine of 0.95, so only the very name passes this
NOTHING = -20.0  # the strength of a find in an empty chart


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
SCREENING_DESIGNS = ("ours", "published")  # the others are only for the model card
