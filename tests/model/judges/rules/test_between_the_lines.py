"""What a chart takes for granted, takes back or only points to. Beside each kind stand cases that must not change."""

import pytest

from fhir_adapters.resources.chart import build_chart
from model.terminology.datafiles import read_rows, values
from tests.model.invented import chart, done, dx, lab, note, rx
from tests.model.judges.rules.cases import MET, NOT_MET, UNKNOWN, judgment_of, table

GRANTED = [
    ("- Epilepsy", "No questions about her epilepsy today.", MET),
    ("- Heart failure", "If her heart failure worsens we will add a diuretic.", MET),
    ("- History of stroke", "The risk of falling is real given her stroke in 2018.", MET),
    ("- History of melanoma", "Family history: sister with glioma, found after the patient's own melanoma.", MET),
    ("- Lupus", "Her sister is busy with her own lupus.", UNKNOWN),
    ("- Pneumonia", "No worries about her pneumonia.", UNKNOWN),
    ("- History of stroke", "No change to her stroke risk.", NOT_MET),
    ("- History of stroke", "Her mother never walked after her stroke.", NOT_MET),
    ("- Pneumonia", "If she aspirates it will give her pneumonia.", NOT_MET),
    ("- Sarcoidosis", "Her sarcoidosis was ruled out.", NOT_MET),
    ("- Current use of warfarin", "Never skips her warfarin.", MET),
    ("- Current use of methotrexate", "Denies side effects from methotrexate.", MET),
    ("- Current use of prednisone", "Unable to wean off prednisone.", MET),
    ("- Current use of digoxin", "Considered stopping digoxin but will continue it.", MET),
    ("- Current use of digoxin", "We discussed stopping digoxin and she agreed.", NOT_MET),
    ("- Current use of warfarin", "She is not taking her warfarin.", NOT_MET),
    ("- Current use of losartan", "Allergic to lisinopril, losartan 50 mg daily instead.", MET),
    ("- Current use of losartan", "Allergic to lisinopril, losartan and codeine.", NOT_MET),
]
SECOND_VALUES = [
    ("- LVEF < 40%", "LVEF 35% by echo and 52% by MRI.", UNKNOWN),
    ("- LVEF < 40%", "LVEF 35% by echo and 31% by MRI.", MET),
    ("- LVEF < 40%", "LVEF 30%, and 70% stenosis of the LAD.", MET),
    ("- Platelets < 100,000/µL", "Platelets 52 in EDTA, 188 in citrate.", UNKNOWN),
    ("- Systolic blood pressure > 160 mmHg", "BP 176/90 here but runs 125/75 at home.", UNKNOWN),
    ("- Systolic blood pressure > 160 mmHg", "BP 176/90, and the goal is 130/80.", MET),
    ("- Hemoglobin < 9 g/dL", "Hgb 7.2, so we gave 2 units over 12 hours.", MET),
    ("- Hemoglobin < 9 g/dL", "Hgb 7.2, and her baseline is 11.", MET),
]
LAYOUTS = [
    ("- Prior splenectomy", "Surgical History:\nProcedure   Laterality   Date\n• SPLENECTOMY   N/A   2004", MET),
    ("- Prior splenectomy", "Surgical History:\nSplenectomy: N/A", NOT_MET),
    ("- Heart rate > 100 bpm", "Pulse: (!) 118", MET),
    ("- QTc > 470 ms", "QT/QTcB: 440/495 ms", MET),
    ("- QTc > 470 ms", "QT/QTc 490/455 ms", NOT_MET),
    ("- Hemoglobin < 9 g/dL", "Hemoglobin.........8.1 g/dL", MET),
    ("- Hemoglobin < 9 g/dL", "Hemoglobin . . . . . 8.1 g/dL", MET),
    ("- Weight > 120 kg", "Wt Readings from Last 2 Encounters:\n01/08/24 131 kg (288 lb)\n11/02/23 118 kg", MET),
    ("- Weight > 120 kg", "Wt Readings from Last 2 Encounters:\n08/14/23 131 kg\n01/08/24 111 kg", NOT_MET),
    ("- Breastfeeding", "Infant feeding: breastfeeding exclusively", MET),
    ("- Allergy to montelukast", "A/P:\n# Allergies\n- montelukast 10 mg nightly", NOT_MET),
    ("- Allergy to penicillin", "A/P:\n# Gout\n# Allergies: penicillin", MET),
    ("- Allergy to cetirizine", "# Allergies\n- cetirizine\n# Assessment\nWell.", MET),
    ("- Current use of codeine", "Drug reactions on file:\n1) codeine 30 mg - vomiting", NOT_MET),
]
NOT_THE_PATIENTS = [
    ("- History of pertussis", "Got her shots at the pharmacy: tetanus, pertussis and influenza.", NOT_MET),
    ("- Herpes zoster", "Up to date on influenza, zoster and COVID.", NOT_MET),
    ("- Hepatitis B", "Boosters received - hepatitis B 2020; tetanus 2019.", NOT_MET),
    ("- Hepatitis B", "Vaccines were reviewed because she has hepatitis B.", MET),
    ("- Lymphoma", "Scared of lymphoma after reading a blog.", UNKNOWN),
    ("- Glioma", "Glioma killed her brother.", NOT_MET),
    ("- Gout", "Gout runs on her mother's side.", NOT_MET),
    ("- Pregnancy", "Her migraines eased when she was six months pregnant.", NOT_MET),
    ("- Dementia", "She is the only caregiver for her mother, advanced dementia.", NOT_MET),
    ("- Dementia", "Has dementia, and her daughter is her caregiver.", MET),
    ("- Systemic corticosteroids", "Meds: dexamethasone 0.1% OU twice daily.", NOT_MET),
    ("- History of stroke", "MRI brain, reason for study: stroke. Impression: normal.", UNKNOWN),
    ("- Pregnant", "Her first pregnancy was complicated by diabetes.", UNKNOWN),
    ("- Pregnant", "This is her second pregnancy.", MET),
    ("- Gastrointestinal bleeding", "Black stools since she began bismuth.", NOT_MET),
    ("- Pacemaker", "Dual-lead pacer in the left chest.", MET),
    ("- Prior radiotherapy", "Seen after a radiation oncology consultation.", NOT_MET),
    ("- Current smoker", "Smoker for decades, last cigarette four years ago.", NOT_MET),
    ("- Current smoker", "Smoker, last cigarette two hours ago.", MET),
]
HEDGES = [
    ("- Endocarditis", "I am not confident that there is no endocarditis.", UNKNOWN),
    ("- Pulmonary embolism", "Probably no pulmonary embolism.", UNKNOWN),
    ("- Osteomyelitis", "No definite osteomyelitis, but the study is limited.", UNKNOWN),
    ("- Pneumonia", "Probably atelectasis, no pneumonia.", NOT_MET),
]


