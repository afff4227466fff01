"""Results and treatments that point to a diagnosis which no record names. A chart with one is not silent about it."""

from functools import cache

from model.plan.tree import Bound, Has, Measured
from model.terminology.datafiles import read_rows, values
from model.terminology.vocabulary import Vocabulary

# Each limit is plainly abnormal in any adult. One result makes no diagnosis, so the verdict stays unknown.
_KIDNEYS = ("eGFR", Bound("<", 45, "mL/min/{1.73_m2}"))
_SIGNS = {
    "anemia": ("hemoglobin", Bound("<", 11, "g/dL")),
    "chronic kidney disease": _KIDNEYS,
    "diabetes mellitus": ("HbA1c", Bound(">=", 6.5, "%")),
    "hepatitis B": ("HBV DNA", Bound(">", 100, "[iU]/mL")),
    "hepatitis C": ("HCV RNA", Bound(">", 100, "[iU]/mL")),
    "HIV infection": ("HIV viral load", Bound(">", 200, "/mL")),
    "hypercalcemia": ("calcium", Bound(">", 11, "mg/dL")),
    "hyperkalemia": ("potassium", Bound(">", 5.5, "mmol/L")),
    "hypernatremia": ("sodium", Bound(">", 150, "mmol/L")),
    "hypertriglyceridemia": ("triglycerides", Bound(">", 200, "mg/dL")),
    "hypoalbuminemia": ("albumin", Bound("<", 3, "g/dL")),
    "hypocalcemia": ("calcium", Bound("<", 8, "mg/dL")),
    "hypokalemia": ("potassium", Bound("<", 3.2, "mmol/L")),
    "hyponatremia": ("sodium", Bound("<", 130, "mmol/L")),
    "hypoxemia": ("oxygen saturation", Bound("<", 90, "%")),
    "kidney disease": _KIDNEYS,
    "leukopenia": ("white blood cell count", Bound("<", 3, "10*3/uL")),
    "morbid obesity": ("BMI", Bound(">=", 40, "kg/m2")),
    "neutropenia": ("absolute neutrophil count", Bound("<", 1.5, "10*3/uL")),
    "obesity": ("BMI", Bound(">=", 30, "kg/m2")),
    "renal impairment": _KIDNEYS,
    "thrombocytopenia": ("platelet count", Bound("<", 100, "10*3/uL")),
}


def sign_of(rule: Has, vocabulary: Vocabulary) -> Measured | None:
    if rule.allergy or rule.concept.name not in _SIGNS:
        return None
    test, bound = _SIGNS[rule.concept.name]
    return Measured(vocabulary[f"observation:{test}"], ((bound,),))


def treatments_of(rule: Has, vocabulary: Vocabulary) -> list[Has]:
    """What is seldom given for anything else."""
    return [] if rule.allergy else [Has(vocabulary[id]) for id in _treatments().get(rule.concept.id, ())]


@cache
def _treatments() -> dict[str, list[str]]:
    return {f"diagnosis:{row['diagnosis']}": list(values(row["treatments"])) for row in read_rows("treated")}
