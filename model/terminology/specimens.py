"""Whose a result is, and what it was measured in. A urine sodium or a donor's hemoglobin is not the patient's blood."""

import re
from collections.abc import Sequence
from functools import cache

from model.chart import Coding, Kind
from model.terminology.codes import System, code_system
from model.terminology.concept import Concept
from model.terminology.datafiles import read_rows, values
from model.terminology.lexicon import Concepts, Lexicon
from model.terminology.measurements import measurement

_SOMEONE_ELSES = re.compile(
    r"\b(?:donor|cord blood|umbilical cord|blood cord|fetus|partner|spouse|paternal|blood product|blood unit"
    r"|apheresis product|quality control|fetal(?! h(?:a?emoglobin|g?b)))\b",
    re.IGNORECASE,
)
_BLOOD = re.compile(r"\b(?:blood|serum|plasma|ser|plas|serpl|bld[avc]?|venous|arterial|capillary|ppp)\b", re.IGNORECASE)
_CONCENTRATION = re.compile(r"/[dmu]?L$")
_ALSO_OF_BLOOD = re.compile(r"(?:phil|cyte|blast) percentage|^hematocrit|^blood pH|^osmolality")
_ALSO_OF_A_FETUS = ("heart rate", "weight", "height", "head circumference")  # or of an ideal, or a goal
_OF_ANOTHER_FLUID = re.compile(r"urin|fecal|sweat|sperm|cotinine")


def placed(
    test: Concept, *, names: Sequence[str], codings: Sequence[Coding], specimen: str, is_coded: bool, lexicon: Lexicon
) -> tuple[Concepts, str]:
    """The test that it really is, if we know one, and any doubt of that. `is_coded`: our tables know its code."""
    if any(map(_SOMEONE_ELSES.search, (specimen, *names))) and not _SOMEONE_ELSES.search(test.name):
        return (), ""
    loincs = [] if is_coded else [each.code for each in codings if code_system(each.system) is System.LOINC]
    if not _is_blood_test(test):
        return (
            test,
        ), "has a code that may be of some other measurement" if loincs and test.name in _ALSO_OF_A_FETUS else ""
    by_code, _, _ = _fluids()
    fluids = (*map(_fluid_in, (specimen, *names)), *map(by_code.get, loincs))
    if fluid := next(filter(None, fluids), None):
        return tuple(each for each in lexicon.named(f"{fluid} {test.name}") if each.kind is Kind.OBSERVATION), ""
    if loincs and not any(map(_BLOOD.search, (specimen, *names))):
        return (test,), "has a code that is not known to be of a blood test"
    return (test,), ""


def _is_blood_test(test: Concept) -> bool:
    known = measurement(test)
    if not known or known.qualitative or _OF_ANOTHER_FLUID.search(test.name):
        return False
    return bool(_CONCENTRATION.search(known.unit) or _ALSO_OF_BLOOD.search(test.name))


def _fluid_in(text: str) -> str | None:
    _, by_words, pattern = _fluids()
    found = pattern.search(text.lower())
    return by_words[found[0]] if found else None


@cache
def _fluids() -> tuple[dict[str, str], dict[str, str], re.Pattern[str]]:
    rows = list(read_rows("fluids"))
    by_code = {code: row["fluid"] for row in rows for code in values(row["codes"])}
    by_words = {wording: row["fluid"] for row in rows for wording in values(row["words"])}
    return by_code, by_words, re.compile(rf"\b(?:{'|'.join(by_words)})\b")
