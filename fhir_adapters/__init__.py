"""FHIR in and out: servers and files become charts, and screenings become resources. Private: see `trialsieve`."""