@table("criterion, text, verdict", [*GRANTED, *SECOND_VALUES, *LAYOUTS, *NOT_THE_PATIENTS, *HEDGES])
def test_a_note(criterion, text, verdict, vocabulary):
    assert judgment_of(criterion, chart(note(text)), vocabulary).verdict == verdict


@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        ("The diagnosis of epilepsy was wrong.", UNKNOWN),
        ("She was misdiagnosed with epilepsy.", UNKNOWN),
        ("Epilepsy was charted in error.", UNKNOWN),
        ("What was called epilepsy turned out to be fainting.", UNKNOWN),
        ("Initially thought to be epilepsy, now confirmed by EEG.", MET),
        ("Epilepsy, long misdiagnosed as panic.", MET),
    ],
)
def test_a_later_note_may_take_a_diagnosis_back(later, verdict, vocabulary):
    patient = chart(dx("Epilepsy", 700), note(later))
    assert judgment_of("- History of epilepsy", patient, vocabulary).verdict == verdict


RECORDS = [
    ("- HIV infection", chart(rx("dolutegravir 50 mg")), UNKNOWN),
    ("- HIV infection", chart(lab("HIV viral load", 9000, "/mL")), UNKNOWN),
    ("- HIV infection", chart(rx("Truvada")), NOT_MET),
    ("- End-stage renal disease", chart(done("Hemodialysis")), UNKNOWN),
    ("- Parkinson's disease", chart(rx("carbidopa-levodopa 25-100")), UNKNOWN),
    ("- Parkinson's disease", chart(rx("carbidopa-levodopa 25-100", 900, "ended")), NOT_MET),
    ("- HIV infection", chart(dx("Needlestick, HIV source")), NOT_MET),
    ("- Hepatitis C", chart(dx("Hepatitis C from a needlestick")), MET),
    ("- Neurological deficits", chart(dx("Motor impairment")), UNKNOWN),
    ("- Tumor bleeding", chart(dx("Lung cancer"), dx("Nosebleed")), UNKNOWN),
    (
        "- Prior allogeneic bone marrow/peripheral blood stem cell transplant",
        chart(done("Autologous stem cell transplant")),
        UNKNOWN,
    ),
    ("- Brain metastases", chart(dx("Metastatic cancer", 500), note("No brain metastases.", 400)), NOT_MET),
    ("- Brain metastases", chart(dx("Metastatic cancer", 300), note("No brain metastases.", 400)), UNKNOWN),
    ("- Pregnancy", chart(dx("Postpartum state following pregnancy")), NOT_MET),
    ("- Pregnancy", chart(dx("Pregnancy", 120), dx("Postpartum state")), UNKNOWN),
    ("- Diabetes", chart(dx("Maternal diabetes mellitus history")), UNKNOWN),
]


@table("criterion, patient, verdict", RECORDS)
def test_coded_records(criterion, patient, verdict, vocabulary):
    assert judgment_of(criterion, patient, vocabulary).verdict == verdict


def test_the_table_of_treatments_names_only_known_concepts(vocabulary):
    ids = [id for row in read_rows("treated") for id in (f"diagnosis:{row['diagnosis']}", *values(row["treatments"]))]
    assert ids and not [id for id in ids if not vocabulary.get(id)]


@pytest.mark.parametrize(
    ("reason", "day", "is_resolved", "verdict"),
    [
        ({"text": "Gout"}, "2023-12-01", False, UNKNOWN),
        ({"text": "Gout"}, "2024-03-01", False, NOT_MET),
        ({"text": "Gout"}, "2023-12-01", True, NOT_MET),
        ({"coding": [{"system": "urn:local", "code": "77"}]}, "2023-12-01", False, NOT_MET),
    ],
)
def test_the_reason_for_a_visit_is_a_doubt(reason, day, is_resolved, verdict, vocabulary):
    subject = {"subject": {"reference": "Patient/p"}}
    visit = {"resourceType": "Encounter", "id": "e", "period": {"start": day}, "reasonCode": [reason], **subject}
    over = {"resourceType": "Condition", "id": "c", "code": reason, "abatementDateTime": "2023-12-20", **subject}
    patient = build_chart("p", [{"resourceType": "Patient", "id": "p"}, visit, *[over] * is_resolved])
    assert judgment_of("- Active gout", patient, vocabulary).verdict == verdict
