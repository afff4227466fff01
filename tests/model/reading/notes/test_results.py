import pytest

from model.chart import Quantity
from model.reading.notes.finding import Assertion


def quantities(read_note):
    return [(finding.concept.name, finding.quantity) for finding in read_note.findings if finding.quantity]


@pytest.mark.parametrize(
    ("text", "name", "quantity"),
    [
        ("Today's eGFR 64.", "eGFR", Quantity(64)),
        ("eGFR >60", "eGFR", Quantity(60, comparator=">")),
        ("EF 55-60%", "LVEF", Quantity(55, "%", up_to=60)),
        ("LVEF is visually estimated at 30%.", "LVEF", Quantity(30, "%")),
        ("Alanine aminotransferase (ALT): 14", "ALT", Quantity(14)),
        ("She is 165 cm tall.", "height", Quantity(165, "cm")),
        ("An ejection fraction of 35 percent.", "LVEF", Quantity(35, "%")),
        ("EF is estimated to be about 35%.", "LVEF", Quantity(35, "%")),
        ("A 35% ejection fraction.", "LVEF", Quantity(35, "%")),
        ("ECOG 2. Cycle 1 begins next week.", "ECOG performance status", Quantity(2)),
        ("performance status: ECOG 3", "ECOG performance status", Quantity(3)),
        ("Karnofsky 50%", "Karnofsky performance status", Quantity(50)),
        ("Stable NYHA class III symptoms.", "NYHA class", Quantity(3)),
        ("Class II-III NYHA.", "NYHA class", Quantity(2, up_to=3)),
        ("Breast cancer, stage 3 chronic kidney disease.", "CKD stage", Quantity(3)),
        ("Child-Pugh B", "Child-Pugh class", Quantity(2)),
        ("Child-Pugh 8", "Child-Pugh score", Quantity(8)),
        ("Gleason 4+3", "Gleason score", Quantity(7)),
        ("MMSE 24/30", "MMSE", Quantity(24)),
        ("FEV1: 55%", "FEV1 percent predicted", Quantity(55, "%")),
        ("Hgb 9.1 g/dL (ref 12-16)", "hemoglobin", Quantity(9.1, "g/dL", lower_limit=12, upper_limit=16)),
        ("Hgb-9.1 L", "hemoglobin", Quantity(9.1)),
        ("| Hemoglobin | 9.1 | g/dL |", "hemoglobin", Quantity(9.1, "g/dL")),
        ("Creatinine rose from 1.1 to 2.3.", "creatinine", Quantity(2.3)),
        ("Creatinine 1.1 -> 1.8 -> 2.3", "creatinine", Quantity(2.3)),
        ("Creatinine 2.3, up from 1.1.", "creatinine", Quantity(2.3)),
        ("Plt 85k", "platelet count", Quantity(85, "10*3/uL")),
        ("WBC count 14,120/µL", "white blood cell count", Quantity(14120, "/uL")),
        ("He is 5'10\".", "height", Quantity(70, "[in_i]")),
        ("Febrile (38.4°C).", "temperature", Quantity(38.4, "Cel")),
        ("T-score -2.7", "T-score", Quantity(-2.7)),
        ("A 30 pack-year history.", "pack-years", Quantity(30)),
    ],
)
def test_a_value_is_read_with_its_measurement(read, text, name, quantity):
    assert quantities(read(text)) == [(name, quantity)]


@pytest.mark.parametrize(
    "text",
    [
        "Potassium 20 mEq daily.",
        "Calcium 10 mg.",
        "ECOG 45.",
        "Recheck HbA1c in 3 months.",
        "HbA1c on 3/4 is pending.",
        "Weight loss of 10 kg.",
        "Weight is down by 10 kg.",
        "Creatinine increased by 0.5.",
        "AST 3 x ULN.",
        "Drug abuse screening test-10.",
        "Stage 2 hypertension.",
        "Breast cancer. Stage 2 pressure ulcer.",
    ],
)
def test_other_numbers_are_no_values(read, text):
    assert quantities(read(text)) == []


def test_a_blood_pressure_is_two_values(read):
    assert quantities(read("BP 150/90")) == [
        ("systolic blood pressure", Quantity(150)),
        ("diastolic blood pressure", Quantity(90)),
    ]


def test_each_value_of_a_series_has_its_date(read):
    findings = read("HbA1c was 9.2% in 2019, now 6.8%.").findings
    assert [(each.quantity.number, str(each.context.when)) for each in findings] == [(9.2, "2019"), (6.8, "2024-01-10")]


@pytest.mark.parametrize(
    ("text", "assertion"),
    [
        ("Hold metformin if «eGFR» falls below 30.", Assertion.HYPOTHETICAL),
        ("Goal «A1c» <7.", Assertion.HYPOTHETICAL),
        ("Transfuse for «hemoglobin» < 7.", Assertion.HYPOTHETICAL),
        ("Maintain «INR» 2-3.", Assertion.HYPOTHETICAL),
        ("Labs are notable for «hemoglobin» < 7.", Assertion.AFFIRMED),
        ("Transfused for «hemoglobin» 6.1.", Assertion.AFFIRMED),
        ("Her mother's «BMI» is 40.", Assertion.OTHER_PERSON),
        ("No distress, «BMI» 31.", Assertion.AFFIRMED),
        ("No distress, «eGFR» >60.", Assertion.AFFIRMED),
    ],
)
def test_a_threshold_is_no_result(finding_at, text, assertion):
    assert finding_at(text).context.assertion is assertion


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("«ER»+/PR-", "positive"),
        ("ER+/«PR»-", "negative"),
        ("«ER»/PR positive", "positive"),
        ("«HER2»: negative", "negative"),
        ("«Troponin» is elevated.", "high"),
        ("Normal «creatinine».", "normal"),
        ("Negative for «HBsAg».", "negative"),
        ("The tumor has an «EGFR mutation».", "positive"),
        ("No «EGFR mutation» was detected.", "negative"),
        ("«Pregnancy test» was not positive.", "negative"),
    ],
)
def test_a_result_in_words(findings_at, text, answer):
    finding = findings_at(text)[-1]
    assert (finding.answer, finding.context.assertion) == (answer, Assertion.AFFIRMED)
