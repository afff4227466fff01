"""The resource types that are read, and the part of the chart that each one fills."""

from model.chart import Part

PARTS = {
    "Patient": Part.PATIENT,
    "Encounter": Part.VISITS,
    "Appointment": Part.VISITS,
    "Condition": Part.DIAGNOSES,
    "MedicationRequest": Part.DRUGS,
    "MedicationStatement": Part.DRUGS,
    "MedicationAdministration": Part.DRUGS,
    "Immunization": Part.DRUGS,
    "Medication": Part.DRUGS,
    "Procedure": Part.PROCEDURES,
    "Observation": Part.OBSERVATIONS,
    "AllergyIntolerance": Part.ALLERGIES,
    "DocumentReference": Part.NOTES,
    "DiagnosticReport": Part.NOTES,
    "Binary": Part.NOTES,
    "Consent": Part.ANY,
}

# These name no patient: they join the chart of whoever refers to them.
SHARED_TYPES = frozenset({"Medication", "Binary"})
