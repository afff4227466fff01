"""Charts that are stale or contradict themselves, and the right verdicts (model-labelled)."""

from dataclasses import replace

import pytest

from model.chart import Setting
from model.dates import When
from model.judges.rules.signs import _SIGNS, sign_of
from model.plan.tree import Has
from model.terminology.measurements import measurement
from tests.model.invented import ago, allergy, chart, done, dx, icd, lab, note, result, rx
from tests.model.judges.rules.cases import MET, NOT_MET, UNKNOWN, judgment_of, table

YOUNG = {"born": "1992-03-03"}

EXPIRY = [
    ("+ Hemoglobin ≥ 10 g/dL", chart(lab("Hemoglobin", 8, "g/dL", 800)), UNKNOWN),
    ("+ Hemoglobin ≥ 10 g/dL", chart(lab("Hemoglobin", 13, "g/dL", 800)), UNKNOWN),
    ("+ Hemoglobin ≥ 10 g/dL", chart(note("Hemoglobin was 7.2 g/dL in 2016.")), UNKNOWN),
    ("+ Hemoglobin ≥ 10 g/dL", chart(note("Hgb 7.2 in 2016, now 12.4.")), MET),
    ("+ Hemoglobin ≥ 10 g/dL", chart(lab("Hemoglobin", 8, "g/dL", 60), note("Hgb 11.5 today.")), MET),
    ("+ Hemoglobin ≥ 10 g/dL", chart(replace(lab("Hemoglobin", 8, "g/dL"), when=When.year(2023))), UNKNOWN),
    ("+ ECOG 0-1", chart(note("ECOG 3.", days=1000)), UNKNOWN),
    ("- Systolic blood pressure > 160 mmHg", chart(note("BP 190/110.", days=700)), UNKNOWN),
    ("+ HER2 positive", chart(note("HER2 positive.", days=2000)), MET),
    ("+ ALT below 50 U/L within 14 days of enrollment", chart(lab("ALT", 20, "U/L", 30)), UNKNOWN),
    ("+ HbA1c > 7% in the past 2 years", chart(lab("HbA1c", 8, "%", 600)), MET),
    ("- Pregnant", chart(dx("Normal pregnancy", 400), **YOUNG), NOT_MET),
    ("- Pregnant", chart(dx("Normal pregnancy", 100), **YOUNG), MET),
    ("- Pregnant", chart(note("She is 20 weeks pregnant.", days=700), **YOUNG), NOT_MET),
    ("- Pregnant", chart(result("Pregnancy test", "Positive"), **YOUNG), MET),
    ("- Pregnant", chart(dx("Pregnancy"), sex="male"), UNKNOWN),
    ("- Pregnancy", chart(note("Born after an uneventful pregnancy."), born="2024-01-02"), NOT_MET),
    ("- Pregnancy in the last 3 months", chart(dx("Pregnancy", 200), **YOUNG), UNKNOWN),
    ("- Urinary tract infection", chart(dx("Urinary tract infection", 2000)), NOT_MET),
    ("- Acute bronchitis", chart(dx("Acute bronchitis", 3000)), NOT_MET),
    ("+ Rheumatoid arthritis", chart(dx("Rheumatoid arthritis", 11000)), MET),
    ("+ Heart failure", chart(icd("I50.23", 1500, "unstated")), MET),
    ("+ Coronary artery disease", chart(icd("I21.4", 1500, "unstated")), MET),
    ("+ COPD", chart(icd("J44.1", 900, "unstated")), MET),
    ("+ Currently taking lisinopril", chart(rx("lisinopril 10 mg tablet", 2500)), UNKNOWN),
    ("+ Currently taking lisinopril", chart(rx("lisinopril", 2500), rx("lisinopril", 40)), MET),
    ("- Current use of warfarin", chart(note("Takes warfarin.", days=1500)), NOT_MET),
    ("- Current use of warfarin", chart(rx("warfarin", 700, ended=ago(-30))), MET),
    ("- Current use of warfarin", chart(rx("warfarin", 60, ended=ago(30))), NOT_MET),
    ("- Current smoker", chart(result("Tobacco smoking status", "Current every day smoker", 4000)), UNKNOWN),
]

