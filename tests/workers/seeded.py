"""The real app, but the shipped weights accept any encoder of the right width: their own needs a download."""

from model.learned.encoder.cache import Encoders
from workers import app

__all__ = ["app"]

Encoders.trained_with = lambda self, name, *_, **__: self.named(name)
