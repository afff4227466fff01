"""Reading from a FHIR server: transport, sign-in, search, cohorts and Bulk Data export."""