HISTORY = [
    ("+ History of pneumonia", chart(dx("Pneumonia", 5000, "ended")), MET),
    ("- History of depression", chart(note("Depression, resolved in 2012.")), MET),
    ("- Any previous exposure to heparin", chart(rx("heparin", 6000, "ended", single_dose=True)), MET),
    ("- Ever treated with insulin", chart(rx("insulin lispro", 3000, "unstated", setting=Setting.INPATIENT)), MET),
    ("- Prior use of warfarin", chart(rx("warfarin", 900, "ended"), note("She is not taking warfarin.")), MET),
    ("- Prior use of warfarin", chart(rx("warfarin", 900, "ended"), note("She has never taken warfarin.")), UNKNOWN),
    ("- History of pulmonary embolism", chart(icd("I26.99", 900), note("CT is negative for pulmonary embolism.")), MET),
    ("- History of myocardial infarction", chart(icd("I21.9", 900), note("Denies myocardial infarction.")), UNKNOWN),
    ("- History of cancer", chart(icd("C18.7", 900, "ended"), note("No evidence of cancer.")), MET),
    ("+ History of smoking", chart(note("He does not smoke.")), UNKNOWN),
    ("+ History of smoking", chart(note("He has never smoked.")), NOT_MET),
    ("+ History of smoking", chart(note("Ex-smoker.")), MET),
    ("+ Current smoker", chart(note("He does not smoke.")), NOT_MET),
    ("+ Non-smoker", chart(note("He smokes a pack a day.")), NOT_MET),
    ("+ Non-smoker", chart(note("He smokes a pack a day.", days=60), note("He quit smoking.")), UNKNOWN),
    ("- Recent stroke", chart(dx("Stroke", 10)), MET),
    ("- Recent stroke", chart(dx("Stroke", 3000)), NOT_MET),
    ("- Recent myocardial infarction (within 3 months)", chart(icd("I21.4", 60)), MET),
    ("- Stroke in the past 6 months", chart(note("She had a stroke 3 years earlier.")), NOT_MET),
    ("- Stroke in the past 6 months", chart(note("She had a stroke 2 months earlier.")), UNKNOWN),
    ("- Surgery in the past 2 weeks", chart(note("Postoperative day 3 after colectomy.")), MET),
    ("- Stroke in the past 6 months", chart(dx("Stroke", when=When.month(2023, 11))), MET),
    ("- Stroke in the past 6 months", chart(dx("Stroke", when=When.month(2023, 7))), UNKNOWN),
    ("- Stroke in the past 6 months", chart(dx("Stroke", when=When.year(2022))), NOT_MET),
    ("- Allergy to penicillin", chart(allergy("Penicillin G", "ended")), NOT_MET),
    ("- Stroke in the past 2 years", chart(note("Stroke at age 41.")), NOT_MET),
    ("- Stroke in the past 2 years", chart(note("Stroke at the age of 58.")), MET),
    ("- Stroke in the past 2 years", chart(note("Stroke at age 71.")), UNKNOWN),
    ("- Stroke in the past 2 years", chart(note("Stroke at age 41."), born=None), UNKNOWN),
    ("- Surgery in the past year", chart(note("She had an appendectomy as a teenager.")), NOT_MET),
    ("- Stroke in the past year", chart(note("She had a stroke years ago.")), NOT_MET),
    ("+ Asthma for at least 10 years", chart(note("Asthma since childhood.")), MET),
    ("- Seizure in the past month", chart(note("She has had seizures since age 12.")), UNKNOWN),
    ("- Stroke in the past year", chart(note("Stroke in '08.")), NOT_MET),
    ("- Stroke in the past year", chart(note("Stroke over a decade ago.")), NOT_MET),
    ("- Stroke in the past year", chart(note("Stroke two and a half years ago.")), NOT_MET),
    ("- Stroke in the past year", chart(note("Stroke in the 1990s.")), NOT_MET),
    ("- Stroke in the past year", chart(note("She had a stroke in her 30s.")), NOT_MET),
    ("- Stroke in the past 6 months", chart(note("Remote history of stroke.")), NOT_MET),
    ("- Pregnancy", chart(note("She is 14 weeks pregnant."), **YOUNG), MET),
    ("- Pregnancy", chart(note("History of two pregnancies."), **YOUNG), NOT_MET),
    ("- Allergy to penicillin", chart(icd("Z88.0")), MET),
    ("- Myocardial infarction within 90 days", chart(icd("I25.10", 400), icd("I25.10")), NOT_MET),
    ("- Myocardial infarction within 90 days", chart(icd("I25.10")), UNKNOWN),
    ("- Current antibiotic therapy", chart(rx("amoxicillin", 300)), UNKNOWN),
    ("- Acute kidney injury", chart(icd("N17.9", 1500)), NOT_MET),
]

