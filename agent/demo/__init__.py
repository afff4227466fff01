"""Invented patients and studies, for the demo, for training and for load tests."""

from pathlib import Path

STUDIES = Path(__file__).parent / "studies"
SEED = 7  # among its first 200 patients are washouts, a birthday and deaths
PATIENTS = 200
