"""What the items of a list share, and what joins them."""

from tests.model.drafters.grammar.reading import readings

test_joining = readings(
    ("+ Gout or psoriasis, with BMI > 30", "(gout OR psoriasis) AND BMI above 30 kg/m²"),
    ("- Metformin with or without insulin or gout", "use of metformin OR gout"),
    ("- Gout, asthma and epilepsy", "gout OR asthma OR epilepsy"),
    ("+ No gout, asthma or epilepsy", "NOT (gout OR asthma OR epilepsy)"),
    ("+ No prior chemotherapy and ECOG 0-1", "NOT any use of chemotherapy AND ECOG performance status 0 to 1"),
    ("- Gout or asthma but no epilepsy", "(gout OR asthma) AND NOT epilepsy"),
    ("+ BMI 30-35 with hypertension or BMI > 35", "(BMI 30 to 35 kg/m² AND hypertension) OR BMI above 35 kg/m²"),
    ("+ No gout No asthma", "NOT gout AND NOT asthma"),
)

test_shared_words = readings(
    ("- Gout, uncontrolled asthma or stroke", "gout OR asthma (uncontrolled) OR stroke"),
    ("- Gout or active, severe asthma", "gout OR current asthma (severe)"),
    (
        "- Uncontrolled hypertension, asthma or epilepsy",
        "hypertension (uncontrolled) OR asthma (uncontrolled) OR epilepsy (uncontrolled)",
    ),
    ("- Refractory nausea, gout or asthma", "nausea (refractory) OR gout OR asthma"),
    ("- Acute or chronic pancreatitis, or gout", "acute pancreatitis OR chronic pancreatitis OR gout"),
    (
        "- Pulmonary, hepatic, neurologic or renal disease",
        "lung disease OR liver disease OR neurological disorder OR kidney disease",
    ),
    ("- Chronic or opportunistic infection", "infection (chronic) OR opportunistic infection"),
    ("- Gout, epilepsy or depression with suicidal ideation", "gout OR epilepsy OR (depression AND suicidal ideation)"),
    (
        "- Surgery, radiotherapy or chemotherapy for melanoma",
        "surgery (for melanoma) {given for melanoma} OR radiation therapy (for melanoma) {given for melanoma}"
        " OR use of chemotherapy (for melanoma) {given for melanoma}",
    ),
    ("- Allergy to eggs or any component of influenza vaccine", "allergy to egg OR allergy to influenza vaccine"),
)

test_lead_lines = readings(
    ("- Heart disease, including any of the following conditions:\n- stroke", "heart disease OR stroke"),
    ("+ Patients with gout are eligible if uric acid < 6 mg/dL", "IF gout THEN uric acid below 6 mg/dL"),
    (
        "- Any of these in the last 4 months:\n- stroke\n- pneumonia",
        "stroke within the last 4 months OR pneumonia within the last 4 months",
    ),
    ("+ At least two of the following:\n- fever\n- cough\n- dyspnea", "AT LEAST 2 OF (fever; cough; dyspnea)"),
    ("+ Adequate organ function:\n- albumin > 3 g/dL\n- INR < 1.4", "albumin above 3 g/dL AND INR below 1.4"),
    ("+ For patients not taking warfarin: INR < 1.4", "IF NOT current use of warfarin THEN INR below 1.4"),
    ("+ If diabetic, HbA1c must be below 9%", "IF diabetes mellitus THEN HbA1c below 9 %"),
    ("+ Allowed:\n- ibuprofen\n- antacids", "[requires nothing: Allowed:\\n- ibuprofen\\n- antacids]"),
)

test_what_a_list_does_not_share_or_split = readings(
    ("- Symptomatic gout, unstable angina or stroke", "gout (symptomatic) OR unstable angina OR stroke"),
    ("- Severe asthma, gout or stroke", "asthma (severe) OR gout (severe) OR stroke"),
    ("- Opioid or alcohol abuse", "opioid use disorder OR alcohol use disorder"),
    ("- Gastrointestinal perforation or bleeding", "gastrointestinal perforation OR gastrointestinal bleeding"),
    ("- Local or systemic infection", "infection"),
    ("- Primary and secondary gout", "gout (primary or secondary)"),
    ("- Bleeding or coagulation disorder", "bleeding disorder"),
    ("- Neck surgery or radiotherapy", "head and neck surgery OR head and neck radiation"),
    ("+ HER-2 Negative Breast Cancer", "NOT HER2 positive AND breast cancer"),
    ("+ HIV-negative lymphoma", "NOT HIV infection AND lymphoma"),
    ("+ Woman or man aged 21 to 70", "age 21 to 70 years"),
    ("+ Surgery: See above", "[requires nothing: Surgery: See above]"),
    ("- Diabetes < 2 years", "diabetes mellitus begun within the last 2 years"),
    ("- Active or latent tuberculosis", "current tuberculosis OR tuberculosis (latent)"),
    ("- Major trauma or surgery", "injury (significant) OR surgery (significant)"),
    ("- Skin infection or inflammation", "skin infection OR inflammation (skin)"),
    ("- Seizures or other neurological disorders", "seizure OR other neurological disorder"),
    (
        "- Oral steroids or inhaled steroids",
        "use of corticosteroid given systemically (oral) OR use of inhaled corticosteroid",
    ),
    ("- Heart failure, NYHA class IV", "heart failure AND NYHA class 4"),
    ("+ 0-2 prior lines of chemotherapy", "at most 2 lines of chemotherapy"),
    (
        "+ No infection requiring antibiotics or antivirals",
        "NOT (infection AND (use of antibiotic OR use of antiviral))",
    ),
    (
        "- Blood pressure > 170 mmHg systolic or > 95 mmHg diastolic",
        "systolic blood pressure above 170 mmHg OR diastolic blood pressure above 95 mmHg",
    ),
    ("- Cataract or refractive surgery", "cataract surgery OR refractive surgery"),
    ("- Fracture or surgical intervention in the wrist", "fracture (wrist) OR surgery (wrist)"),
    ("+ No chemotherapy for this or any other cancer", "NOT use of chemotherapy (for this or any other cancer)"),
    ("- Colitis that required steroids or current colitis", "(colitis AND use of corticosteroid) OR current colitis"),
    ("+ Weight: BMI below 33", "BMI below 33 kg/m²"),
)