ROUTES = [
    ("- Systemic steroids", chart(rx("triamcinolone 0.1% ointment")), NOT_MET),
    ("- Systemic steroids", chart(rx("prednisolone acetate 1% ophthalmic suspension")), NOT_MET),
    ("- Systemic steroids", chart(rx("hydrocortisone", route="Topical")), NOT_MET),
    ("- Systemic steroids", chart(note("Uses fluticasone nasal spray.")), NOT_MET),
    ("- Systemic steroids", chart(note("She takes prednisone 20 mg daily.")), MET),
    ("- Systemic steroids", chart(note("She is on steroids.")), UNKNOWN),
    ("- Oral or intravenous steroids", chart(rx("fluticasone nasal spray")), NOT_MET),
    ("- Systemic antibiotics", chart(rx("mupirocin 2% ointment")), NOT_MET),
    ("- Use of NSAIDs", chart(rx("diclofenac 1% topical gel")), UNKNOWN),
    ("- Taking a beta blocker", chart(rx("timolol 0.5% eye drops")), UNKNOWN),
    ("- Ongoing corticosteroid therapy", chart(rx("dexamethasone injection", 3, "ended", single_dose=True)), NOT_MET),
    ("- On anticoagulants", chart(rx("heparin", 200, setting=Setting.INPATIENT)), NOT_MET),
    ("- On anticoagulants", chart(rx("heparin", 2, setting=Setting.INPATIENT)), UNKNOWN),
    ("+ Treated with insulin", chart(rx("insulin lispro", 90, "ended", setting=Setting.EMERGENCY)), UNKNOWN),
]

