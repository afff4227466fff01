"""A reading that rests on a guess rules nobody out until it is checked. A plain one does."""

import pytest

from model.drafters.grammar.trace import Doubt
from model.drafters.sureness import against
from tests.model.drafters.grammar.reading import parsed


def rules_out(criterion, vocabulary):
    found = parsed(criterion, vocabulary)
    return found.may_rule_out() and bool(against(found.rule, wanted=found.wanted))


@pytest.mark.parametrize(
    "criterion",
    [
        "- Pregnant, breastfeeding, or not willing to use contraception",
        "- Stroke, myocardial infarction or unstable angina in the past 6 months",
        "- Gout, zorblax or asthma",
        "- Type 1 diabetes, kidney transplant, or diabetes due to pancreatitis or surgery",
        "- Significant heart disease, including myocardial infarction or bypass surgery",
        "+ Bilirubin ≤ 1.5 x ULN, or ≤ 3 x ULN for patients with Gilbert's syndrome",
        "- Another cancer within 3 years, except basal cell carcinoma",
        "- Active autoimmune disease, such as lupus or rheumatoid arthritis",
        "- Prior warfarin or other drugs that zorblax the blood",
        "- Severe renal impairment (eGFR < 30 mL/min)",
        "- Pregnancy. The drug has harmed zorblaxes.",
        "- Ascites that requires drainage or zorblax",
        "+ No chemotherapy within 4 weeks",
        "+ 3 or more weeks from radiotherapy",
        "+ AST ≤ 3 x ULN (≤ 5 x ULN with liver metastases)",
        "+ LVEF below 35% by echocardiogram, zorblax scanning or MRI, provided that no later scan says otherwise",
        "+ Adequate organ function:\n- Platelets > 100,000/µL\n- Zorblax < 3 but only if glimmering, or more",
    ],
)
def test_plain_criteria_rule_out(criterion, vocabulary):
    assert rules_out(criterion, vocabulary)


@pytest.mark.parametrize(
    ("criterion", "doubt"),
    [
        ("- Stroke; bypass surgery, within 2 months before entry", Doubt.REACH),
        ("- Liver disease or any other illness that could change how drugs are absorbed", Doubt.REACH),
        ("- Prior surgery of the zorblax, or surgery planned", Doubt.REACH),
        ("- Anemia due to surgery, or chemotherapy", Doubt.REACH),
        ("- Any skin disease or poor zorblax cover at the site of injection", Doubt.REACH),
        ("- Active fungal, bacterial or viral infection of oral zorblax", Doubt.REACH),
        ("- Cancer, except melanoma; lymphoma; or gout", Doubt.REACH),
        ("- Prior cancer. Patients with melanoma, or zorblax for 5 years, are eligible.", Doubt.PERMISSION),
        ("- Antibiotics, vaccines or other surgery within 4 weeks of zorblax", Doubt.REACH),
        ("- Allergy to zorblax, including glimmer; penicillin; or latex", Doubt.REACH),
        ("+ Acute myeloid leukemia/myelodysplastic syndrome", Doubt.AND),
        ("- Any uncontrolled bacterial, fungal, viral or other infection", Doubt.REACH),
        ("- Sinusitis and asthma and use of antibiotics", Doubt.AND),
        ("- Back pain only", Doubt.SENSE),
        ("+ Onset of gout at 50 years of age or less", Doubt.SENSE),
        ("- Brain tumor, abscess or injury", Doubt.REACH),
        ("- Past or present, chronic or recurrent infection", Doubt.REACH),
        ("- Use of warfarin, heparin or apixaban, and unwilling to stop", Doubt.AND),
        ("- Mild stroke symptoms (such as numbness or dysarthria)", Doubt.EXAMPLES),
        ("- Severe infection (e.g., antibiotics given)", Doubt.EXAMPLES),
        ("- Severe colitis, defined as ileus or abdominal pain", Doubt.DEFINITION),
        ("- Blood work done before entry", Doubt.TEST),
        ("- Secondary malignancy", Doubt.SENSE),
        ("+ Less than 50 years of age at the time of migraine onset", Doubt.SENSE),
        ("+ Up to Grade I spondylolisthesis", Doubt.WHO),
        ("- Active infection, zorblaxes, or wounds in the treatment area", Doubt.REACH),
        ("+ Female subjects have a negative serum pregnancy", Doubt.WHO),
        ("- Prior drugs targeting Zorblax and/or FLT3", Doubt.REACH),
        ("- Cancer other than the one treated here within 2 years except:\n- melanoma\n- lymphoma", Doubt.REACH),
        ("+ Interocular difference of 3 lines (≥0.3 logMAR)", Doubt.SENSE),
        ("- To undergo treatment for drug addiction", Doubt.SENSE),
        ("- Chemotherapy within 4 weeks or 5 half-lives of the drug, whichever is shorter", Doubt.PERMISSION),
        ("+ HbA1c of at least 6.5% for diabetic patients", Doubt.WHO),
        ("+ Patients with brain metastases are eligible", Doubt.WHO),
        ("- Prior surgery or zorblax of the lumbar region", Doubt.REACH),
        ("- Spondylolisthesis or instability at the index level", Doubt.REACH),
        ("- Ketoacidosis or zorblax state/coma", Doubt.REACH),
        ("- Prior chemotherapy other than cisplatin for lung cancer", Doubt.REACH),
        ("- Does not have asthma", Doubt.TURNED),
        ("- Any of:\n- Use of steroids\n- Inhaled steroids are allowed", Doubt.PERMISSION),
        ("+ Late preterm (gestational age 34 to 36 weeks) and zorblax (37 to 41 weeks) babies", Doubt.UNREAD),
        ("+ Women of childbearing potential", Doubt.WHO),
        ("+ Major surgery at least 4 weeks before entry", Doubt.WHO),
    ],
)
def test_a_guess_is_named_and_rules_nobody_out(criterion, doubt, vocabulary):
    found = parsed(criterion, vocabulary)
    assert not found.may_rule_out()
    assert f"doubt:{doubt.name.lower()}" in found.fired


