import pytest

from model.chart import Coding, Fact, Kind
from model.terminology.concept import Route

ICD10 = "http://hl7.org/fhir/sid/icd-10-cm"
ICD9 = "http://hospital.example/CodeSystem/diagnosis-icd9"
LOCAL = "http://hospital.example/codes"


@pytest.fixture
def resolve(vocabulary):
    def meaning(kind, display="", *, system=LOCAL, code="17", route=""):
        return vocabulary.resolve(Fact(kind, "X/1", codings=(Coding(system, code, display),), route=route))

    return meaning


def names(meaning):
    return {concept.name for concept in meaning.concepts}


@pytest.mark.parametrize(
    ("system", "code", "expected"),
    [
        (ICD10, "I50.9", {"heart failure"}),
        ("urn:oid:2.16.840.1.113883.6.90", "e119", {"type 2 diabetes mellitus"}),
        (ICD10, "I11.0", {"hypertensive heart disease", "heart failure"}),
        (ICD10, "I11.9", {"hypertensive heart disease"}),  # "... without heart failure"
        (ICD10, "I12.9", {"hypertension", "chronic kidney disease"}),  # "... stage 1 through stage 4"
        (ICD10, "J44.1", {"COPD exacerbation", "chronic obstructive pulmonary disease"}),
        (ICD10, "S72.001A", {"hip fracture"}),
        (ICD10, "Z86.73", {"cerebrovascular disease"}),  # a TIA or a stroke
        (ICD10, "Z80.3", set()),  # family history
        (ICD10, "J30.0", {"nonallergic rhinitis"}),
        (ICD10, "O24.112", {"type 2 diabetes mellitus"}),
        (ICD10, "Z12.11", {"health care need"}),  # screening for colon cancer
        (ICD10, "Z79.4", {"insulin"}),
        (ICD10, "Z95.1", {"coronary artery bypass graft"}),
        (ICD9, "4280", {"heart failure"}),
        (ICD9, "250.01", {"type 1 diabetes mellitus"}),
        (ICD9, "250", {"diabetes mellitus"}),
        ("http://snomed.info/sct", "44054006", {"type 2 diabetes mellitus"}),
        (LOCAL, "Atrial fibrillation", {"atrial fibrillation"}),
    ],
)
def test_a_diagnosis_code_needs_no_display(resolve, system, code, expected):
    assert names(resolve(Kind.DIAGNOSIS, system=system, code=code)) == expected


@pytest.mark.parametrize(
    ("code", "display", "expected"),
    [
        ("C71.9", "Glioblastoma", {"glioblastoma"}),
        ("D50.0", "Iron deficiency anemia due to colon cancer", {"iron deficiency anemia"}),
        ("Z82.49", "Heart attack", set()),
    ],
)
def test_a_display_may_narrow_its_code_but_not_overrule_it(resolve, code, display, expected):
    assert names(resolve(Kind.DIAGNOSIS, display, system=ICD10, code=code)) == expected


@pytest.mark.parametrize(
    ("system", "code", "display", "name", "past"),
    [
        (ICD10, "Z86.711", "", "pulmonary embolism", True),
        (ICD9, "V10.3", "", "breast cancer", True),
        (LOCAL, "1", "History of appendectomy (situation)", "appendectomy", True),
        (ICD10, "I21.9", "", "myocardial infarction", False),
    ],
)
def test_a_history_code_is_past(resolve, system, code, display, name, past):
    meaning = resolve(Kind.DIAGNOSIS, display, system=system, code=code)
    assert (names(meaning), meaning.past) == ({name}, past)


@pytest.mark.parametrize(
    ("kind", "display", "expected"),
    [
        (Kind.DIAGNOSIS, "Essential hypertension (disorder)", {"essential hypertension"}),
        (Kind.DIAGNOSIS, "Family history of stroke", set()),
        (Kind.DIAGNOSIS, "Cirrhosis without ascites", {"cirrhosis"}),
        (Kind.DIAGNOSIS, "Hypothyriodism", {"hypothyroidism"}),
        (Kind.DIAGNOSIS, "Ureteritis", set()),  # a real word, one letter from urethritis
        (Kind.DRUG, "Simvistatin 10 MG", {"simvastatin"}),
        (Kind.DRUG, "Losartan Potassium 50 MG Oral Tablet", {"losartan"}),
        (Kind.DRUG, "Percocet", {"acetaminophen/oxycodone"}),
        (Kind.DRUG, "Errolon 40 mg", {"furosemide"}),
        (Kind.ALLERGY, "Allergy to penicillin", {"penicillin"}),
        (Kind.PROCEDURE, "Colonoscopy (procedure)", {"colonoscopy"}),
        (Kind.OBSERVATION, "Creatinine [Mass/volume] in Serum or Plasma", {"creatinine"}),
        (Kind.OBSERVATION, "Creatinine, serum (mg/dL)", {"creatinine"}),
    ],
)
def test_an_unknown_code_is_read_by_its_display(resolve, kind, display, expected):
    assert names(resolve(kind, display)) == expected


