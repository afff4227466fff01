import pytest

from model.reading.notes.finding import Assertion


@pytest.fixture
def standing(read):
    """The values that the rules would weigh as the patient's latest, each with its date if it has one."""

    def values(text):
        return ", ".join(
            f"{each.concept.name} {each.quantity.number:g}{f' {each.context.when}' if each.context.when else ''}"
            for each in read(text).findings
            if each.quantity and each.context.assertion is Assertion.AFFIRMED and not each.context.historical
        )

    return values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Sodium Level [135-145 mmol/L] | 128 mmol/L", "sodium 128"),
        ("Platelets Latest Ref Range: 150 - 400 K/uL 88 (L)", "platelet count 88"),
        ("TSH (0.4-4.0) 9.2. ALT (nl <40) was 95.", "TSH 9.2, ALT 95"),
        ("SpO2:  [88 %-98 %] 97 %", "oxygen saturation 97"),
        ("Albumin | 3.5-5.0 | pending", ""),
        ("EF 20-25% 03/2019", "LVEF 20 2019-03"),
        ("Hgb 9.1 12.0 - 16.0", "hemoglobin 9.1"),
        (
            "Test      Range      Result   Flag\nSodium    135-145    128      L\nALT       <40        31",
            "sodium 128, ALT 31",
        ),
        ("Lab | Previous | Result | Goal\nLDL | 160 | 90 | <70", "LDL cholesterol 90"),
        ("Date | Test | Value\n3/4/2022 | Ferritin | 12", "ferritin 12 2022-03-04"),
        ("Lab 01/08/24 0500 01/09/24 0510\nHGB 7.1* 9.4*", "hemoglobin 7.1 2024-01-08, hemoglobin 9.4 2024-01-09"),
        ("   01/08/24  01/09/24\n   0500  0510\nK  6.0*  4.1", "potassium 6 2024-01-08, potassium 4.1 2024-01-09"),
        ("Creatinine 2.9* 1.8* 1.1", "creatinine 2.9, creatinine 1.8, creatinine 1.1"),
    ],
)
def test_a_result_is_told_from_its_range(standing, text, values):
    assert standing(text) == values


def test_a_result_takes_the_unit_and_limits_of_its_range(read):
    for text in ("Calcium (8.5-10.2 mg/dL): 11.9", "Test\tReference\tResult\nCalcium\t8.5-10.2 mg/dL\t11.9 H"):
        quantity = read(text).findings[0].quantity
        assert (quantity.number, quantity.unit, quantity.lower_limit, quantity.upper_limit) == (
            11.9,
            "mg/dL",
            8.5,
            10.2,
        )


def test_an_answer_is_told_from_the_normal_one(read):
    assert read("HBsAg  Ref Range: Negative  Positive (A)").findings[0].answer == "positive"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (
            "URINALYSIS\nGlucose 250\nWBC 12\n\nCBC\nWBC 7",
            "urine glucose 250, urine white cells 12, white blood cell count 7",
        ),
        ("CSF: WBC 2, glucose 55. Serum glucose 100, sodium 131.", "glucose 100, sodium 131"),
        ("LP was done. WBC 250, glucose 30. Platelets 220, WBC 12.", "platelet count 220, white blood cell count 12"),
        ("Glucose (CSF) 41\nGlucose 99", "glucose 99"),
        ("Urine sodium 20\nSodium 128", "urine sodium 20, sodium 128"),
        ("LDH 300 in the pleural fluid. JP creatinine 9.", ""),
        ("Paracentesis: albumin 1.0. Albumin 2.9 in serum.", "albumin 2.9"),
        ("Test | Specimen | Result\nGlucose | CSF | 45\nCreatinine | Blood | 1.3", "creatinine 1.3"),
        ("UA negative, WBC 14.", "white blood cell count 14"),
        ("Urinalysis showed pyuria. WBC 18,000.", "white blood cell count 18000"),
        ("Good urine output, creatinine 1.9. Dark urine. Bilirubin 5.2.", "creatinine 1.9, total bilirubin 5.2"),
        ("Received G-CSF, WBC 22.", "white blood cell count 22"),
        ("Fetal heart rate 150.", ""),
    ],
)
def test_a_result_belongs_to_its_specimen(standing, text, values):
    assert standing(text) == values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("BP 182/101, repeat 138/84.", "systolic blood pressure 138, diastolic blood pressure 84"),
        ("Na 128, corrects to 136.", "sodium 136"),
        ("Glucose 45. Recheck was 110 after juice.", "glucose 110"),
        ("LVEF 25% in 2019, recovered to 55%.", "LVEF 55"),
        ("Hgb 7.1, transfused 2 units, now 9.0.", "hemoglobin 9 2024-01-10"),
        ("Platelets 12 (clumped).", ""),
        ("INR 4.2, repeat in 2 days.", "INR 4.2"),
        ("A1c 9.1, down from 10.2.", "HbA1c 9.1"),
        ("HR 130, diltiazem increased to 60.", "heart rate 130"),
    ],
)
def test_a_later_value_replaces_an_earlier_one(standing, text, values):
    assert standing(text) == values


@pytest.mark.parametrize(
    ("text", "when"),
    [
        ("«Stroke» on 27.11.2017.", "2017-11-27"),
        ("«Stroke» on 11.27.2017.", "2017-11-27"),
        ("«Stroke» 03.04.2019", "2019-03-04/2019-04-03"),
        ("2018.05.21: «stroke»", "2018-05-21"),
        ("«Stroke», ischemic | 20160412 | Active", "2016-04-12"),
        ("Admitted in 1998 for «pyelonephritis».", "1998"),
    ],
)
def test_dates_with_full_stops_and_in_rows(finding_at, text, when):
    assert str(finding_at(text).context.when) == when
