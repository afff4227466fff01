"""A record means what it says. Each table has misreadings, and beside them true findings that must survive."""

from dataclasses import replace

from model.chart import Coding, Gap, Part, Setting
from model.terminology.datafiles import read_rows, values
from tests.model.invented import ago, allergy, chart, done, dx, icd, lab, note, result, rx
from tests.model.judges.rules.cases import MET, NOT_MET, UNKNOWN, judgment_of, table


def coded(fact, system, code):
    return replace(fact, codings=(Coding(system, code),))


def loinc(fact, code):
    return coded(fact, "http://loinc.org", code)


def named(code, text, days=5):
    return replace(icd(code, days), text=text)


def sample(fact, specimen):
    return replace(fact, specimen=specimen)


SPECIMENS = [
    ("- Potassium > 6 mmol/L", chart(loinc(lab("Potassium", 44, "mmol/L"), "2828-2")), UNKNOWN),
    ("- Amylase > 400 U/L", chart(loinc(lab("Amylase", 9000, "U/L"), "1795-4")), UNKNOWN),
    ("- Amylase > 400 U/L", chart(loinc(lab("Amylase", 9000, "U/L"), "99991-2")), UNKNOWN),
    ("- Amylase > 400 U/L", chart(loinc(lab("Amylase, serum", 900, "U/L"), "99991-2")), MET),
    ("- Amylase > 400 U/L", chart(coded(lab("Amylase", 900, "U/L"), "urn:lab", "AMY")), MET),
    ("- Triglycerides > 500 mg/dL", chart(sample(lab("Triglycerides", 800, "mg/dL"), "Chest drain fluid")), UNKNOWN),
    ("- Triglycerides > 500 mg/dL", chart(sample(lab("Triglycerides", 800, "mg/dL"), "Venous blood")), MET),
    ("- Glucose < 60 mg/dL", chart(loinc(lab("Glucose, CSF", 41, "mg/dL"), "2345-7")), UNKNOWN),
    ("- Hemoglobin > 16 g/dL", chart(loinc(lab("Hemoglobin, cord blood", 18, "g/dL"), "718-7")), UNKNOWN),
    ("- Sodium < 130", chart(lab("Sodium", 124, "mmol/L", 9), loinc(lab("Sodium", 140, "mmol/L"), "2950-4")), MET),
    ("+ Urine sodium < 30 mmol/L", chart(sample(lab("Sodium", 12, "mmol/L"), "Urine, random")), MET),
    ("- Positive pregnancy test", chart(sample(result("Pregnancy test", "Positive"), "Urine")), MET),
    ("- Hepatitis C", chart(sample(result("HCV antibody", "Reactive"), "Donor serum")), NOT_MET),
]
NOT_THE_DISEASE = [
    ("- Melanoma", chart(dx("Melanoma (paternal uncle)")), NOT_MET),
    ("- Epilepsy", chart(dx("Son has epilepsy")), NOT_MET),
    ("- HIV infection", chart(dx("Partner with HIV")), NOT_MET),
    ("- Diabetes", chart(named("Z83.3", "Diabetes")), NOT_MET),
    ("- Heart failure", chart(named("I50.9", "Heart failure, mother")), UNKNOWN),
    ("- Hepatitis C", chart(dx("Maternal hepatitis C"), born="2023-11-01"), NOT_MET),
    ("- Hypertension", chart(named("P00.0", "Newborn affected by maternal hypertension")), NOT_MET),
    ("- Diabetes", chart(dx("Diabetes mellitus in mother complicating pregnancy")), MET),
    ("- Asthma", chart(dx("Asthma, per mother")), MET),
    ("- Hypertension", chart(dx("Hypertension with family history of stroke")), MET),
    ("- Stroke", chart(dx("Hypertension with family history of stroke")), NOT_MET),
    ("- Cirrhosis", chart(dx("Cirrhosis, screening for esophageal varices")), MET),
    ("- Measles", chart(dx("Immunity to measles")), NOT_MET),
    ("- Hepatitis B", chart(dx("Hepatitis B non-immune")), NOT_MET),
    ("- Hepatitis C", chart(named("Z11.59", "Hepatitis C lab")), NOT_MET),
    ("- Tuberculosis", chart(dx("Tuberculosis contact")), NOT_MET),
    ("- HIV infection", chart(dx("HIV pre-exposure prophylaxis")), NOT_MET),
    ("- HIV infection", chart(dx("HIV negative")), NOT_MET),
    ("- Breast cancer", chart(dx("Genetic counseling for breast cancer")), NOT_MET),
    ("- Breast cancer", chart(dx("Breast cancer, triple negative")), MET),
    ("- Prostate cancer", chart(dx("Prostate cancer, high risk"), sex="male"), MET),
    ("- Pregnancy", chart(dx("Planning pregnancy"), born="1995-01-02"), NOT_MET),
    ("- Seizures", chart(dx("Seizure-like activity")), NOT_MET),
    ("- Influenza", chart(dx("Influenza like illness")), NOT_MET),
    ("- Thrombocytopenia", chart(dx("Immune thrombocytopenia")), MET),
    ("- Graft-versus-host disease", chart(dx("Graft versus host disease")), MET),
    ("- Anemia", chart(dx("Anemia, likely from blood loss")), MET),
    ("- Lung cancer", chart(dx("Lung cancer, EGFR negative")), MET),
    ("- Hepatitis B", chart(dx("Chronic hepatitis B, counseling given")), UNKNOWN),
    ("- Stroke", chart(dx("Stroke alert")), UNKNOWN),
    ("- Melanoma", chart(dx("Skin exam for melanoma")), UNKNOWN),
    ("- Heart failure", chart(dx("Heart failure due to possible amyloid")), MET),
    ("- Current diabetes", chart(dx("Diabetes with history of foot ulcer")), MET),
    ("- Diabetes", chart(dx("Type 2 diabetes with long-term use of insulin")), MET),
    ("- Lymphoma", chart(dx("Concern for lymphoma")), UNKNOWN),
    ("- Lung cancer", chart(dx("Suspected lung cancer (situation)")), UNKNOWN),
    ("- Known or suspected lung cancer", chart(dx("Suspected lung cancer")), MET),
]
IMPOSSIBLE = [
    ("- Potassium > 6 mmol/L", chart(lab("Potassium", 41, "mmol/L")), UNKNOWN),
    ("- Potassium > 6 mmol/L", chart(lab("Potassium", 6.8, "mmol/L", 9), lab("Potassium", 0, "mmol/L")), MET),
    ("- ALT > 3 x ULN", chart(lab("ALT", 9999, "U/L", upper_limit=40)), UNKNOWN),
    ("- ALT > 3 x ULN", chart(lab("ALT", 6400, "U/L", upper_limit=40)), MET),
    ("+ Platelets ≥ 100,000/uL", chart(lab("Platelet count", 240, "/uL")), UNKNOWN),
    ("+ ANC ≥ 1500/uL", chart(lab("Absolute neutrophil count", 3.4, "/uL")), UNKNOWN),
    ("+ ANC ≥ 1500/uL", chart(lab("Absolute neutrophil count", 0, "10*3/uL")), NOT_MET),
    ("+ Weight ≥ 45 kg", chart(lab("Body weight", 7.2, "kg")), UNKNOWN),
    ("+ Weight ≥ 10 kg", chart(lab("Body weight", 7.2, "kg"), born="2023-05-01"), NOT_MET),
    ("+ BMI ≥ 18", chart(lab("Body height", 170, "in"), lab("Body weight", 70, "kg")), UNKNOWN),
    ("- BMI > 40", chart(lab("Body height", 95, "cm"), lab("Body weight", 150, "kg")), UNKNOWN),
    ("- BMI > 40", chart(lab("Body height", 160, "cm"), lab("Body weight", 190, "kg")), MET),
    ("- eGFR < 30", chart(lab("Creatinine", 88, "mg/dL")), UNKNOWN),
    ("- Glucose < 54 mg/dL", chart(lab("Glucose", 19, "mg/dL")), MET),
    ("+ ECOG 0-1", chart(lab("ECOG performance status", 90)), UNKNOWN),
    ("- Temperature > 38 C", chart(note("Temp 98.6 C.")), UNKNOWN),
    ("- BMI > 40", chart(note("Height 5.6 cm, weight 80 kg.")), UNKNOWN),
    ("+ Age 18 to 85", chart(born="1901-01-01"), UNKNOWN),
    ("+ Age 18 to 85", chart(born="1911-11-11"), UNKNOWN),
    ("+ Age 18 to 85", chart(born="9999-12-31"), UNKNOWN),
    ("+ Age 18 to 85", chart(born="1919-04-07"), NOT_MET),
    ("+ Age 18 to 85", chart(born="1930-01-01"), NOT_MET),
]
OVER_OR_PAUSED = [
    ("- Active alcohol use disorder", chart(icd("F10.21")), NOT_MET),
    ("- Alcohol dependence", chart(icd("F10.21")), UNKNOWN),
    ("- History of alcohol dependence", chart(icd("F10.21")), MET),
    ("- Opioid dependence within the past year", chart(icd("F11.21")), UNKNOWN),
    ("- Current major depression", chart(icd("F33.42")), NOT_MET),
    ("- Current major depression", chart(icd("F33.41")), UNKNOWN),
    ("- Active leukemia", chart(icd("C92.01")), NOT_MET),
    ("- Active leukemia", chart(icd("C92.00")), MET),
    ("- Active leukemia", chart(icd("C92.02")), MET),
    ("- Tobacco use", chart(icd("F17.201")), NOT_MET),
    ("- Current smoker", chart(icd("F17.210", 300), icd("F17.211")), UNKNOWN),
    ("- Current smoker", chart(icd("F17.211", 300), icd("F17.210")), MET),
    ("- Current use of apixaban", chart(rx("apixaban", 20, "held")), UNKNOWN),
    ("- Prior apixaban", chart(rx("apixaban", 20, "held")), MET),
    ("- Apixaban within 7 days", chart(rx("apixaban", 90), rx("apixaban", 30, "held")), UNKNOWN),
    ("- Apixaban within 7 days", chart(rx("apixaban", 90), rx("apixaban", 30, "ended")), UNKNOWN),
    ("- Apixaban within 7 days", chart(rx("apixaban", 90, "ended"), rx("apixaban", 30)), MET),
    ("- Prednisone within 14 days", chart(rx("prednisone", 90), note("Prednisone was stopped on 12/1/2023.")), NOT_MET),
    ("- Prednisone within 60 days", chart(rx("prednisone", 90), note("Prednisone was stopped on 12/1/2023.")), MET),
    ("- Prednisone within 14 days", chart(rx("prednisone", 90), note("Prednisone discontinued.", 3)), UNKNOWN),
    (
        "- Has received lithium in the last 14 days",
        chart(note("Takes lithium.", 99), note("Lithium stopped 12/1/23.")),
        NOT_MET,
    ),
    ("- Lithium within 14 days", chart(note("Takes lithium.", 99), note("Not taking lithium.", 40)), UNKNOWN),
    ("- Current lithium use", chart(note("Takes lithium.", 99), rx("lithium", 40, "ended")), NOT_MET),
    ("- Anticoagulant within 5 days", chart(rx("warfarin", 90), note("Warfarin stopped.", 30), rx("apixaban", 9)), MET),
    ("- Current use of warfarin", chart(rx("warfarin", 90, "ended", ended=ago(-200))), UNKNOWN),
    ("- Pregnancy", chart(dx("Pregnancy", 150), done("Vaginal delivery", 20), born="1990-02-02"), UNKNOWN),
    ("- Pregnancy", chart(dx("Pregnancy", 50), note("History of miscarriage."), born="1990-02-02"), MET),
    ("- Pacemaker", chart(done("Pacemaker insertion", 900), done("Removal of pacemaker", 100)), UNKNOWN),
    ("- On dialysis", chart(icd("Z99.2", 300), done("Kidney transplant", 100)), UNKNOWN),
    ("- Prediabetes", chart(dx("Prediabetes", 900), dx("Type 2 diabetes mellitus")), UNKNOWN),
    ("- Paroxysmal atrial fibrillation", chart(icd("I48.0", 900), icd("I48.21")), UNKNOWN),
    ("- Smoldering myeloma", chart(dx("Multiple myeloma", 900), dx("Smoldering myeloma")), MET),
    (
        "- Active cancer",
        chart(icd("Z85.46", 900), note("Problems:\n1. Prostate cancer - yearly PSA"), sex="male"),
        UNKNOWN,
    ),
    ("- Active cancer", chart(icd("Z85.46", 900), note("He has recurrent prostate cancer."), sex="male"), MET),
    ("- Active cancer", chart(icd("Z85.3", 900), note("She has lung cancer.")), MET),
    ("- Active cancer", chart(dx("Colon cancer", 2000), note("Colon cancer, no evidence of recurrence.")), UNKNOWN),
    ("- Active cancer", chart(icd("Z85.3", 900), icd("C50.911")), MET),
]
TUMORS = [
    ("- Any cancer", chart(dx("Kidney tumor")), UNKNOWN),
    ("- Any cancer", chart(named("D48.61", "Neoplasm of breast")), UNKNOWN),
    ("- Any cancer", chart(icd("D37.4")), NOT_MET),
    ("- Any cancer", chart(named("D12.6", "Tumor of colon")), NOT_MET),
    ("- Any cancer", chart(note("She has a bladder tumor.")), UNKNOWN),
    ("- Any cancer", chart(named("C67.9", "Bladder tumor")), MET),
    ("- Any cancer", chart(dx("Malignant tumor of colon")), MET),
    ("- History of colorectal cancer", chart(coded(dx(""), "http://hl7.org/fhir/sid/icd-9-cm", "V10.05")), MET),
    ("- Any cancer", chart(dx("Wilms tumor")), MET),
    ("- Any cancer", chart(dx("Myeloproliferative neoplasm")), MET),
]
IMPLIED = [
    ("- Prior lung transplant", chart(icd("T86.810")), MET),
    ("- Prior kidney transplant", chart(dx("Failed kidney transplant")), MET),
    ("- Prior kidney transplant", chart(named("N17.9", "Acute kidney injury in transplanted kidney")), MET),
    ("- Prior kidney transplant", chart(dx("Acute cellular rejection")), UNKNOWN),
    ("- Prior kidney transplant", chart(icd("T86.41")), NOT_MET),
    ("- Prior liver transplant", chart(named("Z76.82", "Awaiting liver transplant")), NOT_MET),
    ("- Prior liver transplant", chart(dx("Cirrhosis, not a candidate for liver transplant")), NOT_MET),
    ("- Prior allogeneic stem cell transplant", chart(dx("Chronic GVHD")), UNKNOWN),
    ("- Active infection", chart(icd("K94.22")), MET),
    ("- Prior kidney transplant", chart(dx("BK nephropathy of renal allograft")), UNKNOWN),
    ("- Prior heart transplant", chart(dx("Heart failure, heart transplant evaluation")), NOT_MET),
    ("- Pacemaker", chart(dx("Pacemaker")), MET),
    ("- Prior CABG", chart(icd("I25.810")), MET),
    ("- Pacemaker", chart(dx("Pacemaker malfunction")), MET),
    ("- Prior chemotherapy", chart(dx("Chemotherapy-induced peripheral neuropathy")), MET),
    ("- Current chemotherapy", chart(dx("Chemotherapy-induced peripheral neuropathy")), NOT_MET),
    ("- On dialysis", chart(icd("N18.6")), UNKNOWN),
    ("- On dialysis", chart(icd("Z99.2", 200)), MET),
    ("- On dialysis", chart(dx("ESRD on hemodialysis", 100)), MET),
    ("+ Creatinine clearance ≥ 50 mL/min", chart(icd("Z99.2")), NOT_MET),
    ("+ eGFR ≥ 30", chart(icd("N18.6"), icd("Z94.0")), UNKNOWN),
    ("+ eGFR ≥ 30", chart(done("Hemodialysis", 20)), UNKNOWN),
    ("- Psychotherapy in the last 3 months", chart(note("She attends CBT every other week.")), MET),
    ("- Psychotherapy in the last 3 months", chart(note("She had weekly CBT in 2015.")), NOT_MET),
]
NOT_THERAPY = [
    ("- Current anticoagulant use", chart(rx("Heparin Lock 10 unit/mL syringe")), NOT_MET),
    ("- Current anticoagulant use", chart(rx("heparin 100 units/mL injection")), NOT_MET),
    ("- Current anticoagulant use", chart(rx("heparin 1,000 unit/mL", route="intracatheter")), NOT_MET),
    ("- Current anticoagulant use", chart(note("Port care with heparin flush.")), NOT_MET),
    ("- Thrombolytic within 10 days", chart(rx("alteplase (CATHFLO) 2 mg")), NOT_MET),
    ("- Heparin within 10 days", chart(rx("heparin 25,000 units in D5W 250 mL (100 units/mL) infusion")), MET),
    ("- Current use of sacubitril/valsartan", chart(rx("valsartan 160 mg")), NOT_MET),
    ("- Current use of sacubitril/valsartan", chart(rx("sacubitril 24 MG / valsartan 26 MG Oral Tablet")), MET),
    ("- Current use of sacubitril-valsartan", chart(note("She takes Entresto.")), MET),
    ("- Current use of an ARB", chart(note("She takes Entresto.")), MET),
    ("- Current use of Augmentin", chart(rx("amoxicillin 500 mg")), NOT_MET),
    ("- Prior ipilimumab/nivolumab", chart(rx("nivolumab")), NOT_MET),
    ("- Prior ipilimumab/nivolumab", chart(rx("nivolumab"), rx("ipilimumab")), UNKNOWN),
]
DATES = [
    ("- Coronary stent within 6 months", chart(icd("Z95.5")), UNKNOWN),
    ("- Coronary stent within 6 months", chart(icd("Z95.5", 400)), NOT_MET),
    ("- Coronary stent within 6 months", chart(done("Coronary stent placement", 40)), MET),
    ("- Coronary stent", chart(icd("Z95.5")), MET),
    ("- Major surgery within 4 weeks", chart(icd("Z94.0")), UNKNOWN),
    ("- PCI within 3 months", chart(dx("Status post percutaneous coronary intervention")), UNKNOWN),
    ("- Chemotherapy within 3 weeks", chart(icd("Z51.11")), MET),
    ("- Smoking within the past 6 months", chart(result("Smoking status", "Ex-smoker")), UNKNOWN),
    ("- Smoking within the past 6 months", chart(note("Former smoker.")), UNKNOWN),
    ("- Smoking within the past 6 months", chart(result("Smoking status", "Smoker")), MET),
    ("- Current smoker", chart(note("In view of his smoking history, we will scan the chest.")), UNKNOWN),
    ("- Current smoker", chart(result("Smoking status", "Current non-smoker")), NOT_MET),
    ("- Current smoker", chart(result("Smoking status", "Smoker, current status unknown")), UNKNOWN),
    ("- Stroke within 6 months", chart(dx("Stroke", when=None)), UNKNOWN),
    ("- Stroke within 6 months", chart(dx("Stroke", when=None, setting=Setting.INPATIENT)), MET),
    ("- Stroke within 6 months", chart(icd("I69.351")), UNKNOWN),
    ("- Myocardial infarction within 6 months", chart(icd("I25.2", when=ago(3000))), NOT_MET),
    ("- Planned revascularization", chart(icd("Z95.1")), NOT_MET),
    ("- Planned knee replacement", chart(done("Knee replacement")), NOT_MET),
    ("- Planned knee replacement", chart(note("Knee replacement is scheduled for next month.")), MET),
]
BARE_DRUG = coded(rx(""), "http://www.nlm.nih.gov/research/umls/rxnorm", "855332")
UNRESOLVED = [
    ("- Current use of warfarin", chart(BARE_DRUG), UNKNOWN),
    ("- Current use of warfarin", chart(replace(BARE_DRUG, ended=ago(2))), NOT_MET),
    ("- Heart failure", chart(BARE_DRUG), NOT_MET),
    ("- Current use of warfarin", chart(rx("Velozintra 5 mg oral tablet")), UNKNOWN),
    ("- Current use of warfarin", chart(rx("Velozintra 5 mg", 900, "ended")), NOT_MET),
    ("- Current use of warfarin", chart(rx("Zorbavit chewable multivitamin"), rx("Accu-Chek lancets")), NOT_MET),
    ("- Systemic steroids", chart(rx("Velozintra 1% cream")), NOT_MET),
    ("- Current anticoagulants", chart(rx("zorbaxaban 5 mg")), UNKNOWN),
    ("- Current use of warfarin", chart(rx("zorbaxaban 5 mg")), NOT_MET),
    ("- Current antidepressants", chart(rx("zorbaxaban 5 mg")), NOT_MET),
    ("- Heart failure", chart(coded(dx(""), "urn:oid:1.2.3", "4471")), UNKNOWN),
    ("- Heart failure", chart(coded(dx("Unmapped"), "urn:oid:1.2.3", "4471")), UNKNOWN),
    ("- Heart failure", chart(coded(dx(""), "", "I50.32")), MET),
    ("- Heart failure", chart(icd("Z02.4"), dx("Needs a lift to the clinic")), NOT_MET),
    ("- Pacemaker", chart(coded(done(""), "http://www.ama-assn.org/go/cpt", "99213")), NOT_MET),
    ("- Allergy to cephalosporins", chart(allergy("Velozintra")), UNKNOWN),
    ("- Allergy to cephalosporins", chart(allergy("Dragon fruit"), allergy("codeine")), NOT_MET),
    ("- Allergy to penicillin", chart(allergy("Trimox")), MET),
]
CUT = [Gap(Part.OBSERVATIONS, "Observation not read: the search has more than 3 pages (page_limit)")]
CUT_SHORT = [
    ("- HbA1c > 10%", chart(lab("HbA1c", 11, "%"), gaps=CUT), UNKNOWN),
    ("+ eGFR ≥ 60", chart(lab("Creatinine", 3, "mg/dL"), gaps=CUT), UNKNOWN),
    ("- Positive pregnancy test", chart(result("Pregnancy test", "Positive"), gaps=CUT), UNKNOWN),
    ("- Current smoker", chart(result("Smoking status", "Current every day smoker"), gaps=CUT), UNKNOWN),
    ("- HbA1c > 10%", chart(lab("HbA1c", 11, "%"), gaps=[Gap(Part.NOTES, "a scan", "DocumentReference/1")]), MET),
]