@pytest.mark.parametrize(
    ("kind", "display", "name"),
    [
        (Kind.OBSERVATION, "Creatinine [Mass/volume] in Urine", "creatinine"),
        (Kind.OBSERVATION, "Creatinine (urine)", "creatinine"),
        (Kind.OBSERVATION, "Glucose, CSF", "glucose"),
        (Kind.OBSERVATION, "Weight-for-length Per age and sex", "weight"),
        (Kind.PROCEDURE, "Referral for colonoscopy", "colonoscopy"),
    ],
)
def test_a_record_that_only_contains_a_name_is_not_that_thing(resolve, kind, display, name):
    assert name not in names(resolve(kind, display))


@pytest.mark.parametrize(
    ("kind", "system", "code", "id"),
    [
        (
            Kind.PROCEDURE,
            "http://www.cms.gov/Medicare/Coding/ICD10",
            "02100Z9",
            "procedure:coronary artery bypass graft",
        ),
        (Kind.PROCEDURE, "http://hospital.example/procedure-icd9", "3615", "procedure:coronary artery bypass graft"),
        (Kind.OBSERVATION, "http://loinc.org", "2160-0", "observation:creatinine"),
        (Kind.DRUG, "http://hl7.org/fhir/sid/cvx", "03", "drug:MMR vaccine"),
    ],
)
def test_other_standard_codes_resolve(resolve, vocabulary, kind, system, code, id):
    assert resolve(kind, system=system, code=code).concepts[0].is_a(vocabulary[id])


@pytest.mark.parametrize(
    ("display", "written", "route"),
    [
        ("Hydrocortisone 10 MG/ML Topical Cream", "", Route.TOPICAL),
        ("Fluticasone Metered Dose Inhaler", "", Route.INHALED),
        ("Budesonide powder for oral inhalation", "", Route.INHALED),
        ("Prednisone 5 MG Oral Tablet", "", Route.SYSTEMIC),
        ("Dexamethasone", "BOTH EYES", Route.TOPICAL),
        ("Dexamethasone", "PO/NG", Route.SYSTEMIC),
        ("Dexamethasone", "", Route.UNSTATED),
    ],
)
def test_a_drugs_route(resolve, display, written, route):
    assert resolve(Kind.DRUG, display, route=written).route is route


def test_an_old_infarction_is_past(resolve):
    meaning = resolve(Kind.DIAGNOSIS, system=ICD9, code="412")
    assert (meaning.concepts[0].name, meaning.past) == ("myocardial infarction", True)


def test_a_disease_has_the_same_parents_in_every_code_system(resolve):
    by_code, by_text = resolve(Kind.DIAGNOSIS, system=ICD9, code="4280"), resolve(Kind.DIAGNOSIS, "CHF")
    assert by_code.path[:3] == by_text.path[:3] == ("cardiovascular disease", "heart disease", "heart failure")


def test_a_code_outside_our_tables_takes_icds_parents(resolve):
    meaning = resolve(Kind.DIAGNOSIS, system=ICD10, code="Y92.230")
    assert (meaning.concepts, meaning.placed, meaning.path[0]) == ((), True, "external causes of morbidity")


def test_an_unknown_record_keeps_its_name_and_is_not_placed(resolve):
    meaning = resolve(Kind.DRUG, "Study kit 12")
    assert (meaning.concepts, meaning.placed, meaning.path[3]) == ((), False, "Study kit 12")


@pytest.mark.parametrize(
    ("system", "code", "display", "expected"),
    [
        (ICD10, "Z88.0", "", {"penicillin"}),
        (ICD10, "Z91.010", "", {"peanut"}),
        (ICD9, "V14.2", "", {"sulfonamide"}),
        (LOCAL, "17", "Latex allergy", {"latex"}),
        (LOCAL, "17", "No allergy to penicillin", set()),
        (LOCAL, "17", "Family history of allergy to aspirin", set()),
        (ICD10, "Z79.82", "", set()),  # takes aspirin
    ],
)
def test_a_diagnosis_may_record_an_allergy(resolve, system, code, display, expected):
    meaning = resolve(Kind.DIAGNOSIS, display, system=system, code=code)
    assert {concept.name for concept in meaning.allergens} == expected
    assert expected.isdisjoint(names(meaning))
