"""Which relative some words or codes name."""

import re
from dataclasses import dataclass
from functools import cache

from model.terminology.datafiles import read_rows, values

# Names that only borrow a relative's word, and a relative who is the source of the news or the cause of the trouble.
_NOT_THEIRS = re.compile(
    r"sister (?:mary )?joseph\w*|(?:intimate|sexual|sex) partner|daughter (?:cyst|vessel)|parent (?:vessel|artery)"
    r"|parent child|single parent|(?:nursing|lactating|expectant|breast ?feeding) mother"
    r"|(?:per|by|according to|lives with|death of|loss of|caring for|conflict with) (?:her |his |the |a )?\w+"
)
# SNOMED CT and ICD-9 call a pregnant patient "mother".
_OF_A_MOTHER = re.compile(r"pregnan|childbirth|puerper|partum|trimester|deliver|gestational")
_OF_A_BABY = re.compile(r"infant|newborn|neonat|baby|fetus|born to|child of")


@dataclass(frozen=True, slots=True)
class Relation:
    name: str
    degree: int | None  # 1 for a parent, sibling or child; 0 for no blood relative; None if it is not said


ANY_RELATIVE = Relation("relative", None)


def relation_in(text: str) -> Relation | None:
    """The relative whom a diagnosis's display is about, if it is about one."""
    words = _NOT_THEIRS.sub(" ", _plain(text))
    if _OF_A_MOTHER.search(words) and not _OF_A_BABY.search(words):
        words = re.sub(r"\b(?:in|of) (?:the )?mother\b", " ", words)
    by_words, _, pattern = _relations()
    found = [by_words[wording] for wording in pattern.findall(words)]
    return next((each for each in found if each != ANY_RELATIVE), next(iter(found), None))


def relation_named(text: str) -> Relation:
    """The relative in the words and codes of a record's own field for that."""
    _, by_code, _ = _relations()
    coded = (by_code[word] for word in text.split() if word in by_code)
    return next(coded, None) or relation_in(text) or by_code.get(text.strip().upper(), ANY_RELATIVE)


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("-", " ").split())


@cache
def _relations() -> tuple[dict[str, Relation], dict[str, Relation], re.Pattern[str]]:
    rows = [(Relation(r["relation"], int(r["degree"]) if r["degree"] else None), r) for r in read_rows("relatives")]
    by_words = {wording: relation for relation, row in rows for wording in values(row["words"])}
    by_code = {code: relation for relation, row in rows for code in values(row["codes"])}
    choices = "|".join(map(re.escape, sorted(by_words, key=len, reverse=True)))
    return by_words, by_code, re.compile(rf"\b({choices})s?\b")
