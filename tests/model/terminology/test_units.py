import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.chart import Kind
from model.terminology.concept import Concept
from model.terminology.datafiles import read_rows
from model.terminology.measurements import measurement
from model.terminology.unit_grammar import parse_unit
from model.terminology.units import convert, implied_unit, read_unit


def lab(name):
    return Concept(f"observation:{name}", Kind.OBSERVATION, name, frozenset())


LABS = [lab(row["name"]) for row in read_rows("measurements")]
BRIDGES = [(each, conversion.unit) for each in LABS for conversion in measurement(each).conversions]
SPELLINGS = {
    "10*9/L": ["x10^9/L", "x 109/L", "×10⁹/L", "X 10(9)/l", "10E9/L", "x 109 /L", "x 10^9 cells/L", "GI/L", "109/L"],
    "10*3/uL": ["K/uL", "k/mm3", "10*3/uL", "x10³/µL", "thou/cumm", "x 1000/mcL"],
    "/uL": ["/mm3", "cells/mm^3", "/mm(3)", "/ mcL", "per cubic millimeter", "/cu mm", "platelets/mm³", "/μl"],
    "mL/min/{1.73_m2}": ["mL/min/1.73 m2", "ml/min/1.73m^2", "mL/minute per 1.73 m²", "cc/min/1.73", "ml/min/1,73m2"],
    "mm[Hg]": ["mmHg", "mm Hg", "mm/Hg", "torr"],
    "kg/m2": ["kg/m^2", "Kg/m²", "kg/m(2)", "kg per square meter", "kg.m-2"],
    "umol/L": ["µmol/L", "μmol/l", "micromoles/L", "µM"],
    "g/dL": ["gm/dl", "g%", "grams per deciliter", "g/100 ml"],
    "mg/dL": ["mg%", "MG/DL"],
    "[iU]/L": ["U/L", "IU/l", "units/L"],
    "meq/L": ["mEq/L"],
    "/min": ["bpm", "beats per minute", "breaths/min"],
    "g/d": ["g/24 h", "grams/day"],
    "10*4.[iU]/mL": ["x 10^4 IU/mL"],
    "ms": ["msec"],
    "mm": ["mm"],
    "mmol/L": ["mM"],
    "[degF]": ["°F", "degrees Fahrenheit"],
    "%": ["%", "percent"],
}


@pytest.mark.parametrize(("symbol", "spelling"), [(key, each) for key, group in SPELLINGS.items() for each in group])
def test_a_real_spelling_is_read_to_its_end(symbol, spelling):
    assert read_unit(f"12 {spelling} or more", 2) == (symbol, 3 + len(spelling))


@pytest.mark.parametrize("symbol", SPELLINGS)
def test_a_symbol_reads_as_itself(symbol):
    assert parse_unit(symbol).symbol == symbol


@pytest.mark.parametrize(
    "after",
    [
        "/80",
        " x ULN",
        " in clinic",
        " K 4.1",
        " HR 72",
        " s/p CABG",
        " Mg 2.0",
        " pH 7.2",
        " platelets 90",
        " a day",
        " 103",
        " male",
        "\nL",
    ],
)
def test_what_only_looks_like_a_unit_is_none(after):
    assert read_unit(f"120{after}", 3) is None


