"""The resource types that are read, and the part of the chart that each one fills."""

from model.chart import Part, Topic

PARTS = {
    "Patient": Part.PATIENT,
    "Encounter": Part.VISITS,
    "Appointment": Part.VISITS,
    "Condition": Part.DIAGNOSES,
    "MedicationRequest": Part.DRUGS,
    "MedicationStatement": Part.DRUGS,
    "MedicationAdministration": Part.DRUGS,
    "MedicationDispense": Part.DRUGS,
    "Immunization": Part.DRUGS,
    "Medication": Part.DRUGS,
    "Procedure": Part.PROCEDURES,
    "Device": Part.PROCEDURES,
    "ServiceRequest": Part.PROCEDURES,
    "Observation": Part.OBSERVATIONS,
    "Specimen": Part.OBSERVATIONS,
    "FamilyMemberHistory": Part.FAMILY,
    "AllergyIntolerance": Part.ALLERGIES,
    "DocumentReference": Part.NOTES,
    "DiagnosticReport": Part.NOTES,
    "Binary": Part.NOTES,
    "Consent": Part.ANY,
}

# These name no patient: they join the chart of whoever refers to them.
SHARED_TYPES = frozenset({"Medication", "Binary"})
# One of these that names no patient is nobody's record, and no loss: a free slot, a laboratory's analyzer.
MAY_BE_NOBODYS = frozenset({"Appointment", "Device", "Specimen"})
# Many registrations do not cover these. Without one, a chart has no gap, but a notice of what may be missed.
OPTIONAL_TYPES = {
    "Device": "implants such as pacemakers",
    "FamilyMemberHistory": "relatives' illnesses",
    "MedicationDispense": "drugs that were prescribed elsewhere",
    "ServiceRequest": "planned procedures",
    "Specimen": "the fluid that a result is from",
}
# These three are the main record of their subject. Drugs and results have others, so silence there still counts.
TOPICS = {"Device": Topic.IMPLANTS, "FamilyMemberHistory": Topic.RELATIVES, "ServiceRequest": Topic.PLANNED_PROCEDURES}
