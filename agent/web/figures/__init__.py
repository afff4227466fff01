"""What the patient page draws from a chart, worked out apart from its markup."""
