"""The third of each labelled set that is reported apart. None of its errors was read while building the models."""

import hashlib

PARTS = {"all": (False, True), "two thirds": (False,), "set aside": (True,)}


def is_set_aside(patient_or_study: str) -> bool:
    return int(hashlib.sha256(patient_or_study.encode()).hexdigest()[:12], 16) % 3 == 0
