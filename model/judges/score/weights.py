"""The two small fitted models: whether a patient has what a study is about, and whether they will prove eligible."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from model.judges.population.relevance import Prior, Relevance
from model.judges.score.logistic import Logistic

SHIPPED = Path(__file__).parent / "data" / "weights.json"

# The judged charts have no coded diagnoses, so this bar cannot be fitted on them. It is set where the notes of Synthea
# and of the demo add no patient whose codes lack the disease.
_STRONG_LIKENESS = 0.4


@dataclass(frozen=True, slots=True)
class Weights:
    relevance: Logistic  # over the relevance step's features
    fair_likeness: float  # the least chance of relevance for a chart of notes alone
    eligibility: Logistic  # over those and the criteria's

    def is_relevant(self, relevance: Relevance) -> bool:
        if relevance.lacks_part:
            return False
        if relevance.is_shown or relevance.prior == Prior.ABSENT:
            return relevance.is_shown
        least = self.fair_likeness if relevance.prior == Prior.OPEN else _STRONG_LIKENESS
        return self.relevance(relevance.features) >= least

    @classmethod
    def read(cls, path: Path = SHIPPED) -> Self:
        saved = json.loads(path.read_bytes())
        return cls(Logistic(**saved["relevance"]), saved["fair_likeness"], Logistic(**saved["eligibility"]))

    def write(self, path: Path = SHIPPED) -> None:
        path.write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")
