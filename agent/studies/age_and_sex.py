"""A study's age and sex fields, as criteria."""

import math
import re

from model.errors import InputError
from model.study import Criterion, Section

_AGE = re.compile(r"(\d{1,4}(?:[.,]\d{1,2})?) ?(?:(y|mo|w|d|h|mi)[a-z]*\.?)?(?: old)?")
_UNITS = {"y": "year", "mo": "month", "w": "week", "d": "day"}
_PER_DAY = {"h": 24, "mi": 24 * 60}
_UNSET = ("", "n/a", "na", "none", "null", "~", "no limit")
_SEXES = {
    **dict.fromkeys(("female", "females", "f", "women"), "female"),
    **dict.fromkeys(("male", "males", "m", "men"), "male"),
    **dict.fromkeys(("all", "any", "both", *_UNSET), ""),
}


def limit_criteria(*, min_age: str, max_age: str, sex: str) -> tuple[Criterion, ...]:
    bounds = [bound for bound in (_bound("least", min_age), _bound("most", max_age)) if bound]
    texts = [f"Age {' and '.join(bounds)}"] if bounds else []
    if (only := _SEXES.get(sex.strip().lower())) is None:
        raise InputError(f"The sex {sex!r} is not understood. Use female, male or all.")
    if only:
        texts.append(f"Sex: {only}")
    return tuple(Criterion(Section.INCLUSION, text, is_limit=True) for text in texts)


def _bound(end: str, age: str) -> str:
    said = " ".join(age.lower().split())
    if said in _UNSET:
        return ""
    if not (found := _AGE.fullmatch(said)):
        raise InputError(f"The age {age!r} is not understood. Write it as '18 years' or '6 months'.")
    count, unit = float(found[1].replace(",", ".")), found[2] or "y"
    if unit in _PER_DAY:  # charts date a birth to the day, so round outward and lose nobody
        count, unit = (math.floor if end == "least" else math.ceil)(count / _PER_DAY[unit]), "d"
    return f"at {end} {count:g} {_UNITS[unit]}{'' if count == 1 else 's'}"
