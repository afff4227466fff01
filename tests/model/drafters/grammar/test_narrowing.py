"""Degrees, sites, causes, routes, doses and the course of a disease."""

from tests.model.drafters.grammar.reading import readings

test_degrees_and_sites = readings(
    ("- Weight loss of more than 10%", "weight loss [to confirm: more than 10%]"),
    ("- Moderate to severe psoriasis", "psoriasis (moderate or severe)"),
    ("- Severe, uncontrolled asthma", "asthma (severe) (uncontrolled)"),
    ("- Congenital or acquired anemia", "anemia"),
    ("- Amputation of the hand or foot", "amputation (hand or foot)"),
    ("- Tumor bleeding", "bleeding (Tumor)"),
    ("+ Disease in bone marrow (at least 5% blasts)", "bone marrow blasts at least 5 %"),
    ("- Rectocele", "pelvic organ prolapse (Rectocele)"),
    ("- Cancer that is currently active", "current cancer"),
    ("- Prior lumbar spine surgery", "history of lumbar surgery"),
    (
        "- Chemotherapy within 4 weeks or 5 half-lives, whichever is longer",
        "use of chemotherapy within the last 4 weeks",
    ),
    (
        "- Cancer other than melanoma within 5 years, except lymphoma",
        "cancer within the last 5 years (except melanoma, lymphoma)",
    ),
    (
        "+ Received adjuvant chemotherapy or radiotherapy",
        "any use of chemotherapy (adjuvant) OR history of radiation therapy",
    ),
    ("+ Stage IIIB~IV lung cancer", "stage IIIB to IV AND lung cancer"),
    ("- Steroid-induced gout", "gout (Steroid-induced)"),
    ("- Anemia due to hemolysis", "anemia (due to hemolysis)"),
)

test_cancer = readings(
    ("+ Locally advanced or metastatic melanoma", "(locally advanced disease OR metastatic disease) AND melanoma"),
    ("+ Non-metastatic melanoma", "NOT metastatic disease AND melanoma"),
    ("+ Relapsed or refractory disease", "the study's disease (recurrent or refractory)"),
    ("+ Stage IV melanoma or recurrent", "(stage IV AND melanoma) OR recurrent disease"),
    (
        "+ Previously untreated Hodgkin lymphoma",
        "no line of therapy AND Hodgkin lymphoma",
    ),
    ("+ Untreated advanced melanoma", "no line of therapy for advanced disease AND advanced disease AND melanoma"),
    ("+ Chemotherapy-naive melanoma", "no line of chemotherapy AND melanoma"),
    (
        "+ No chemotherapy for recurrent or metastatic disease",
        "no line of chemotherapy for advanced disease",
    ),
    ("+ At most 2 prior lines of chemotherapy", "at most 2 lines of chemotherapy"),
    ("+ Progressed on docetaxel", "progression on docetaxel"),
)

test_drugs = readings(
    (
        "- Allergy to drugs of similar chemical or biologic composition to imatinib",
        "allergy to drug [to confirm: drugs of similar chemical or biologic composition] OR allergy to imatinib",
    ),
    ("- Oral or intravenous antibiotics", "use of antibiotic given systemically"),
    ("- Topical or systemic tacrolimus", "use of tacrolimus given topically OR use of tacrolimus given systemically"),
    (
        "- Corticosteroids (more than 15 mg prednisone or equivalent)",
        "use of corticosteroid [to confirm: more than 15 mg prednisone or equivalent]",
    ),
    ("- Diabetes requiring insulin", "diabetes mellitus AND use of insulin"),
    ("- Allergic to the study drug", "allergy to drug [to confirm: the study drug]"),
    (
        "- Allergy to compounds similar to aspirin",
        "allergy to drug [to confirm: compounds similar] OR allergy to aspirin",
    ),
)

test_rates = readings(
    ("- More than 3 alcoholic drinks per day", "alcohol use [to confirm: More than 3 alcoholic drinks per day]"),
    ("- Use of triptans on at least 9 days a month", "use of triptan [to confirm: at least 9 days a month]"),
    ("+ Smokes fewer than 8 cigarettes per day", "NOT smoking [to confirm: at least 8 /day]"),
)

test_places_and_objects = readings(
    ("- Surgery in the lumbar region", "surgery (lumbar spine)"),
    ("- Resection of a brain tumor", "resection (of a brain tumor)"),
    ("- Malignant skin disorders", "skin disease (Malignant)"),
    ("- Aspirin- or NSAID-induced urticaria", "urticaria (Aspirin- or NSAID-induced)"),
    ("- Prior surgical debulking", "history of cytoreductive surgery"),
    ("- Shoulder disorders", "musculoskeletal disease (shoulder)"),
    ("+ Completed over 7 weeks of physical therapy", "history of physical therapy [to confirm: for over 7 weeks]"),
    ("- Sleepwalking", "sleepwalking"),
)

test_absence = readings(
    ("+ Adequate renal and hepatic function", "NOT renal impairment (severe) AND NOT hepatic impairment (severe)"),
    ("+ Normal kidney function", "NOT renal impairment"),
    ("- Poor bone marrow reserve", "cytopenia (severe)"),
    ("+ Afebrile adults", "NOT fever AND age at least 18 years"),
)
