"""FHIR resources to a Chart. Start at `chart.build_chart`."""
