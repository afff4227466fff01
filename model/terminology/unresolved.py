"""Records that could be anything of their kind. Such a record is not silence."""

import re
from collections.abc import Sequence
from functools import cache

from model.chart import Coding, Kind
from model.terminology import displays
from model.terminology.codes import System, code_system
from model.terminology.datafiles import read_rows, values, word_list

_ONLY_A_CODE = re.compile(r"[^\sa-z]*\d[^\sa-z]*|[\W\d]*|[a-z]?[\d.]+|[\da-f-]{32,}")
# Imaging, laboratory tests, office visits and quality measures, which billing sends by the hundred with no display.
_ROUTINE_CPT = re.compile(r"7[0-6]\d{3}|8\d{4}|99[2-4]\d\d|3641[56]|9300\d|93010|9047\d|\d{4}F")


def says_nothing(kind: Kind, names: Sequence[str], codings: Sequence[Coding]) -> bool:
    """Of a record in which no concept was found.

    A diagnosis or a procedure whose name we can read and do not know is taken to be something else. A drug or an
    allergen is not, because its name may be a brand of one that we know.
    """
    readable = [name for name in names if not _ONLY_A_CODE.fullmatch(name) and name.lower() not in word_list("no name")]
    if kind is Kind.ALLERGY:
        return not displays.says("not a drug", *readable)
    if kind is Kind.DRUG:
        return not displays.says("no medicine", *readable)
    is_routine = any(code_system(each.system) is System.CPT and _ROUTINE_CPT.fullmatch(each.code) for each in codings)
    return not (readable or is_routine)


def class_by_stem(name: str) -> str:
    """The class that the ending of a generic name tells: "zorbaxaban" is a factor Xa inhibitor."""
    words = re.findall(r"[a-z]+", name.lower())
    return next((id for stems, id in _stems() for word in words if word.endswith(stems)), "")


@cache
def _stems() -> list[tuple[tuple[str, ...], str]]:
    return [(tuple(values(row["stems"])), f"drug:{row['class']}") for row in read_rows("stems")]
