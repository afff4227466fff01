"""Tenses and windows."""

from tests.model.drafters.grammar.reading import readings

test_tenses = readings(
    ("- Stroke at any time", "history of stroke"),
    ("- Current or past alcohol dependence", "history of alcohol use disorder"),
    ("- Currently taking lithium", "current use of lithium"),
    ("+ Scheduled for colonoscopy", "planned colonoscopy"),
    ("- Suspected endocarditis", "known or suspected endocarditis"),
)

test_windows = readings(
    ("- Pancreatitis in the past year", "pancreatitis within the last 1 year"),
    (
        "- Stroke or seizure in preceding 9 months",
        "stroke within the last 9 months OR seizure within the last 9 months",
    ),
    ("- Antibiotics during the 5 weeks before enrolment", "use of antibiotic within the last 5 weeks"),
    ("- Aspirin within 10 days before colonoscopy", "use of aspirin within the last 10 days"),
    ("- Bleeding for 2 months before screening", "bleeding within the last 2 months"),
    ("+ Metformin for 2 months before screening", "use of metformin for at least 2 months"),
    ("+ Asthma diagnosed within the last 2 years", "asthma begun within the last 2 years"),
    (
        "- Anticoagulants, including apixaban, within 8 days",
        "use of anticoagulant within the last 8 days OR use of apixaban within the last 8 days",
    ),
)

test_washouts = readings(
    ("+ At least 5 weeks since radiotherapy", "NOT radiation therapy within the last 5 weeks"),
    (
        "+ Chemotherapy must have been completed at least 5 weeks before screening",
        "NOT any use of chemotherapy within the last 5 weeks",
    ),
    (
        "+ Must have stopped aspirin or warfarin at least 9 days before screening",
        "NOT (use of aspirin within the last 9 days OR use of warfarin within the last 9 days)",
    ),
    ("+ Antipsychotic-free for at least 3 weeks", "NOT any use of antipsychotic within the last 3 weeks"),
    (
        "- Chemotherapy within 3 weeks (7 weeks for mitomycin)",
        "use of chemotherapy within the last 3 weeks (except mitomycin) OR use of mitomycin within the last 7 weeks",
    ),
)

test_other_windows = readings(
    ("- Rifampin over the five months prior to entry", "use of rifampin within the last 5 months"),
    ("- Vaccination in the month before screening", "use of vaccine within the last 1 month"),
    ("- Recent (less than 40 days) stroke", "stroke (recent) within the last 40 days"),
    ("- Initiation of a statin within 5 weeks", "use of statin begun within the last 5 weeks"),
    (
        "- Insulin for over 2 weeks in the past year",
        "use of insulin [to confirm: for over 2 weeks] within the last 1 year",
    ),
    ("+ Sciatica for less than 9 weeks", "sciatica begun within the last 9 weeks"),
    ("- Falls (≥ 3 in the past year)", "fall [to confirm: ≥ 3 times] within the last 1 year"),
    ("- Requires transfusion", "current transfusion"),
    ("+ At least 3-5 weeks since finasteride", "NOT use of finasteride within the last 3 weeks"),
    ("+ Chronic gout (i.e., over 2 years)", "gout (chronic) for at least 2 years"),
    ("- Surgery in the next 4 months", "planned surgery"),
    ("- Surgery within 4 months after baseline", "planned surgery"),
    ("- Current diagnosis or history of gout", "history of gout"),
)
