"""What the pages call things."""

from typing import NamedTuple

from agent.store.results import Mark
from agent.store.tables.recruitment import Channel, Party
from agent.store.tables.results import ConsentStep, StaffStatus, Stage
from agent.store.views import Sort, View
from model.screening import Basis, Verdict
from model.study import Section


class Sign(NamedTuple):
    """Each mark has a shape of its own, so that none is told by colour alone."""

    glyph: str
    meaning: str


MARKS = {
    Mark.SATISFIED: Sign("✓", "in favour, by a record or by staff"),
    Mark.SILENT: Sign("–", "in favour, as nothing is recorded"),
    Mark.SUGGESTED: Sign("≈", "suggested in favour by a model"),
    Mark.DOUBTED: Sign("!", "doubted, with no record"),
    Mark.TO_VERIFY: Sign("V", "to verify, as a quote may rule out"),
    Mark.UNKNOWN: Sign("?", "unknown"),
    Mark.FOR_PERSON: Sign("P", "for a person"),
    Mark.ASIDE: Sign("·", "for another arm"),
    Mark.BLOCKING: Sign("✕", "rules out"),
}

# "Met" would read as good news beside an exclusion.
VERDICTS = {
    Section.INCLUSION: {Verdict.MET: "Met", Verdict.NOT_MET: "Not met", Verdict.UNKNOWN: "Unknown"},
    Section.EXCLUSION: {Verdict.NOT_MET: "Does not apply", Verdict.MET: "Applies", Verdict.UNKNOWN: "Unknown"},
}

# What a model suggests is never said in the words of a finding.
SUGGESTIONS = {
    Section.INCLUSION: {Verdict.MET: "May be met", Verdict.NOT_MET: "May not be met", Verdict.UNKNOWN: "Unknown"},
    Section.EXCLUSION: {Verdict.NOT_MET: "May not apply", Verdict.MET: "May apply", Verdict.UNKNOWN: "Unknown"},
}

BASES = {
    Basis.RECORD: "On record",
    Basis.REVIEWER: "Corrected by staff",
    Basis.NO_RECORD: "Nothing recorded",
    Basis.MODEL: "A model's suggestion, not a record",
    Basis.NONE: "",
}

# In the order of the way from a match to enrolment.
STAGES: dict[Stage, str] = {
    StaffStatus.SCREENING: "Screening",
    StaffStatus.ELIGIBLE: "Eligible",
    StaffStatus.INELIGIBLE: "Ineligible",
    StaffStatus.SNOOZED: "Snoozed",
    ConsentStep.PHYSICIAN_ASKED: "Physician asked",
    ConsentStep.PHYSICIAN_AGREED: "Physician agreed",
    ConsentStep.PHYSICIAN_REFUSED: "Physician refused",
    ConsentStep.APPROACHED: "Approached",
    ConsentStep.CONSENTED: "Consented",
    StaffStatus.DECLINED: "Declined",
    StaffStatus.ENROLLED: "Enrolled",
    ConsentStep.SCREEN_FAILURE: "Screen failure",
}

# The decision form's groups, and each stage's key.
STAGE_GROUPS: dict[str, dict[Stage, str]] = {
    "Chart review": {
        StaffStatus.SCREENING: "1",
        StaffStatus.ELIGIBLE: "2",
        StaffStatus.INELIGIBLE: "3",
        StaffStatus.SNOOZED: "6",
    },
    "Physician": {
        ConsentStep.PHYSICIAN_ASKED: "7",
        ConsentStep.PHYSICIAN_AGREED: "8",
        ConsentStep.PHYSICIAN_REFUSED: "",
    },
    "Patient": {
        ConsentStep.APPROACHED: "9",
        StaffStatus.DECLINED: "4",
        ConsentStep.CONSENTED: "0",
        ConsentStep.SCREEN_FAILURE: "",
        StaffStatus.ENROLLED: "5",
    },
}

PARTIES = {Party.PATIENT: "Patient", Party.RELATIVE: "Relative or carer", Party.PHYSICIAN: "Physician"}
CHANNELS = {
    Channel.PHONE: "By phone",
    Channel.IN_PERSON: "In person",
    Channel.MESSAGE: "By message",
    Channel.LETTER: "By letter",
}

RECORDS = {
    "AllergyIntolerance": "Allergy",
    "Condition": "Diagnosis",
    "DiagnosticReport": "Report",
    "DocumentReference": "Note",
    "Encounter": "Visit",
    "Immunization": "Vaccination",
    "MedicationAdministration": "Dose given",
    "MedicationDispense": "Dispensed",
    "MedicationRequest": "Order",
    "MedicationStatement": "Reported use",
    "Observation": "Result",
    "Procedure": "Procedure",
    "ServiceRequest": "Order",
}


class Tab(NamedTuple):
    title: str
    if_empty: str


VIEWS = {
    View.REVIEW: Tab("To review", "Nobody is waiting for review. New candidates appear here after each run."),
    View.PROGRESS: Tab("In progress", "Patients appear here from screening until they enrol."),
    View.LATER: Tab("Eligible later", "Nobody is waiting for a washout to pass, or for a birthday."),
    View.NEAR: Tab("One criterion away", "Nobody is ruled out by just one criterion."),
    View.LACKING: Tab("One part missing", "Nobody lacks a record of just one part of the study's population."),
    View.SNOOZED: Tab("Snoozed", "Snoozed patients wait here, and return for review on the day that you chose."),
    View.FINISHED: Tab("Finished", "Patients who enrolled, declined or were found ineligible appear here."),
    View.ALL: Tab("Everyone", "No patient has been found with what this study is about."),
}

SORTS = {
    Sort.RANK: "Best first",
    Sort.APPOINTMENT: "Next appointment",
    Sort.ADMITTED: "Least time left",
    Sort.NAME: "Name",
    Sort.AGE: "Youngest",
    Sort.MET: "Most met",
    Sort.OPEN: "Fewest open",
    Sort.MATCHING: "Phrase score M",
}

RULE_EXAMPLES = {
    "Diagnoses": ("heart failure", "history of stroke", "history of cancer (except basal cell carcinoma)"),
    "Drugs": ("current use of anticoagulant", "any use of insulin", "allergy to penicillin"),
    "Times": ("stroke within the last 6 months", "asthma for at least 1 year"),
    "Results": ("HbA1c 7 to 10 %", "ALT above 3 x ULN", "hemoglobin below 9 g/dL within the last 14 days"),
    "Changes": ("creatinine rose by at least 0.3 mg/dL within the last 2 days",),
    "Stays and counts": ("currently admitted", "admitted within the last 6 months, at least 3 times"),
    "The patient": ("age 18 to 75 years", "female", "family history of breast cancer"),
    "Codes": ("history of ICD-10 I21, I60-I64", "LOINC 4548-4 above 7 %"),
    "Joining": (
        "(asthma OR bronchiectasis) AND NOT current smoking",
        "AT LEAST 2 OF (hypertension; diabetes mellitus; gout)",
        "hepatitis B UNLESS current use of entecavir",
    ),
    "No chart says": ("[for a person: gives consent]",),
}

SCHEDULES = {
    "0 2 * * *": "Every night at 02:00",
    "0 2 * * 1-5": "Weekdays at 02:00",
    "0 2 * * 1": "Mondays at 02:00",
    "": "Only on request",
}
