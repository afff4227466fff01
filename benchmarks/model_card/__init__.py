"""Measures both models, and rewrites the tables of the model card."""
