import pytest

from model.terminology.datafiles import read_rows, values
from model.terminology.measurements import measurement

ROWS = read_rows("measurements")


@pytest.fixture(scope="module")
def known(vocabulary):
    return {row["name"]: measurement(vocabulary[f"observation:{row['name']}"]) for row in ROWS}


def check_digit(number):
    return -sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(number))) % 10


def test_a_lab_has_its_unit_and_limits(known):
    assert (known["potassium"].unit, known["potassium"].lower_limit, known["potassium"].upper_limit) == (
        "mmol/L",
        3.5,
        5,
    )


def test_a_drug_of_the_same_name_is_no_measurement(vocabulary):
    assert measurement(vocabulary["drug:potassium supplement"]) is None


def test_normal_values_are_plausible(known):
    limits = [(name, limit) for name, one in known.items() for limit in (one.lower_limit, one.upper_limit)]
    assert [(name, limit) for name, limit in limits if limit is not None and not known[name].is_plausible(limit)] == []


def test_a_positive_test_shows_a_known_diagnosis(known, vocabulary):
    shown = {one.shows for one in known.values()} - {""}
    assert "diagnosis:pregnancy" in shown
    assert {id for id in shown if vocabulary.get(id) is None} == set()


def test_loinc_codes_have_their_check_digits():
    codes = [code.split("-") for row in ROWS for code in values(row["codes"]) if ":" not in code]
    assert [number for number, digit in codes if check_digit(number) != int(digit)] == []