TOLD_IN_NOTES = [
    ("- Concurrent chemotherapy", chart(note("She received six cycles of carboplatin.")), UNKNOWN),
    ("- Concurrent chemotherapy", chart(note("She is receiving carboplatin.")), MET),
    ("- Concurrent chemotherapy", chart(note("She received carboplatin two years ago.")), NOT_MET),
    ("- Prior chemotherapy", chart(note("She received six cycles of carboplatin.")), MET),
    ("- Chemotherapy within 4 weeks", chart(note("Therapy included surgery and adjuvant carboplatin.")), UNKNOWN),
    ("- Chemotherapy within 4 weeks", chart(note("She received carboplatin three months ago.")), NOT_MET),
    ("- Chemotherapy within 4 weeks", chart(note("She received carboplatin 10 days ago.")), MET),
    ("- Prior chemotherapy", chart(note("She will have a mastectomy prior to chemotherapy.")), UNKNOWN),
    ("- Prior chemotherapy", chart(note("We discussed chemotherapy.")), NOT_MET),
    ("- Current use of antibiotics", chart(note("The isolate is susceptible to ceftriaxone and gentamicin.")), NOT_MET),
    ("- Current use of opioids", chart(note("Morphine was given in the ambulance.")), UNKNOWN),
    ("- Current anticoagulation", chart(note("History of atrial fibrillation, on apixaban.")), MET),
    ("- Current anticoagulation", chart(note("Apixaban was started two months ago.")), MET),
    ("- Current anticoagulation", chart(note("Warfarin was started in 2009.")), UNKNOWN),
    ("- Current use of tamoxifen", chart(note("Medications:\n- tamoxifen\n- aspirin")), MET),
    ("- Current use of tamoxifen", chart(note("Tamoxifen 20 mg daily.")), MET),
    ("- Prior influenza vaccination", chart(note("She came to get a flu shot.")), NOT_MET),
    ("- Previous thyroidectomy", chart(note("We were unable to perform thyroidectomy.")), NOT_MET),
    ("+ Pancreatitis", chart(note("Imaging is negative for biliary pancreatitis.")), UNKNOWN),
    ("+ Pancreatitis", chart(note("No evidence of pancreatitis.")), NOT_MET),
    ("+ Chest pain", chart(note("Chest pain on exertion. No chest pain at rest.")), MET),
    ("+ Hepatitis C", chart(note("The wound shows no signs of infection.")), UNKNOWN),
    ("+ Breast cancer", chart(note("No history of cancer.")), NOT_MET),
    ("+ Treatment with paclitaxel", chart(note("Prior chemotherapy: no")), UNKNOWN),
    ("- Hypertension", chart(note("Her 81-year-old mother has hypertension.")), NOT_MET),
    ("- Hypertension", chart(note("A 41-year-old mother with hypertension.")), MET),
    ("- Diabetes", chart(note("Family history:\nFather: diabetes\nSister: gout")), NOT_MET),
    ("- Diabetes", chart(note("He has no history for conditions such as diabetes.")), NOT_MET),
    ("- Stroke", chart(note("She was moved to the stroke ward.")), UNKNOWN),
    ("- Lymphoma", chart(note("The nodes are suspicious for lymphoma.")), UNKNOWN),
    ("- Lymphoma", chart(note("Possible lymphoma.", days=30), note("Biopsy is negative for lymphoma.")), NOT_MET),
    ("- Tuberculosis", chart(note("Will screen for tuberculosis.")), NOT_MET),
    ("- HIV positive", chart(note("An HIV test was sent.")), NOT_MET),
    ("- Severe hypertension", chart(note("Severe headache from hypertension.")), UNKNOWN),
    ("- Neurological disorder", chart(note("She reports a headache.")), NOT_MET),
    ("- Concurrent radiotherapy", chart(note("She received radiotherapy.")), UNKNOWN),
    ("- Concurrent radiotherapy", chart(note("She is receiving radiotherapy.")), MET),
    ("- Prior surgery", chart(note("She is scheduled for colectomy. The surgery worries her.")), UNKNOWN),
    ("+ No concurrent surgery", chart(done("Mastectomy", 3000)), MET),
    ("- Major surgery", chart(done("Hysterectomy", 3000)), UNKNOWN),
    ("- Hysterectomy", chart(done("Hysterectomy", 3000)), MET),
    ("- Current use of insulin", chart(note("Fasting insulin 12 uIU/mL.")), NOT_MET),
    ("- Current use of insulin", chart(note("Takes insulin 100 units/mL at night.")), MET),
    ("- Taking vitamin D", chart(note("Vit D: 14ng/ml.")), NOT_MET),
    ("+ Prior surgery", chart(note("No history of wrist surgery.")), UNKNOWN),
    ("+ Prior surgery", chart(note("No history of surgery.")), NOT_MET),
    ("- Gout", chart(note("His father is 80. His sister is 50. She has gout."), sex="male"), NOT_MET),
    ("- Gout", chart(note("Her sister is 50. She has gout.")), MET),
    ("- Gout", chart(note("His wife came along. She says he has gout."), sex="male"), MET),
    ("- Current fever", chart(note("A woman with a history of gout comes in with fever.")), MET),
    ("- Cirrhosis", chart(note("Ascites, probably due to cirrhosis.")), UNKNOWN),
    ("- Bone metastases", chart(note("No new bone metastases.")), UNKNOWN),
    ("- Melanoma", chart(note("Melanoma in two maternal uncles.")), NOT_MET),
    ("- Melanoma", chart(note("She is at high risk of melanoma.")), NOT_MET),
    ("- Gout", chart(note("Gout: 0\nAsthma: 1")), NOT_MET),
    ("- Allergy to codeine", chart(note("Codeine gives her a rash.")), MET),
    ("+ No metastatic disease", chart(note("Breast cancer with lymph node metastases.")), UNKNOWN),
]

