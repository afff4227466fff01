import pytest

from model.dates import When
from model.reading.notes.copies import backdate_copies


@pytest.mark.parametrize(
    ("first", "second", "when"),
    [
        ("Echo shows an EF of 35%.", "Echo shows an  EF of 35%.", "2020-03"),
        ("She had a stroke last year.", "She had a stroke last year.", "2019"),
        ("Echo shows an EF of 35%.", "Echo shows an EF of 40%.", "None"),
        ("ECOG 1.", "ECOG 1.", "None"),
        ("Karnofsky performance score: 80", "Karnofsky performance score: 80", "None"),
        ("Her ECOG performance status is 1.", "Her ECOG performance status is 1.", "None"),
        ("Weight this visit: 81 kg", "Weight this visit: 81 kg", "2023-06"),
        ("Most recent LVEF: 35%", "Most recent LVEF: 35%", "2020-03"),
        ("BP 132/84, HR 72, weight 81.2 kg", "BP 132/84, HR 72, weight 81.2 kg", "2020-03"),
        ("She takes warfarin every evening.", "She takes warfarin every evening.", "None"),
    ],
)
def test_a_copied_value_or_date_keeps_the_date_of_its_first_telling(read, first, second, when):
    notes = [read(first, When.month(2020, 3)), read(second, When.month(2023, 6))]
    earlier, later = backdate_copies(notes)
    assert earlier == notes[0]
    assert str(later.findings[-1].context.when) == when
