"""Whole blocks as EHRs lay them out. Each «name» is followed by what should be made of it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.chart import Kind

MARK = re.compile(r"«([^»=]+)=(\w+)»")


def reading_of(finding):
    if finding.kind is Kind.ALLERGY:
        return "allergy"
    if "drug:vaccine" in finding.concept.ancestors:
        return "vaccine"
    return "ended" if finding.context.ended else finding.context.assertion.value


@pytest.fixture
def check(read):
    def run(marked):
        findings = read(MARK.sub(r"\1", marked)).findings
        assert MARK.search(marked)
        for mark in MARK.finditer(marked):
            start = len(MARK.sub(r"\1", marked[: mark.start()]))
            found = [each for each in findings if each.span.start < start + len(mark[1]) and start < each.span.end]
            assert (mark[1], reading_of(found[0]) if found else "nothing") == (mark[1], mark[2])

    return run


@pytest.mark.parametrize(
    "text",
    [
        "Adverse Reactions, Alerts & Allergies\n«Tramadol=allergy» | Itching\n\nMedications\n«Warfarin=affirmed»",
        "Allergen\tReactions\n«Naproxen=allergy»\tWheeze\n«Oxycodone=allergy»\tNausea\nShe takes «warfarin=affirmed».",
        "Drug | Reaction\n«Codeine=allergy» | Rash | Inactive\nMedication | Dose\n«Warfarin=affirmed» | 5 mg",
        "Allergies (2) Active Reaction\n«codeine=allergy» Nausea\nMedications (1) Active\n«metformin=affirmed»",
        "ALLERGIES: Penicillin\n           «Morphine=allergy»\nMEDICATIONS: «Warfarin=affirmed»",
        "Allergies: Penicillin\n«Codeine=allergy»\n«Metformin=affirmed» 500 mg twice daily",
        "Allergies\n\nPenicillin\n\n«Morphine=allergy»\n\nStarted on «warfarin=affirmed» today.",
        "ALLERGIES: The patient reports «codeine=allergy».",
        "All: «codeine=allergy»\nALL: on «imatinib=affirmed»",
        "Allergies\nAgent: Morphine\nReaction: Rash\n\nAgent: «Ibuprofen=allergy»\n\nTakes «warfarin=affirmed».",
        "«Hydrocodone=allergy» | Vomiting | Intolerance",
        "Seasonal allergies: «loratadine=affirmed»",
        "Allergies:\nPenicillin\nHOME MEDICATIONS PRIOR TO ARRIVAL\n«warfarin=affirmed»",
        "Allergies: sulfa\n        Diabetes is managed with «metformin=affirmed».",
        "Food allergy\n«Warfarin=affirmed»",
    ],
)
def test_allergy_tables(check, text):
    check(text)


@pytest.mark.parametrize(
    "text",
    [
        "Vaccination Record\n• «Zoster=vaccine» 2019\n• «Hep A=vaccine» 2001\n«Pneumonia=affirmed» diagnosed today.",
        "Vaccine\tDate\n«HPV=vaccine»\t2015\n«Varicella=vaccine»\t1999\n\nShe has «influenza=affirmed».",
        "Vaccines: «flu=vaccine» 10/2023, «COVID=vaccine» x3. Has «cellulitis=affirmed» of the leg.",
        "IMMUNIZATION SUMMARY REPORT\n«Pertussis=vaccine» 2010\nAssessment: «Shingles=affirmed», left T6.",
        "Vaccinations are up to date, including «influenza=vaccine» and «hepatitis B=vaccine».",
        "Due for Tdap, «shingles=vaccine», RSV. «Hep B=vaccine» #2 given today.",
        "«Influenza=vaccine» | 10/1/2023 | Left deltoid",
        "Likely «influenza=doubted» given her fever.",
        "Immunizations\nFlu 2023\nINFECTIOUS DISEASE\n«Hepatitis C=affirmed»",
        "Immunizations\nFlu 2023\nRecent Hospitalizations\n«Pneumonia=affirmed»",
        "Immunizations\n«MMR=vaccine» | 01/02/2024",
        "Current on «flu=vaccine», «COVID=vaccine» and shingles shots.",
        "«Influenza=vaccine», high-dose, quadrivalent 10/02/2023",
        "IMMUNIZATIONS: He has had «hepatitis B=vaccine» and «tetanus=vaccine».",
        "Immunizations\n«Hepatitis B=nothing» | Overdue\n«Varicella=affirmed» - had disease",
        "Immunizations: up to date. «Hepatitis B=affirmed» on entecavir.",
        "«Hepatitis C=affirmed», hepatitis B vaccine series started.",
    ],
)
def test_vaccine_lists(check, text):
    check(text)


@pytest.mark.parametrize(
    "text",
    [
        "Problem Relation Age of Onset\n• «Gout=other_person» Mother\n\nAssessment\n«Asthma=affirmed»",
        "«Glaucoma=other_person»\tMother, Father\n«Gout=affirmed»\tActive",
        "«Melanoma=other_person» Maternal Grandmother 61\n«Asthma=affirmed», lives with Mother",
        "Relative | Condition\nAunt | «Ovarian cancer=other_person»\nSelf | «Melanoma=affirmed»",
        "Condition | Status | Informant\n«Angina=affirmed» | Active | Mother",
        "Father (deceased)\n   «Stroke=other_person»\n\nShe has «asthma=affirmed».",
        "Family Medical Hx\n«Gout=other_person»  Sister\n«COPD=affirmed» is improving on prednisone.",
        "FAMILY HISTORY: Father died at 60. He had «gout=other_person». The patient has «asthma=affirmed».",
        "Family/Social History:\nPositive for «diabetes=other_person». «Smokes=affirmed» daily.",
        "Past Medical, Family and Social History\n«Stroke=affirmed» 2019",
        "«Gout=other_person» - father; «asthma=other_person», paternal uncle",
        "Donor Information\n«Creatinine=other_person» 0.7\nRecipient Information\n«Creatinine=affirmed» 5.5",
    ],
)
def test_family_tables(check, text):
    check(text)


@pytest.mark.parametrize(
    "text",
    [
        "Potential complications:\n«Bleeding=hypothetical»\n«Infection=hypothetical»\nShe has «COPD=affirmed».",
        "Risks of the biopsy include pain; «bleeding=hypothetical»; «sepsis=hypothetical»; she has «gout=affirmed».",
        "The risks were explained. These include «bleeding=hypothetical» and «pancreatitis=hypothetical».",
        "CONSENT: Obtained. The patient knows of «stroke=hypothetical».\nPROCEDURE: «Colonoscopy=affirmed».",
        "- Risks discussed:\n  - «bleeding=hypothetical»\n- «Diabetes=affirmed»: continue metformin",
        "1. «Lung cancer=affirmed». Options:\n   a. «docetaxel=hypothetical»\n2. Diabetes on «metformin=affirmed»",
        "Common side effects of this medicine:\n* «rash=hypothetical»\n\n1. «Heart failure=affirmed»: stable",
        "Call your doctor for any of these:\nFever.\n«Seizure=hypothetical».\n\nDiagnosis: «pneumonia=affirmed»",
        "Signs of a «heart attack=hypothetical»:\n- «chest pain=hypothetical»",
        "Medications to avoid: aspirin, «warfarin=hypothetical»",
        "The following risks were reviewed\n- «stroke=hypothetical»",
        "Risks were reviewed and she agrees.\n1. «Diabetes=affirmed»",
        "Toxicities of cisplatin («hearing loss=hypothetical», neuropathy) were reviewed for her «gout=affirmed».",
        "Procedure risks - bleeding, «pancreatitis=hypothetical».",
        "Her options are «irinotecan=hypothetical» or «regorafenib=hypothetical».",
        "Consent: verbal. The patient has «cirrhosis=affirmed».",
        "Reviewed toxicities: grade 2 «neuropathy=affirmed».",
        "Options: continue «osimertinib=affirmed» or «docetaxel=hypothetical».",
        "Return to clinic in 3 months: «diabetes=affirmed».",
        "Cardiac risk factors: «hypertension=affirmed», «diabetes=affirmed».",
        "Complications: «pneumothorax=affirmed».",
        "She experienced side effects including «neuropathy=affirmed».",
        "Previously tried: methotrexate, «adalimumab=ended»\nCurrent: «tofacitinib=affirmed»",
    ],
)
def test_lead_ins(check, text):
    check(text)


@pytest.mark.parametrize(
    "text",
    [
        "«Pneumonia=ended» | 2011 | Resolved\n«Asthma=affirmed» | 2009 | Active",
        "«Gout=ended»\nStatus: Inactive\n«Asthma=affirmed»\nStatus: Active",
        "Medication | Start | Stop Date\n«Warfarin=ended» | 1/2/2019 | 3/4/2020\n«Keflex=affirmed» | 1/8/24 | 1/18/24",
        "[DISCONTINUED] «warfarin=ended» 5 mg\n«metformin=affirmed» 500 mg",
        "STOP taking these medications:\n«warfarin=ended» 5 mg\nKeep taking these:\n«metformin=affirmed» 500 mg",
        "Problem List/Past Medical History\nOngoing\n«Asthma=affirmed»\nHistorical\n«Pneumonia=ended»",
        "«Ampicillin=hypothetical»  >=32  Resistant",
        "«Tobacco Use=nothing»\n• Smoking status: Never\n«Depression=nothing»: Not at risk (1/2/2024)",
        "«Tobacco use=nothing»: never smoker",
        "No history of «tobacco use=negated». «Smoking=negated» history: none",
        "Admits to «smoking=nothing» marijuana.",
        "Problem list\n«Tobacco use=affirmed»\nAsthma",
        "CHA2DS2-VASc: «CHF=negated» 0, «HTN=affirmed» 1, «stroke=negated»/TIA (0)",
        "Test | Reference | Result\n«Influenza A=affirmed» | Not detected | Detected",
        "Hold «methotrexate=ended». Hold «metoprolol=affirmed» for HR < 55.",
        "«Lisinopril=ended» stopped 11/30/23.",
    ],
)
def test_statuses_and_fields(check, text):
    check(text)


@pytest.mark.parametrize(
    "text",
    [
        "eGFR 88\nStage 3b «CKD=hypothetical»: 30-44\nStage 4 CKD: 15-29\n«Kidney failure=hypothetical»: <15",
        "«HbA1c=affirmed» 5.2 % (normal <5.7%, «prediabetes=hypothetical» 5.7-6.4%, «diabetes=hypothetical» >6.4%)",
        "«PHQ-9=affirmed»: 3\n5-9 mild «depression=hypothetical»\n10-14 moderate depression",
        "Reference range: «Diabetes=hypothetical» >6.4%",
        "«Lipase=affirmed» 30. A «lipase=hypothetical» over 180 suggests «pancreatitis=hypothetical».",
        "Raised troponin levels may be seen in «sepsis=hypothetical».",
        "«ECOG=affirmed»: 1\n«ECOG=hypothetical» 2 = ambulatory\nECOG 3 = limited self care\nECOG 4 = bedbound",
        "«HFrEF=affirmed»: EF 20-25%\n«CKD=affirmed»: Cr 1.4-1.6\n«Diabetes=affirmed»: A1c > 9%",
        "Right «carotid stenosis=affirmed» 50-69%\nLeft carotid stenosis <50%",
        "«HbA1c=affirmed» 5.1%\n«Diabetic=hypothetical»: >6.4",
        "«Carotid stenosis=affirmed»: >70%",
        "«hCG=affirmed» <1. Interpretation: <5 not pregnant; 5-25 indeterminate; >25 «pregnant=hypothetical».",
        "Therapeutic range: 2.0-3.0 for «atrial fibrillation=hypothetical».",
        "False positives can occur in «lupus=hypothetical».",
        "Her ferritin <10 is consistent with «iron deficiency=affirmed».",
        "«K=hypothetical»>4, Mg>2. Transfuse «platelets=hypothetical» <10. «eGFR=affirmed» >60.",
        "Notify provider for:\n«Temp=hypothetical» 38.5 or greater\nVitals: «BP=affirmed» 122/70",
        "«Glucose=hypothetical» 151-200: 2 units",
    ],
)
def test_legends_and_limits(check, text):
    check(text)


@pytest.mark.parametrize(
    "text",
    [
        "58 M, no drug allergies, «gout=affirmed», «asthma=affirmed».",
        "No «warfarin=negated», «apixaban=affirmed» 5 mg bid.",
        "Nonsmoker, no alcohol, «diabetes=doubted».",
        "No JVD, 2+ «edema=affirmed». No EtOH, «T2DM=affirmed» on «metformin=affirmed».",
        "No fever, «chills=negated», «cough=negated».",
        "No diabetes, «hypertension=negated», «stroke=negated».",
        "No history of gout, «asthma=negated».",
        "No history of: MI; «stroke=negated»",
        "Denies: fever; has «asthma=affirmed»",
        "Neuro: -«seizures=negated», +«headache=affirmed»",
        "«Gonorrhea=negated», «HIV=negated» and chlamydia all negative.",
        "«Flu=negated»/«COVID=negated»/RSV PCR neg.",
        "«HIV=hypothetical», hepatitis B and TB testing pending.",
        "45M with «HIV=affirmed», «HCV=negated» negative.",
        "«Pneumonia=affirmed», COVID negative.",
        "«C. diff=affirmed» PCR positive.",
        "No sign of Kleb. «pneumonia=negated». «Hepatitis C=affirmed». Denies asthma.",
        "The sample is insufficient to exclude «malignancy=doubted».",
        "Nothing here rules out «lymphoma=doubted».",
        "«MI=negated» was ruled out.",
    ],
)
def test_how_far_a_denial_reaches(check, text):
    check(text)


@pytest.mark.parametrize(
    "text",
    [
        "«COPD=affirmed» («HCC=nothing») and morbid obesity (CMS-«HCC=nothing»)",
        "Cirrhosis with «HCC=affirmed». Liver mass («HCC=affirmed»).",
        "Moved from Detroit, «MI=nothing». History of CAD, «MI=affirmed».",
        "Takes Mucinex «DM=nothing». HTN, «DM=affirmed».",
        "Transported by «ALS=nothing» crew.",
        "«ALS=affirmed» on riluzole.",
        "Asthma (195967001 SNOMED «CT=nothing»)",
    ],
)
def test_abbreviations_in_other_senses(check, text):
    check(text)


WALLS = st.sampled_from([" | ", "|", "\t", "  ", "      "])


@given(WALLS, st.sampled_from(["\n", "\r\n", "\n\n"]), st.sampled_from(["", "  ", "- ", "• "]), st.booleans())
def test_a_table_means_the_same_in_any_layout(read, wall, newline, margin, capitals):
    def table(*rows):
        head, *rest = (wall.join(row) for row in rows)
        return newline.join([head.upper() if capitals else head, *(margin + row for row in rest)])

    text = newline.join(
        [
            table(("Allergen", "Reaction"), ("Ibuprofen", "Swelling"), ("Codeine", "Vomiting")),
            table(("Vaccine", "Date"), ("Hepatitis B", "04/05/2016"), ("Influenza", "10/01/2023")),
            table(("Problem", "Relation"), ("Stroke", "Father"), ("Gout", "Brother")),
            table(("Test", "Reference", "Result"), ("Sodium", "135-145", "128"), ("ALT", "<40", "88")),
            "She has asthma and takes warfarin.",
        ]
    )
    findings = read(text).findings
    hers = [each for each in findings if reading_of(each) == "affirmed" and not each.context.historical]
    assert [(each.concept.name, each.quantity and each.quantity.number) for each in hers] == [
        ("sodium", 128),
        ("ALT", 88),
        ("asthma", None),
        ("warfarin", None),
    ]


PIECES = ["Allergies", "Result", "Range", "Date", "1/2/24", "WBC", "urine", "no", "HIV", "Mother", "Risks", "repeat"]
PIECES += ["4.1", "<5", "1-2", "0500", "|", "\t", "  ", " ", " ", "\n", "\n", ":", ",", "(", ")", ".", "-", "negative"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_jumble_of_a_table_is_read_with_true_offsets(read, text):
    for finding in read(text).findings:
        assert 0 <= finding.sentence.start <= finding.span.start < finding.span.end <= finding.sentence.end <= len(text)