@pytest.mark.parametrize(
    ("criterion", "meaning"),
    [
        (
            "- Prior chemotherapy, or treatment with a biologic within 4 weeks",
            "(any use of chemotherapy OR PERHAPS any use of chemotherapy within the last 4 weeks)"
            " OR use of biologic within the last 4 weeks",
        ),
        (
            "- Gout, frequent headache or nausea",
            "gout OR headache (regular) OR (nausea OR PERHAPS nausea (regular))",
        ),
        (
            "+ Creatinine below 1.2 mg/dL for patients under 12 years old",
            "IF age below 12 years THEN creatinine below 1.2 mg/dL",
        ),
        ("+ 2 or more months from surgery", "NOT surgery within the last 2 months"),
        ("+ At least 18 years old but not older than 70 years", "age at least 18 years AND NOT age above 70 years"),
    ],
)
def test_how_far_words_reach(criterion, meaning, vocabulary):
    assert parsed(criterion, vocabulary).in_words == meaning


def test_age_and_sex_rule_out_only_where_the_rest_is_read(vocabulary):
    assert parsed("+ Women over 50 with gout", vocabulary).may_rule_out(by_age_or_sex=True)
    assert not parsed("+ Women over 50 years with zorblax", vocabulary).may_rule_out(by_age_or_sex=True)


def test_a_later_sentence_may_let_patients_off(vocabulary):
    assert not rules_out("- Hepatitis C. Those whose zorblax is under control should not be excluded.", vocabulary)


def test_a_developer_sees_the_rules_that_fired(vocabulary):
    assert {"requiring", "window"} <= set(parsed("- Asthma requiring steroids within 3 months", vocabulary).fired)
    assert parsed("- Gout", vocabulary).fired == ()


@pytest.mark.parametrize(
    "criterion",
    [
        "- LVEF ≤ 1 x ULN",
        "+ Creatinine clearance ≤ 2 x ULN",
        "+ ECOG 2 or better",
        "- A positive screen for alcohol or drugs of abuse",
        "- Scars or inflammation on the evaluation site",
        "+ No previous chemotherapy. (Note: adjuvant therapy is allowed);",
        "+ ALT < 150% of ULN",
        "- Heart rate outside the range of 40 to 100",
    ],
)
def test_a_limit_or_a_permission_that_is_not_read_rules_nobody_out(criterion, vocabulary):
    assert not rules_out(criterion, vocabulary)


def test_a_disease_that_is_only_like_a_marker_does_not_ask_for_it(vocabulary):
    assert "BCR-ABL alteration" not in parsed("+ Ph-like ALL, newly diagnosed", vocabulary).in_words


def test_a_share_of_the_blasts_is_no_count_of_them(vocabulary):
    assert "blast percentage above" not in parsed("+ CD33+ leukemia on >95% of blasts", vocabulary).in_words
