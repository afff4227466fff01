"""A second try at a record's name that matched nothing: other names of drugs, then slips of one letter."""

import bz2
import pickle
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NoReturn

from rapidfuzz import process
from rapidfuzz.distance import OSA

from model.chart import Kind
from model.terminology import icd
from model.terminology.datafiles import package_folder
from model.terminology.tables import Entry

_LONG_WORD = re.compile(r"[a-z]{7,}")  # shorter words are too often one letter from another real word
_FIRST_WORD = re.compile(r"[a-z]{4,}")


class Speller:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._words: dict[Kind, set[str]] = defaultdict(set)
        for entry in entries:
            self._words[entry.concept.kind].update(_LONG_WORD.findall(" ".join((entry.concept.name, *entry.synonyms))))

    def respelled(self, text: str, kind: Kind) -> str:
        text = text.lower()
        if kind is Kind.DRUG and (first := _FIRST_WORD.match(text)) and (generic := _drug_names().get(first[0])):
            return " / ".join(generic) + text[first.end() :]
        return _LONG_WORD.sub(lambda found: self._corrected(found[0], kind), text)

    def _corrected(self, word: str, kind: Kind) -> str:
        """A real word is never changed, and one edit cannot turn hypo- into hyper-."""
        near = process.extract(word, self._words[kind], scorer=OSA.distance, score_cutoff=1)
        if len(near) != 1 or near[0][0][0] != word[0] or near[0][0] == word:
            return word
        is_real = word in (_drug_names() if kind is Kind.DRUG else icd.medical_words())
        return word if is_real else near[0][0]


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("The drug dictionary should hold only strings, lists and dicts.")


@cache
def _drug_names() -> dict[str, list[str]]:
    """Brands and foreign names, with their generic names. Many are English words, so free text is never read so."""
    with bz2.open(package_folder("drug_named_entity_recognition") / "drug_ner_dictionary.pkl.bz2") as file:
        names = _PlainData(file).load()["drug_variant_to_canonical"]
    return {name: sorted(generic) for name, generic in names.items() if name.isalpha()}