CONTRADICTION = [
    ("+ Type 2 diabetes", chart(icd("E11.9"), icd("E11.65", 99), icd("E10.9", 300)), UNKNOWN),
    ("- Type 1 diabetes", chart(icd("E10.9"), note("She has type 2 diabetes.")), UNKNOWN),
    ("- History of type 1 diabetes", chart(icd("E10.9"), icd("E11.9", 300)), UNKNOWN),
    ("- Type 1 diabetes", chart(icd("E10.9"), icd("E10.65", 300)), MET),
    ("- Crohn's disease", chart(icd("K50.90"), icd("K51.90", 30)), UNKNOWN),
    ("- Epilepsy", chart(dx("Epilepsy", 300), dx("Epilepsy", status="refuted")), UNKNOWN),
    ("- Active asthma", chart(dx("Asthma", 3000), note("Asthma has resolved.")), UNKNOWN),
    ("- Current smoker", chart(dx("Smoker", 200), note("Former smoker.")), UNKNOWN),
    ("- Current anticoagulation", chart(note("Home medications: warfarin.\n\nWarfarin was stopped.")), UNKNOWN),
    ("- Current anticoagulation", chart(rx("warfarin", 90), note("Warfarin was stopped. She takes apixaban.")), MET),
    ("- Pregnancy", chart(dx("Pregnancy", 100), result("Pregnancy test", "Negative"), **YOUNG), UNKNOWN),
    ("+ Postmenopausal", chart(dx("Premenopausal", 400), dx("Postmenopausal")), MET),
    (
        "- Allergy to penicillin",
        chart(replace(allergy("Penicillin G"), when=ago(90)), note("Not allergic to penicillin.")),
        UNKNOWN,
    ),
]

