"""Numbers, units, limits of normal, grades and results in words."""

from tests.model.drafters.grammar.reading import readings

test_limits = readings(
    ("+ Hemoglobin no less than 9.5 g/dL", "hemoglobin at least 9.5 g/dL"),
    ("- Platelets below 60,000/mm3", "platelet count below 60,000 /µL"),
    ("+ ANC >= 1200 mm^3", "absolute neutrophil count at least 1200 /µL"),
    ("+ HbA1c between 6.5% and 9%", "HbA1c 6.5 to 9 %"),
    ("+ 27 < BMI < 42", "BMI above 27 kg/m² and below 42 kg/m²"),
    ("- BMI above the 97th percentile", "BMI percentile above 97 %"),
    (
        "- Blood pressure > 170/105 mmHg",
        "systolic blood pressure above 170 mmHg OR diastolic blood pressure above 105 mmHg",
    ),
    ("+ Initial hemoglobin concentration < 95 g/L", "hemoglobin below 95 g/L"),
    ("+ Patient's weight must be at least 35 kg", "weight at least 35 kg"),
    ("+ At least 20 pack-years of smoking", "pack-years at least 20"),
)

test_limits_of_normal = readings(
    ("- Creatinine 2 times higher than the upper limit of normal", "creatinine above 2 × the upper limit of normal"),
    ("- Creatinine > 2 times above the upper limit of normal", "creatinine above 2 × the upper limit of normal"),
    ("+ Lipase less than twice normal", "lipase below 2 × the upper limit of normal"),
    ("+ Normal creatinine, defined as creatinine < 1.4 mg/dL", "creatinine below 1.4 mg/dL"),
    ("- ALT > 4xULN", "ALT above 4 × the upper limit of normal"),
    ("+ Creatinine within the upper limit of normal", "creatinine at most 1 × the upper limit of normal"),
    ("- Lipase above normal", "lipase above 1 × the upper limit of normal"),
    (
        "+ ALT ≤ 80 U/L (≤ 160 U/L with liver metastases)",
        "ALT at most 80 U/L UNLESS (liver metastases AND ALT at most 160 U/L)",
    ),
    ("+ Bilirubin < 2 mg/dL unless due to Gilbert's syndrome", "total bilirubin below 2 mg/dL UNLESS Gilbert syndrome"),
)

test_numbers_that_share_a_name = readings(
    ("- QTc > 460 ms in men or > 480 ms in women", "(male AND QTc above 460 ms) OR (female AND QTc above 480 ms)"),
    ("+ Weight: men ≥ 55 kg, women ≥ 48 kg", "(male AND weight at least 55 kg) OR (female AND weight at least 48 kg)"),
    ("+ Albumin > 3 g/dL Creatinine < 1.8 mg/dL", "albumin above 3 g/dL AND creatinine below 1.8 mg/dL"),
    ("- Fever above 38.3 °C", "temperature above 38.3 °C"),
    ("- Anemia (< 8.5 g/dL)", "hemoglobin below 8.5 g/dL"),
    ("- Severe renal impairment (eGFR < 25 mL/min)", "eGFR below 25 mL/min"),
)

test_scales = readings(
    ("+ Performance status 0-1", "ECOG performance status 0 to 1"),
    ("+ ECOG 0, 1 or 2", "ECOG performance status 0 or 1 or 2"),
    (
        "+ UACR over 30 mg/g.cr. and under 3500 mg/g Cr",
        "urine albumin-to-creatinine ratio above 30 mg/g and below 3500 mg/g",
    ),
    (
        "+ Karnofsky/Lansky ≥ 70%",
        "Karnofsky performance status at least 70 % OR Lansky performance status at least 70 %",
    ),
    ("- Class III or IV heart failure", "heart failure AND NYHA class 3 or 4"),
    ("+ Stage II-III colon cancer", "stage II to III AND colon cancer"),
    ("- Diarrhea above grade 1", "diarrhea (above grade 1)"),
    (
        "- Grade 3 or higher peripheral neuropathy or hearing loss",
        "peripheral neuropathy (Grade 3 or higher) OR hearing loss (Grade 3 or higher)",
    ),
)

test_results_in_words = readings(
    ("+ ER+ and HER2-", "ER positive AND NOT HER2 positive"),
    ("+ ER- or PR-positive", "ER positive OR PR positive"),
    ("- Positive laboratory test for HBsAg or HCV antibody", "HBsAg positive OR HCV antibody positive"),
    ("+ Negative for hepatitis B (HBsAg)", "NOT hepatitis B"),
    ("+ A normal mammogram", "mammography (normal)"),
)
