import pytest

from model.terminology.datafiles import read_rows
from model.terminology.unit_grammar import parse_unit
from model.terminology.unit_words import unit_in_words


@pytest.mark.parametrize(
    ("unit", "words"),
    [
        ("mL/min/{1.73_m2}", "mL/min/1.73 m²"),
        ("[iU]/L", "U/L"),
        ("[iU]/mL", "IU/mL"),
        ("m[iU]/L", "mIU/L"),
        ("[lb_av]", "lb"),
        ("10*3/uL", "× 10³/µL"),
        ("10*6.[iU]/d", "× 10⁶ IU/day"),
        ("kg/m2", "kg/m²"),
        ("mm[Hg]", "mmHg"),
        ("Cel", "°C"),
        ("mg/dL", "mg/dL"),
        ("{beats}/min", "/min"),
        ("{score}", ""),
        ("", ""),
        ("furlongs", "furlongs"),
    ],
)
def test_a_unit_is_written_as_a_clinician_writes_it(unit, words):
    assert unit_in_words(unit) == words


def test_no_known_unit_keeps_the_marks_of_ucum():
    written = [unit_in_words(row["symbol"]) for row in read_rows("units")]
    assert [words for words in written if set(words) & set("[]{}*_")] == []


def test_the_words_of_a_usual_unit_read_back_as_that_unit():
    units = {row["unit"] for row in read_rows("measurements")}
    assert [unit for unit in units if parse_unit(unit_in_words(unit)) != parse_unit(unit)] == []