@pytest.mark.parametrize(
    ("name", "number", "unit", "to_unit", "expected"),
    [
        ("creatinine", 88.4, "µmol/L", "mg/dL", 1),
        ("glucose", 126, "mg/dl", "mmol/L", 7),
        ("total bilirubin", 1, "mg/dL", "umol/L", 17.1),
        ("hemoglobin", 90, "g/L", "mmol/L", 5.59),
        ("HbA1c", 53, "mmol/mol", "%", 7),
        ("HbA1c", 6.5, "%", "mmol/mol", 47.5),
        ("calcium", 5, "mEq/L", "mmol/L", 2.5),
        ("temperature", 100.4, "F", "Cel", 38),
        ("weight", 220, "lbs", "kg", 99.8),
        ("height", 70, "[in_i]", "m", 1.778),
        ("LVEF", 0.35, "1", "%", 35),
        ("eGFR", 45, "mL/min", "mL/min/{1.73_m2}", 45),
        ("platelet count", 100, "G/L", "/mm3", 100_000),
        ("platelet count", 100, "K", "10*3/uL", 100),
        ("TSH", 2, "uIU/mL", "m[IU]/L", 2),
        ("HIV viral load", 50, "{copies}/mL", "copies/ml", 50),
        ("urine albumin-to-creatinine ratio", 3.4, "mg/mmol", "mg/g{creat}", 30.06),
        ("PHQ-9", 12, "{score}", "", 12),
        ("Karnofsky performance status", 70, "%", "", 70),
        ("not in the table", 1, "g/L", "mg/dL", 100),
    ],
)
def test_a_result_is_converted(name, number, unit, to_unit, expected):
    assert convert(lab(name), number, unit, to_unit) == pytest.approx(expected, rel=0.002)


def test_a_value_at_the_limit_stays_at_the_limit():
    assert convert(lab("absolute neutrophil count"), 1500, "/mm3", "x10^9/L") == 1.5


@pytest.mark.parametrize(
    ("name", "unit", "to_unit"),
    [
        ("absolute neutrophil count", "%", "10*3/uL"),
        ("FEV1", "%", "L"),
        ("LVEF", "", "%"),
        ("ALT", "U/L", "/uL"),
        ("creatinine", "furlongs", "mg/dL"),
        ("creatinine", "mg/dL or so", "mg/dL"),
        ("not in the table", "mmol/L", "mg/dL"),
    ],
)
def test_units_of_different_things_are_not_converted(name, unit, to_unit):
    assert convert(lab(name), 40, unit, to_unit) is None


@pytest.mark.parametrize(
    ("name", "number", "unit"),
    [
        ("platelet count", 100_000, "/uL"),
        ("platelet count", 100, "10*3/uL"),
        ("creatinine", 1.5, "mg/dL"),
        ("creatinine", 180, "umol/L"),
        ("temperature", 101.2, "[degF]"),
        ("HbA1c", 58, "mmol/mol"),
        ("LVEF", 0.4, "1"),
        ("FEV1", 60, "%"),
        ("ECOG performance status", 0, ""),
        ("weight", 90, None),
        ("ECOG performance status", 70, None),
        ("not in the table", 1, None),
    ],
)
def test_a_bare_number_has_a_unit_only_if_one_is_plausible(name, number, unit):
    assert implied_unit(lab(name), number) == unit


@given(st.sampled_from(BRIDGES), st.floats(0.01, 1e5))
def test_a_round_trip_returns_the_value(bridge, number):
    concept, unit = bridge
    usual = measurement(concept).unit
    assert convert(concept, convert(concept, number, usual, unit), unit, usual) == pytest.approx(number, rel=1e-6)


@given(st.text("0139x^*/ ⁹µ%{}().dgLmuper"), st.integers(0, 8))
def test_whatever_is_read_lies_in_the_text_and_can_be_parsed_again(text, start):
    found = read_unit(text, start)
    assert found is None or (start < found[1] <= len(text) and parse_unit(found[0]))


def test_every_unit_in_the_measurements_table_is_known():
    known = [measurement(each) for each in LABS]
    spellings = {each.unit for one in known for each in (one, *one.conversions, *one.bare_units)}
    assert {spelling for spelling in spellings if parse_unit(spelling) is None} == set()


def test_sizes_agree_with_the_ucum_standard():
    from ucumvert import PintUcumRegistry

    registry = PintUcumRegistry()
    bases = {"mass": "g", "volume": "L", "length": "m", "area": "m2", "time": "s", "substance": "mol", "pressure": "Pa"}
    rows = [row for row in read_rows("units") if row["dimension"] in bases]
    standard = {
        row["symbol"]: registry.from_ucum(row["symbol"]).m_as(registry.from_ucum(bases[row["dimension"]]).units)
        for row in rows
    }
    assert {row["symbol"]: float(row["factor"]) for row in rows} == pytest.approx(standard, rel=1e-5, abs=0)
