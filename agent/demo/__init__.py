"""Invented patients and studies, for the demo, for training and for load tests."""

from pathlib import Path

STUDIES = Path(__file__).parent / "studies"
SEED = 1
PATIENTS = 200