NUMBERS = [
    ("+ Creatinine ≤ 133 µmol/L", chart(lab("Creatinine", 2.1, "mg/dL")), NOT_MET),
    ("+ Total bilirubin < 2 mg/dL", chart(lab("Total bilirubin", 15, "umol/L")), MET),
    ("- Triglycerides > 5.6 mmol/L", chart(lab("Triglycerides", 620, "mg/dL")), MET),
    ("+ HbA1c 53 to 86 mmol/mol", chart(lab("HbA1c", 8, "%")), MET),
    ("- Temperature above 38 °C", chart(lab("Body temperature", 101.5, "[degF]")), MET),
    ("- Neutrophils < 1500/mm3", chart(note("ANC 0.9.")), MET),
    ("- Potassium > 5.5 mmol/L", chart(lab("Potassium", 6, "furlongs")), UNKNOWN),
    ("- AST > 3 x ULN", chart(lab("AST", 900, "U/L")), MET),
    ("- AST > 3 x ULN", chart(lab("AST", 120, "U/L", upper_limit=40)), NOT_MET),
    ("- AST > 3 x ULN", chart(note("AST 130 (ref 10-40).")), MET),
    ("+ Ferritin ≥ 1000 mg/mL", chart(lab("Ferritin", 1200, "ng/mL")), UNKNOWN),
    ("+ BMI ≥ 30", chart(note("Height 5'4\", weight 210 lb.")), MET),
    ("+ BMI ≥ 30", chart(lab("Body weight", 110, "kg", 2000), lab("Body height", 165, "cm")), UNKNOWN),
    ("+ eGFR ≥ 45", chart(lab("eGFR", 70, "mL/min", 80), lab("Creatinine", 4, "mg/dL")), NOT_MET),
    ("+ eGFR ≥ 45", chart(lab("eGFR", 70, "mL/min"), lab("Creatinine", 4, "mg/dL", 80)), MET),
    ("+ eGFR ≥ 45", chart(lab("Creatinine", 70, "umol/L")), MET),
    ("+ eGFR ≥ 45", chart(lab("Creatinine", 4, "mg/dL"), born="2015-01-01"), UNKNOWN),
    ("+ eGFR ≥ 45", chart(lab("Creatinine", 4, "mg/dL"), sex=None), UNKNOWN),
    ("- CrCl < 30 mL/min", chart(lab("Creatinine", 3, "mg/dL"), lab("Body weight", 60, "kg")), MET),
    ("- CrCl < 30 mL/min", chart(lab("Creatinine", 3, "mg/dL")), UNKNOWN),
    ("- ALT > 100 U/L", chart(note("AST and ALT were 150 and 60 U/L, respectively.")), NOT_MET),
    ("+ ECOG 0-1", chart(note("Her ECOG performance status is two.")), NOT_MET),
    ("+ ECOG 0-1", chart(note("Karnofsky 50%.")), NOT_MET),
    ("+ ECOG 0-1", chart(note("Karnofsky 70%.")), UNKNOWN),
    ("+ ECOG 0-1", chart(note("Karnofsky 90%.")), MET),
    ("+ ECOG 0-1", chart(note("ECOG 1. Karnofsky 60%.")), MET),
    ("+ Karnofsky ≥ 70", chart(note("ECOG 3.")), NOT_MET),
    ("+ At least 20 pack-years", chart(note("She smoked half a pack a day for 30 years.")), NOT_MET),
    ("+ At least 20 pack-years", chart(note("Tobacco: 2 ppd x 15 yrs.")), MET),
    ("+ At least 20 pack-years", chart(note("She has never smoked.")), NOT_MET),
    ("+ At least 20 pack-years", chart(note("She does not smoke.")), UNKNOWN),
    ("+ ECOG 0-1", chart(note("ECOG: 0")), MET),
    ("- ALT > 100 U/L", chart(note("AST/ALT 150/60")), NOT_MET),
    ("+ LVEF ≥ 50%", chart(note("EF recovered to 60%.")), MET),
    ("+ Pain score ≥ 4", chart(note("Pain is 2/10.")), NOT_MET),
    ("+ Gestational age ≥ 28 weeks", chart(note("She is 14 weeks pregnant."), **YOUNG), NOT_MET),
    ("- Thrombocytopenia", chart(lab("Platelets", 250, "K/uL")), NOT_MET),
    ("- Thrombocytopenia", chart(lab("Platelets", 40, "K/uL")), UNKNOWN),
    ("- Thrombocytopenia", chart(lab("Platelets", 40, "K/uL", 900)), NOT_MET),
    ("- Renal impairment", chart(lab("Creatinine", 4, "mg/dL")), UNKNOWN),
    ("+ MoCA ≥ 26", chart(note("She scored 21/30 on the MoCA.")), NOT_MET),
    ("+ Swollen joint count ≥ 6", chart(note("Exam: 8 swollen joints.")), MET),
    ("+ Gestational age ≥ 28 weeks", chart(note("Seen at 31+4 weeks of gestation."), **YOUNG), MET),
    ("+ Gestational age ≥ 28 weeks", chart(note("She is at 22w5d."), **YOUNG), NOT_MET),
    ("+ Hemoglobin ≥ 10 g/dL", chart(note("Test | 2023-12-01 | 2024-01-09\nHemoglobin | 8.1 | 11.2")), MET),
]

FLAGGED = [
    ("+ LVEF ≥ 50%", chart(note("LVEF 30%.", flag="preliminary")), UNKNOWN),
    ("+ LVEF ≥ 50%", chart(note("LVEF 60%.", flag="preliminary")), MET),
    ("+ Asthma", chart(note("No history of asthma.", flag="superseded")), UNKNOWN),
    ("+ No prior chemotherapy", chart(note("She completed carboplatin.", flag="superseded")), UNKNOWN),
    ("+ BMI < 30", chart(note("Weight 120 kg.", flag="superseded"), lab("Body height", 160, "cm")), UNKNOWN),
    ("- Both gout and asthma", chart(note("Gout.", flag="preliminary"), dx("Asthma")), UNKNOWN),
]

HALF_UNDERSTOOD = [
    ("- Epilepsy or a fondness for skydiving", chart(dx("Epilepsy")), MET),
    ("- Any of:\n- Epilepsy\n- A fondness for skydiving\n- A weakness for tall ladders", chart(dx("Epilepsy")), MET),
    (
        "- Epilepsy, or a fondness for skydiving of a kind that the steering board has listed in its handbook",
        chart(dx("Epilepsy")),
        MET,
    ),
    (
        "- Epilepsy, or a fondness for skydiving of a kind that the second cohort has listed in its handbook",
        chart(dx("Epilepsy")),
        UNKNOWN,
    ),
]


