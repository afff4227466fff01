"""Examples, exceptions, permissions, and words that ask nothing."""

from tests.model.drafters.grammar.reading import readings

test_examples = readings(
    (
        "- Autoimmune disease, such as lupus and psoriasis",
        "autoimmune disease OR systemic lupus erythematosus OR psoriasis",
    ),
    ("- Investigational drugs, including vaccines", "use of investigational drug OR use of vaccine (investigational)"),
    ("- Seizures, including febrile seizures, will be excluded", "seizure OR febrile seizure"),
)

test_exceptions = readings(
    ("- Prednisone except for topical, nasal or inhaled", "use of prednisone given systemically"),
    ("- Cancer other than non-metastatic basal cell carcinoma", "cancer (except basal cell carcinoma)"),
    (
        "- Cancer other than basal cell carcinoma within 3 years",
        "cancer within the last 3 years (except basal cell carcinoma)",
    ),
    ("- Autoimmune disease (except hypothyroidism)", "autoimmune disease (except hypothyroidism)"),
    ("- Tacrolimus (except topical)", "use of tacrolimus given systemically"),
    ("- Corticosteroids. Inhaled or topical steroids are permitted.", "use of corticosteroid given systemically"),
    ("+ No prior chemotherapy. Prior surgery is allowed.", "NOT any use of chemotherapy"),
    ("+ No other cancer is allowed", "NOT other cancer"),
    ("+ Patients with gout are not eligible", "NOT gout"),
    ("+ Prior radiotherapy is allowed", "[requires nothing: Prior radiotherapy is allowed]"),
)

test_asides = readings(
    ("+ Chest X-ray consistent with pneumonia", "known or suspected pneumonia"),
    ("- Any ECG with QTc > 490 ms", "QTc above 490 ms"),
    ("- Cirrhosis by history or physical examination", "cirrhosis"),
    ("+ Gout according to the 2015 ACR/EULAR criteria", "gout"),
    ("+ Meets DSM-5 criteria for schizophrenia", "schizophrenia"),
    ("- Diarrhea of grade 2 or more per CTCAE v5.0", "diarrhea (grade 2 or more)"),
    ("+ LVEF > 45% by echocardiogram or MUGA scan", "LVEF above 45 %"),
    ("+ MRI-confirmed stroke", "stroke"),
    ("+ Evidence (e.g., CT or ultrasound) of cirrhosis", "cirrhosis"),
    ("- Alanine transferase (ALT) > 90 U/L", "ALT above 90 U/L"),
    ("- Patients on warfarin are excluded because aspirin is given", "use of warfarin"),
    ("- Epilepsy. Note: other exclusion criteria may apply.", "epilepsy"),
    ("- Does the patient have gout?", "gout"),
)

test_permissions = readings(
    ("+ Hemoglobin > 8.5 g/dL (transfusion allowed)", "hemoglobin above 8.5 g/dL UNLESS planned transfusion"),
    (
        "+ Statins are allowed if the dose has been stable for at least 5 weeks",
        "IF use of statin THEN use of statin (stable) for at least 5 weeks",
    ),
    ("+ Untreated disease\n- Steroids allowed", "the study's disease (untreated)"),
    (
        "+ Patients with a history of gout are eligible",
        "[requires nothing: Patients with a history of gout are eligible]",
    ),
    ("- None", "[requires nothing: None]"),
    ("+ Performance status:", "[requires nothing: Performance status:]"),
)

test_other_limits_and_kinds = readings(
    (
        "+ AST and ALT < 90 U/L (< 200 U/L with liver metastases)",
        "(AST below 90 U/L UNLESS (liver metastases AND AST below 200 U/L))"
        " AND (ALT below 90 U/L UNLESS (liver metastases AND ALT below 200 U/L))",
    ),
    ("- Prior surgery except biopsy", "history of surgery (except biopsy)"),
    (
        "- Over 5 cycles of an alkylating agent, such as melphalan",
        "use of alkylating agent [to confirm: Over 5 cycles] OR use of melphalan [to confirm: Over 5 cycles]",
    ),
    ("+ Dementia (MMSE 12-22)", "dementia AND MMSE 12 to 22"),
    ("+ Hemoglobin > 8.5 mg/dL", "hemoglobin above 8.5 g/dL"),
)
