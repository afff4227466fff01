"""The words by which headings and lead lines are told from criteria."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A line made of these alone introduces criteria, and says nothing of its own.
STOCK = _words("""
    a above additional admission admitted all also an and any applicable applies apply are as at be been being below
    can candidate candidates cannot characteristics child children clinical common condition conditions considered
    core criteria criterion did disqualified do does each either eligibility eligible enrol enroll enrolled
    enrollment enrolment enter entered entry every exclude excluded excludes exclusion exclusionary exclusions
    following follows for from fulfil fulfill fulfilled fulfilling fulfills further general groups had has have having
    he her his if in include included includes including inclusion inclusions individual individuals ineligibility
    ineligible into is it items key least list listed main major may meet meeting meets met more must need needs non
    none not of one only or order other overall participant participants participate participating participation
    patient patients people person persons potential present presenting principal protocol qualify required
    requirements research s satisfy satisfying selection shall she should study subject subjects that the their
    these they this those to trial volunteer volunteers was were who will with would you your
""")

# A heading made of these groups criteria by topic. Any other word may name a cohort, so the heading is kept.
TOPICS = (STOCK - {"child", "children", "volunteer", "volunteers"}) | _words("""
    administrative adverse allergies allergy angiographic assessments behavior biologic biological cardiac
    cardiovascular chemotherapy co comorbidities concomitant concurrent consent contraception demographic demographics
    diagnostic disease diseases drug endocrine examination existing experience findings gastrointestinal health
    hematologic hematological hematopoietic hepatic history immunologic immunological informed laboratory medical
    medication medications metabolic miscellaneous neurologic neurological ocular ophthalmic physical population
    preoperative prior psychiatric pulmonary radiotherapy randomisation randomization reaction registration related
    renal reproductive risk safety screening specific status surgery systemic target test therapies therapy treatment
    treatments type
""")

# Some exports add the registry's fields to the text as lines of their own, under whichever heading comes last.
APPENDED_LIMIT = re.compile(r"Healthy volunteers allowed|Must be (FE)?MALE|Must have (minimum|maximum) age of \d+ \w+")

# What stands under one of these is its value ("Age", "18 and over"), and means nothing alone.
FIELDS = ("age", "sex", "gender", "weight", "performance status", "life expectancy", "menopausal status")

# The labels of the National Cancer Institute's PDQ abstracts, whose lines the registry often ran together.
PDQ_LABELS = (
    *("Age", "Sex", "Menopausal status", "Performance status", "Life expectancy", "Hormone receptor status"),
    *("Hematopoietic", "Hematologic", "Hepatic", "Renal", "Cardiovascular", "Pulmonary", "Neurologic", "Immunologic"),
    *("Gastrointestinal", "Metabolic", "Other", "Biologic therapy", "Chemotherapy", "Endocrine therapy"),
    *("Radiotherapy", "Surgery"),
)
# In such a run, one of these with a capital letter begins the next criterion.
PDQ_OPENERS = (
    *("No", "Not", "At least", "Must", "Prior", "Concurrent", "Recovered", "Negative", "Fertile", "Effective"),
    *("Absolute", "Platelet", "Platelets", "Granulocyte", "Hemoglobin", "Bilirubin", "Creatinine", "Alkaline"),
    *("Measurable", "Patients", "Adequate", "HIV negative", "More than", "Greater than", "WBC at least"),
)
