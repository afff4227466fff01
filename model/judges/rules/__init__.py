"""Judging a rule against a chart, in three-valued logic."""
