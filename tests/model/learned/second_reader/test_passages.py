import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.learned.second_reader.passages import CLOSE, OPEN, passage_around

FILLER = "- " + "\n- ".join(["nausea and loose stools", "soreness at the site", "tiredness for a few days"] * 2)


def around(text, name):
    return passage_around(text, text.rindex(name), text.rindex(name) + len(name))


def test_a_far_lead_in_is_shown_above_its_list():
    passage = around(f"Seen today.\nWe went over these hazards:\n{FILLER}\n- stroke", "stroke")
    assert passage.startswith("We went over these hazards: ¶")
    assert passage.endswith("- « stroke »")


def test_a_blank_line_ends_a_heading_unless_it_follows_it():
    assert "FAMILY" not in around(f"FAMILY HISTORY\nMother is well.\n\n{FILLER}\n- stroke", "stroke")
    assert "FAMILY" in around(f"FAMILY HISTORY\n\n{FILLER}\n- stroke", "stroke")


def test_a_long_sentence_is_shown_from_its_start():
    sentence = "She was warned that the operation, like any other of its size and length, could bring on a stroke."
    assert around(f"{'Seen today. ' * 20}{sentence}", "stroke").startswith("She was warned")


@pytest.mark.parametrize("gap", ["\t", "      ", " | "])
def test_columns_look_alike_however_they_are_set(gap):
    assert around(f"Sodium{gap}131", "Sodium") == "« Sodium » | 131"


@given(st.text("ab .:\n\tAB«»¶-", max_size=900), st.text("ab .:\n\t«»", max_size=400))
def test_exactly_the_name_is_marked_and_the_passage_is_short(before, after):
    passage = passage_around(f"{before}gout{after}", len(before), len(before) + 4)
    assert passage.count(OPEN) == passage.count(CLOSE) == 1
    assert f"{OPEN} gout {CLOSE}" in passage
    assert len(passage) < 3 * 500