@table(
    "criterion, patient, expected",
    [
        *SPECIMENS,
        *NOT_THE_DISEASE,
        *IMPOSSIBLE,
        *OVER_OR_PAUSED,
        *TUMORS,
        *IMPLIED,
        *NOT_THERAPY,
        *DATES,
        *UNRESOLVED,
        *CUT_SHORT,
    ],
)
def test_verdict(criterion, patient, expected, vocabulary):
    judgment = judgment_of(criterion, patient, vocabulary)
    assert judgment.verdict == expected, judgment.explanation


def test_an_impossible_value_is_shown_as_a_likely_error(vocabulary):
    patient = chart(lab("Body height", 1.7, "cm"), lab("Body weight", 70, "kg"))
    judgment = judgment_of("- BMI > 40", patient, vocabulary)
    assert judgment.explanation == "Height 1.7 cm on 2024-01-10 is a likely error."
    assert [evidence.resource for evidence in judgment.evidence] == ["Record/0"]


def test_the_record_that_ended_a_drug_is_cited_with_it(vocabulary):
    patient = chart(rx("prednisone", 90), note("Prednisone was stopped on 12/1/2023."))
    judgment = judgment_of("- Prednisone within 14 days", patient, vocabulary)
    assert {evidence.resource for evidence in judgment.evidence} == {"Record/0", "Record/1"}


def test_the_tables_of_implications_and_successors_name_real_concepts(vocabulary):
    rows = [*read_rows("implied"), *read_rows("successors")]
    names = {name for row in rows for cell in row.values() for name in values(cell)}
    ids = {name if ":" in name else f"diagnosis:{name}" for name in names}
    ids |= {f"observation:{row['name']}" for row in read_rows("possible")}
    assert [id for id in ids if not vocabulary.get(id)] == []


def test_each_stem_tells_a_known_class(vocabulary):
    classes = [vocabulary[f"drug:{row['class']}"] for row in read_rows("stems")]
    assert classes and all("class" in each.tags for each in classes)
