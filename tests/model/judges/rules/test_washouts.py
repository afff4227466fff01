"""The day on which a criterion stops ruling a patient out (model-labelled). Today is 2024-01-15."""

from datetime import date

from model.dates import When
from tests.model.invented import ago, chart, done, dx, icd, judged, lab, note, rx, study
from tests.model.judges.rules.cases import judgment_of, table


@table(
    ("criterion", "patient", "day"),
    [
        ("- Myocardial infarction within 90 days", chart(icd("I21.4", 60)), "2024-02-15"),
        ("- Stroke in the last 6 months", chart(dx("Stroke", when=When.day(date(2023, 8, 31)))), "2024-03-01"),
        ("- Stroke within 3 months", chart(dx("Stroke", 80), dx("Stroke", 15)), "2024-04-01"),
        ("- Stroke within 3 months", chart(dx("Stroke", when=When.month(2023, 12))), "2024-03-02"),
        ("- Major surgery within 28 days", chart(done("Colectomy", 27)), "2024-01-17"),
        ("- Major surgery within 28 days", chart(done("Colectomy", 28)), "2024-01-16"),
        ("- Major surgery within 28 days", chart(note("She had a colectomy on January 3, 2024.")), "2024-02-01"),
        ("+ At least 4 weeks since chemotherapy", chart(rx("cisplatin", 90, "ended", ended=ago(7))), "2024-02-06"),
        ("- Chemotherapy within 21 days", chart(note("Last dose of cisplatin was on 1/2/2024.")), "2024-01-24"),
        ("- Antibiotics in the past 14 days", chart(rx("cefazolin", 4, "ended", single_dose=True)), "2024-01-26"),
        ("- Pneumonia within 4 weeks", chart(dx("Pneumonia", 20)), "2024-01-24"),
        ("- Warfarin within 30 days", chart(rx("warfarin", 0, ended=ago(-1), single_dose=True)), "2024-02-16"),
        ("- Stroke within 30 days or surgery within 60 days", chart(dx("Stroke"), done("Colectomy")), "2024-03-11"),
        ("+ Age ≥ 18 years", chart(born="2006-03-10"), "2024-03-10"),
        ("+ Age ≥ 18 years", chart(born="2006-04-14"), "2024-04-14"),
        ("- Younger than 65", chart(born="1959-02-01"), "2024-02-01"),
        ("+ Infants aged 6 to 12 months", chart(born="2023-09-01"), "2024-03-01"),
    ],
)
def test_it_passes(criterion, patient, day, vocabulary):
    judgment = judgment_of(criterion, patient, vocabulary)
    assert (judgment.rules_out, str(judgment.clears_on)) == (True, day), judgment.explanation


@table(
    ("criterion", "patient"),
    [
        ("+ Age ≥ 18 years", chart(born="2006-04-15")),
        ("+ Age ≤ 50", chart()),
        ("- Stroke within 12 months", chart(dx("Stroke", 30))),
        ("- History of stroke", chart(dx("Stroke", 30))),
        ("- Stroke within 30 days, or dementia", chart(dx("Stroke"), dx("Dementia"))),
        ("- Potassium > 5.5 mmol/L", chart(lab("Potassium", 6, "mmol/L", 80))),
        ("+ Hemoglobin ≥ 9 g/dL within 14 days", chart(lab("Hemoglobin", 7, "g/dL"))),
        ("- Warfarin within 14 days", chart(rx("warfarin"))),
        ("- Warfarin within 14 days", chart(note("She takes warfarin."))),
        ("- Current use of warfarin", chart(rx("warfarin", ended=ago(-10)))),
        ("- Active infection", chart(dx("Pneumonia"))),
        ("- Pregnancy", chart(dx("Pregnancy", 250), born="1995-01-01")),
        ("- Cancer within the past 3 months", chart(icd("C50.911", 60))),
    ],
)
def test_it_does_not_pass(criterion, patient, vocabulary):
    judgment = judgment_of(criterion, patient, vocabulary)
    assert (judgment.rules_out, judgment.clears_on) == (True, None), judgment.explanation


def test_no_date_is_given_if_the_patient_is_too_old_by_then(vocabulary):
    criteria = study(["Age 18 to 65"], ["Stroke within 3 months"])
    _, stroke = judged(criteria, chart(dx("Stroke", 30), born="1958-02-01"), vocabulary)
    assert (stroke.rules_out, stroke.clears_on) == (True, None)
