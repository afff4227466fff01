"""Reading clinical notes."""
