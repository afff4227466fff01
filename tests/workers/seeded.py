"""The real app, with the phrase classifier that TEST_CLASSIFIER names: the shipped one needs a download."""

import os
from functools import partial
from pathlib import Path

import model.models
from workers import app

__all__ = ["app"]

model.models.PhraseClassifier = partial(model.models.PhraseClassifier, path=Path(os.environ["TEST_CLASSIFIER"]))
