import pytest

from model.dates import When
from model.notes.copies import backdate_copies


@pytest.mark.parametrize(
    ("first", "second", "when"),
    [
        ("Echo shows an EF of 35%.", "Echo shows an  EF of 35%.", "2020-03"),
        ("She had a stroke last year.", "She had a stroke last year.", "2019"),
        ("Echo shows an EF of 35%.", "Echo shows an EF of 40%.", "None"),
        ("ECOG 1.", "ECOG 1.", "None"),
        ("She takes warfarin every evening.", "She takes warfarin every evening.", "None"),
    ],
)
def test_a_copied_value_or_date_keeps_the_date_of_its_first_telling(read, first, second, when):
    notes = [read(first, When.month(2020, 3)), read(second, When.month(2023, 6))]
    earlier, later = backdate_copies(notes)
    assert earlier == notes[0]
    assert str(later.findings[-1].context.when) == when