@table(
    ("criterion", "patient", "verdict"),
    [*EXPIRY, *HISTORY, *ROUTES, *TOLD_IN_NOTES, *CONTRADICTION, *NUMBERS, *FLAGGED, *HALF_UNDERSTOOD],
)
def test_verdict(criterion, patient, verdict, vocabulary):
    judgment = judgment_of(criterion, patient, vocabulary)
    assert judgment.verdict == verdict, judgment.explanation


@table(
    ("criterion", "own", "patient", "verdict"),
    [
        ("- Other malignancy", "breast cancer", chart(icd("C50.911"), icd("C79.51"), icd("C78.00")), NOT_MET),
        ("- Other malignancy", "breast cancer", chart(icd("C50.911"), icd("C18.7")), MET),
        ("- Another active cancer", "non-small cell lung cancer", chart(icd("C34.90"), icd("C77.1")), NOT_MET),
        (
            "- Second primary malignancy",
            "colorectal cancer",
            chart(note("Colon adenocarcinoma with liver metastases.")),
            NOT_MET,
        ),
        ("- History of malignancy within 5 years", "melanoma", chart(icd("C43.9")), NOT_MET),
        ("+ No other prior malignancy", "brain tumor", chart(dx("Glioblastoma")), MET),
        ("+ No other prior malignancy", "brain tumor", chart(dx("Glioblastoma"), icd("C50.911")), NOT_MET),
        ("- Other malignancy", "head and neck cancer", chart(dx("Esophageal cancer")), UNKNOWN),
        ("- Other malignancy", "solid tumor", chart(icd("C50.911"), icd("C79.51")), NOT_MET),
        ("- Other malignancy", "solid tumor", chart(icd("C50.911"), icd("C18.7")), UNKNOWN),
        ("- Other malignancy", "breast cancer", chart(icd("C50.911"), dx("Metastatic colorectal cancer")), MET),
        ("- Active malignancy", "hypertension", chart(icd("I10"), icd("C50.911")), MET),
        ("- Brain metastases", "lung cancer", chart(icd("C34.90"), icd("C79.31")), MET),
        ("- Other neurological disease", "Parkinson disease", chart(icd("G20")), NOT_MET),
        ("- Other neurological disease", "Parkinson disease", chart(icd("G20"), icd("G35")), MET),
        ("- Any autoimmune disease", "rheumatoid arthritis", chart(icd("M06.9")), NOT_MET),
        ("- Previous invasive breast cancer", "breast cancer", chart(note("Invasive breast cancer.")), UNKNOWN),
        ("+ Relapsed disease", "multiple myeloma", chart(note("Relapsed multiple myeloma.")), MET),
        ("+ Relapsed disease", "multiple myeloma", chart(note("Relapsed lymphoma.")), UNKNOWN),
        ("- Severe asthma", "asthma", chart(icd("J45.50")), MET),
        ("+ Non-small cell lung cancer", "non-small cell lung cancer", chart(note("She has lung cancer.")), UNKNOWN),
    ],
)
def test_the_studys_own_disease(criterion, own, patient, verdict, vocabulary):
    judgment = judgment_of(criterion, patient, vocabulary, own=[own])
    assert judgment.verdict == verdict, judgment.explanation


def test_a_contradiction_cites_both_sides(vocabulary):
    patient = chart(*(icd("E11.9", days) for days in range(1, 32)), icd("E10.9", 400), icd("E10.9", 500))
    judgment = judgment_of("+ Type 2 diabetes", patient, vocabulary)
    assert {"Record/0", "Record/31"} <= {evidence.resource for evidence in judgment.evidence}


@pytest.mark.parametrize("name", _SIGNS)
def test_each_sign_is_of_a_known_disease_in_its_tests_unit(name, vocabulary):
    sign = sign_of(Has(vocabulary[f"diagnosis:{name}"]), vocabulary)
    assert sign.limits[0][0].unit == measurement(sign.concept).unit


def test_an_implant_is_still_there(vocabulary):
    assert judgment_of("- Has a pacemaker", chart(done("Insertion of pacemaker", 5000)), vocabulary).rules_out
