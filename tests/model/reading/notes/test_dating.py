from datetime import date

import pytest

from model.dates import When


@pytest.mark.parametrize(
    ("written", "when"),
    [
        ("in 2011", "2011"),
        ("(2011)", "2011"),
        ("03/2019", "2019-03"),
        ("in March 2019", "2019-03"),
        ("on 3/4/2019", "2019-03-04"),
        ("on 23/4/2019", "2019-04-23"),
        ("on 3/4/98", "1998-03-04"),
        ("on March 4th, 2019", "2019-03-04"),
        ("on 4 Mar 2019", "2019-03-04"),
        ("on [**2019-3-4**]", "2019-03-04"),
        ("in March", "2023-03"),
        ("three years ago", "2020-07-10/2021-07-10"),
        ("2-3 months ago", "2023-09-25/2023-11-25"),
        ("5 days ago", "2024-01-05"),
        ("yesterday", "2024-01-09"),
        ("last month", "2023-12"),
        ("last year", "2023"),
        ("within the past 6 months", "2023-07-10/2024-01-10"),
        ("since 2015", "2015"),
        ("at age 16", "None"),
        ("on 2/30/2019", "None"),
        ("in the right hemisphere", "None"),
    ],
)
def test_a_date_is_an_honest_range(finding_at, written, when):
    assert str(finding_at(f"She had a «stroke» {written}.").context.when) == when


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("«Asthma» and a stroke in 2011.", "None"),
        ("Stroke in 2011, «asthma».", "None"),
        ("Stroke in 2011 and «pneumonia» in 2019.", "2019"),
        ("«Stroke», diagnosed in 2011.", "2011"),
        ("In 2011, she had pneumonia and a «stroke».", "2011"),
        ("She was diagnosed in 2011 with «breast cancer».", "2011"),
        ("A man with «asthma» who had a stroke yesterday.", "None"),
        ("A 10-year history of «diabetes».", "2013-07-10/2014-07-10"),
        ("She has had «diabetes» for 10 years.", "2013-07-10/2014-07-10"),
        ("A 60-year-old with «diabetes».", "None"),
        ("Presents with «pneumonia».", "2024-01-10"),
        ("Presents with known «heart failure».", "None"),
        ("Seen today for follow-up of her «stroke».", "None"),
        ("Echo in 2019 showed «EF» 35%.", "2019"),
        ("Labs on 3/4/2019: creatinine 1.2, «hemoglobin» 9.", "2019-03-04"),
        ("«HbA1c» 3 days ago was 8.1%.", "2024-01-07"),
        ("«Metformin» 2000 mg.", "None"),
        ("«BNP» 2010.", "None"),
        ("«Stroke» in 2011 and again in 2023.", "2023"),
        ("He is 5 days post «stroke».", "2024-01-05"),
        ("Received «chemotherapy» for 6 months.", "None"),
        ("She now has «diabetes».", "None"),
    ],
)
def test_a_date_belongs_to_its_own_mention(finding_at, text, when):
    assert str(finding_at(text).context.when) == when


@pytest.mark.parametrize(("text", "onset"), [("On «warfarin» since 2015.", True), ("Took «warfarin» in 2015.", False)])
def test_an_onset_is_told_from_an_event(finding_at, text, onset):
    assert finding_at(text).context.onset is onset


def test_a_note_without_a_date_resolves_only_absolute_dates(read):
    findings = read("Stroke in 2011. Pneumonia last month.", None).findings
    assert [finding.context.when for finding in findings] == [When.year(2011), None]


def test_the_same_sentence_is_dated_by_each_note(read):
    days = [read("Stroke yesterday.", When.day(date(year, 5, 2))).findings[0].context.when for year in (2020, 2021)]
    assert days == [When.day(date(2020, 5, 1)), When.day(date(2021, 5, 1))]
