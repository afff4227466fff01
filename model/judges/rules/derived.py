"""Values worked out from others, where the chart has no fresh one of its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from model.chart import Quantity
from model.judges.rules.case import Case
from model.judges.rules.records import Record, Stance
from model.reading.notes.finding import Denial
from model.terminology.concept import Concept
from model.terminology.possible import is_impossible
from model.terminology.units import convert, implied_unit

_UNITS = {"weight": "kg", "height": "m", "creatinine": "mg/dL"}
_STAGES = {
    "observation:CKD stage": {f"chronic kidney disease stage {stage}": stage for stage in range(1, 6)},
}
_ECOG, _KARNOFSKY = "observation:ECOG performance status", "observation:Karnofsky performance status"
# Published tables differ by a step, so each value is the range that they span.
_EQUIVALENTS = {
    _KARNOFSKY: (_ECOG, {0: (90, 100), 1: (70, 90), 2: (50, 70), 3: (30, 50), 4: (10, 30)}),
    _ECOG: (
        _KARNOFSKY,
        {score: (max(0, (100 - score) // 20), min(4, (110 - score) // 20)) for score in range(20, 101, 10)},
    ),
}
_PACK_YEARS, _SMOKING, _NEVER_SMOKER = "observation:pack-years", "diagnosis:smoking", "diagnosis:never smoker"
_OF_FILTRATION = ("observation:eGFR", "observation:creatinine clearance")
_KIDNEY_FAILURE = "diagnosis:chronic kidney disease stage 5"
_DIALYSIS, _TRANSPLANT = "procedure:dialysis", "procedure:kidney transplant"
_ADULT = 18  # the formulas, and an old height, hold only for adults


@dataclass(frozen=True, slots=True)
class _Formula:
    inputs: tuple[str, ...]  # the first dates the result
    unit: str
    compute: Callable[[Mapping[str, float], float, bool], float]  # from the inputs, the age, and whether female


def _bmi(given: Mapping[str, float], age: float, female: bool) -> float:
    return given["weight"] / given["height"] ** 2


def _ckd_epi_2021(given: Mapping[str, float], age: float, female: bool) -> float:
    ratio = given["creatinine"] / (0.7 if female else 0.9)
    exponent = -1.2 if ratio > 1 else -0.241 if female else -0.302
    return 142 * ratio**exponent * 0.9938**age * (1.012 if female else 1)


def _cockcroft_gault(given: Mapping[str, float], age: float, female: bool) -> float:
    return (140 - age) * given["weight"] / (72 * given["creatinine"]) * (0.85 if female else 1)


_FORMULAS = {
    "observation:BMI": _Formula(("weight", "height"), "kg/m2", _bmi),
    "observation:eGFR": _Formula(("creatinine",), "mL/min/1.73 m2", _ckd_epi_2021),
    "observation:creatinine clearance": _Formula(("creatinine", "weight"), "mL/min", _cockcroft_gault),
}


def derived(concept: Concept, case: Case) -> list[Record]:
    return [
        *(record for record in _calculated(concept, case) if not _is_error(record)),
        *_staged(concept, case),
        *_equivalent(concept, case),
        *_unsmoked(concept, case),
    ]


def errors_behind(concept: Concept, case: Case) -> list[Record]:
    """The impossible values of a measurement and of what it is calculated from, newest first."""
    formula = _FORMULAS.get(concept.id)
    tests = [concept, *(case.vocabulary[f"observation:{name}"] for name in (formula.inputs if formula else ()))]
    errors = [*(r for test in tests for r in case.records.errors(test)), *filter(_is_error, _calculated(concept, case))]
    return sorted(errors, key=lambda record: record.day, reverse=True)


def _is_error(calculated: Record) -> bool:
    return bool(calculated.quantity and is_impossible(calculated.concept, calculated.quantity, is_adult=True))


def on_dialysis(test: Concept, case: Case) -> list[Record]:
    """Kidneys that have failed filter less than 15 mL/min, unless a transplant has taken over."""
    if test.id not in _OF_FILTRATION or any(r.stance == Stance.AFFIRMED for r in case.records.under(_TRANSPLANT)):
        return []
    dialysis = (record for record in case.records.under(_DIALYSIS) if record.goes_on)
    signs = [r for r in (*case.records.under(_KIDNEY_FAILURE), *dialysis) if r.stance == Stance.AFFIRMED and r.last]
    signs = [r for r in signs if not (r.doubt or r.over or case.records.ended_after(r))]
    quantity = Quantity(15, _FORMULAS[test.id].unit, "<")
    latest = sorted(signs, key=lambda record: record.day)[-1:]
    return [replace(record, concept=test, quantity=quantity, inputs=record.citations) for record in latest]


def inputs_of(concept: Concept) -> list[str]:
    """The ids of every concept whose records `derived` reads."""
    formula, equivalent = _FORMULAS.get(concept.id), _EQUIVALENTS.get(concept.id)
    return [
        *(f"observation:{name}" for name in (formula.inputs if formula else ())),
        *(f"diagnosis:{name}" for name in _STAGES.get(concept.id, ())),
        *((_KIDNEY_FAILURE, _DIALYSIS) if concept.id in _OF_FILTRATION else ()),
        *(equivalent[:1] if equivalent else ()),
        *((_SMOKING, _NEVER_SMOKER) if concept.id == _PACK_YEARS else ()),
    ]


def _equivalent(scale: Concept, case: Case) -> list[Record]:
    """Performance status, from the other scale."""
    if scale.id not in _EQUIVALENTS:
        return []
    other, ranges = _EQUIVALENTS[scale.id]
    return [
        replace(
            record, concept=scale, quantity=Quantity(low, up_to=high if high > low else None), inputs=record.citations
        )
        for record in case.records.under(other)
        if record.stance == Stance.AFFIRMED and (given := record.quantity) and not (given.comparator or given.up_to)
        for low, high in filter(None, [ranges.get(round(given.number))])
    ]


def _unsmoked(scale: Concept, case: Case) -> list[Record]:
    """Who never smoked has no pack-years."""
    if scale.id != _PACK_YEARS:
        return []
    smoking = case.records.under(_SMOKING)
    if any(record.stance != Stance.DENIED for record in smoking):
        return []
    never = [r for r in case.records.under(_NEVER_SMOKER) if r.stance == Stance.AFFIRMED]
    never += [r for r in smoking if r.denial == Denial.EVER and r.concept.id == _SMOKING]
    return [
        Record(
            scale, Stance.AFFIRMED, r.evidence, "", r.written, last=r.written, quantity=Quantity(0), inputs=r.citations
        )
        for r in never[:1]
    ]


def _staged(scale: Concept, case: Case) -> list[Record]:
    """A diagnosis that is a stage."""
    return [
        replace(record, concept=scale, quantity=Quantity(stage), inputs=(record.evidence,))
        for name, stage in _STAGES.get(scale.id, {}).items()
        for record in case.records.under(f"diagnosis:{name}")[:1]
        if record.stance == Stance.AFFIRMED and not record.over
    ]


def _calculated(concept: Concept, case: Case) -> list[Record]:
    formula, patient = _FORMULAS.get(concept.id), case.chart.patient
    if not formula or not patient.born or not (patient.sex or formula.compute is _bmi):
        return []
    found = {name: latest for name in formula.inputs if (latest := _latest(name, case))}
    if len(found) < len(formula.inputs):
        return []
    records = [record for record, _ in found.values()]
    ages = [(record.day - patient.born.latest).days // 365.25 for record in records]
    if min(ages) < _ADULT:
        return []
    number = formula.compute({name: value for name, (_, value) in found.items()}, ages[0], patient.sex == "female")
    first, quantity = records[0], Quantity(round(number, 1), formula.unit)
    inputs = tuple(record.evidence for record in records)
    is_unsure = any(evidence.flag for evidence in inputs)
    return [
        Record(
            concept,
            Stance.DOUBTED if is_unsure else Stance.AFFIRMED,
            first.evidence,
            "",
            first.written,
            last=first.last,
            quantity=quantity,
            inputs=inputs,
            doubt=next((f"rests on a value that {record.doubt}" for record in records if record.doubt), ""),
        )
    ]


def _latest(name: str, case: Case) -> tuple[Record, float] | None:
    concept = case.vocabulary[f"observation:{name}"]
    records = [r for r in case.records.of(concept) if r.stance == Stance.AFFIRMED and r.quantity and r.last]
    record = max(records, key=lambda record: record.day, default=None)
    if not record or not record.quantity or record.quantity.comparator:
        return None
    lasts = case.policy.lasts(concept)
    if lasts is not None and case.calendar.expired(record.day, lasts):
        return None
    unit = record.quantity.unit or (implied_unit(concept, record.quantity.number) if record.from_note else None)
    value = convert(concept, record.quantity.number, unit, _UNITS[name]) if unit else None
    return (record, value) if value and value > 0 else None
