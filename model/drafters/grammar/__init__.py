"""Criterion text, parsed into rules."""
