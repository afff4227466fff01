"""What a coded record means. Its code decides; its display may narrow that, and stands in for an unknown code."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from model.chart import Coding, Kind
from model.terminology import displays, icd
from model.terminology.codes import CodeIndex, System, bare, code_system, essential, most_specific
from model.terminology.concept import Concept, Meaning
from model.terminology.datafiles import read_rows, values
from model.terminology.diagnoses import MAY_BE_TALK, with_wording
from model.terminology.imported import SiteCode, site_key
from model.terminology.lexicon import Concepts, Lexicon
from model.terminology.specimens import placed
from model.terminology.spelling import Speller
from model.terminology.tables import ROOTS, Entry
from model.terminology.unresolved import says_nothing

_VACCINE = "drug:vaccine"
_NO_DISEASE = (
    "Z0184",
    "Z03",
    "Z11",
    "Z12",
    "Z13",
    "Z20",
    "Z23",
    "Z28",
    "Z29",
    "Z31",
    "Z70",
    "Z71",
    "Z80",
    "Z81",
    "Z82",
    "Z83",
    "Z84",
)
_LEFT_IN_PLACE = frozenset(
    f"procedure:{name}"
    for name in ("implanted device", "colostomy", "ileostomy", "gastric banding", "tubal ligation", "vasectomy")
)
_LIKE_ICD10 = re.compile(r"[A-TV-Z]\d\d\.\d\w{0,3}")
_READERS = {
    Kind.DIAGNOSIS: displays.diagnoses,
    Kind.DRUG: displays.drugs,
    Kind.PROCEDURE: displays.procedures,
    Kind.OBSERVATION: displays.measurements,
}


class Resolver:
    def __init__(self, entries: Mapping[str, Entry], lexicon: Lexicon, site: Mapping[str, SiteCode]) -> None:
        self._entries = entries
        self._lexicon = lexicon
        self._site = site
        self.codes = CodeIndex(entries.values())
        self._statuses = [(bare(c), row["concept"]) for row in read_rows("status_codes") for c in values(row["codes"])]

    def resolve(self, record_kind: Kind, text: str, codings: Sequence[Coding], route: str, specimen: str) -> Meaning:
        kind = Kind.DRUG if record_kind is Kind.ALLERGY else record_kind
        codings = [_with_system(kind, coding) for coding in codings]
        described = [self._description(kind, coding) for coding in codings]
        written = (text, *(coding.display for coding in codings), *described)
        whole = list(dict.fromkeys(displays.without_tag(name) for name in written if name.strip()))
        whole = whole or [coding.code for coding in codings if not code_system(coding.system)]
        name = whole[0] if whole else next((coding.code for coding in codings), "")
        parts = [displays.own_part(each, self._lexicon) if kind is Kind.DIAGNOSIS else (each, True) for each in whole]
        names = [part for part, _ in parts]

        coded = essential(concept for coding in codings for concept in self._coded(kind, coding))
        if kind is Kind.DIAGNOSIS and names and not any(described) and displays.is_about_something_else(names[0]):
            coded = ()
        if coded:
            concepts = self._narrowed(kind, coded, names)
            if kind is Kind.DIAGNOSIS and all(concept.kind is not kind for concept in coded):  # "Colostomy infection"
                concepts += tuple(c for c in self._uncoded(kind, described, described) if c.kind is kind)
        else:
            concepts = () if _is_no_disease(kind, codings) else self._uncoded(kind, names, described)
        parents = self._parents(kind, concepts, codings)
        meaning = Meaning(
            concepts=concepts,
            name=name,
            path=(*(parents or (ROOTS[kind], name, name)), name),
            placed=parents is not None,
            doubt="" if coded or all(is_sure for _, is_sure in parts[:1]) else MAY_BE_TALK,
            unresolved=not concepts and says_nothing(record_kind, whole, codings),
        )
        match record_kind:
            case Kind.DIAGNOSIS:
                codes = [bare(code) for coding in codings for choices in _as_icd10(coding) for code in choices]
                meaning = replace(
                    meaning, allergens=self._allergens(names), of_relative=self._of_relative(whole, names)
                )
                return with_wording(meaning, names, described, coded=coded, icd10=codes, lexicon=self._lexicon)
            case Kind.DRUG:
                label = " ; ".join(names)
                drugs = tuple(drug for drug in concepts if not displays.is_flush(label, route, drug))
                way = displays.route(route, label, concepts)
                return replace(meaning, concepts=(*drugs, *self._combinations(drugs)), route=way)
            case Kind.PROCEDURE:
                return _of_procedure(meaning)
            case Kind.OBSERVATION if concepts:
                tests, doubt = placed(
                    concepts[0],
                    names=names,
                    codings=codings,
                    specimen=specimen,
                    is_coded=bool(coded),
                    lexicon=self._lexicon,
                )
                return replace(meaning, concepts=tests, doubt=doubt)
            case Kind.ALLERGY:
                return replace(meaning, concepts=(*concepts, *self._combinations(concepts)))
        return meaning

    def _of_relative(self, names: Sequence[str], own_parts: Sequence[str]) -> Concepts:
        others = (name if name == own else name.removeprefix(own) for name, own in zip(names, own_parts, strict=True))
        return next(filter(None, (displays.diagnoses_of_relative(name, self._lexicon) for name in others)), ())

    def _combinations(self, drugs: Concepts) -> Iterator[Concept]:
        """The products that the ingredients of one record make."""
        held = {id for drug in drugs for id in drug.ancestors}
        for product in self._products if len(drugs) > 1 else ():
            if product not in drugs and product.ancestors - {product.id} <= held:
                yield product

    @cached_property
    def _products(self) -> list[Concept]:
        return [entry.concept for entry in self._entries.values() if "combination" in entry.concept.tags]

    def _description(self, kind: Kind, coding: Coding) -> str:
        if imported := self._site.get(site_key(coding.system, coding.code)):
            return imported.name
        return icd.describe(kind, _system(kind, coding), coding.code)

    def _coded(self, kind: Kind, coding: Coding) -> Concepts:
        if imported := self._site.get(site_key(coding.system, coding.code)):
            return tuple(self._entries[id].concept for id in imported.concepts if id in self._entries)
        system = _system(kind, coding)
        if (kind, system) == (Kind.DRUG, System.CVX):
            return self.codes.concepts(kind, System.CVX, coding.code) or (self._entries[_VACCINE].concept,)
        if kind is Kind.DIAGNOSIS and (choices := _as_icd10(coding)):
            return tuple(concept for codes in choices for concept in self._common_to(codes))
        return self.codes.concepts(kind, system, coding.code) if system else ()

    def _common_to(self, icd10_codes: Sequence[str]) -> Concepts:
        """What holds whichever of the codes is the right one."""
        first, *others = map(self._icd10, icd10_codes)
        if not others:
            return first
        ids = [{id for concept in concepts for id in concept.ancestors} for concepts in (first, *others)]
        shared = (self._entries[id] for id in sorted(set.intersection(*ids)))
        return most_specific(entry.concept for entry in shared if not entry.is_root)

    def _icd10(self, code: str) -> Concepts:
        statuses = (self._entries[id].concept for prefix, id in self._statuses if bare(code).startswith(prefix))
        return (*statuses, *self.codes.concepts(Kind.DIAGNOSIS, System.ICD10, code))

    def _narrowed(self, kind: Kind, coded: Concepts, names: Sequence[str]) -> Concepts:
        """C71.9 is a brain cancer, and its display may say which."""
        if kind is Kind.OBSERVATION:
            return coded[:1]
        if any(map(displays.offers_choices, names)):
            return coded
        named = (concept for name in names for concept in _READERS[kind](name, self._lexicon))
        return essential((*(concept for concept in named if any(map(concept.is_a, coded))), *coded))

    def _uncoded(self, kind: Kind, names: Sequence[str], described: Sequence[str]) -> Concepts:
        if kind is Kind.DIAGNOSIS and any(map(displays.is_about_something_else, (*names[:1], *described))):
            return ()
        for name in names:
            if concepts := _READERS[kind](name, self._lexicon):
                return concepts
        if names and not any(described):
            return _READERS[kind](self._speller.respelled(names[0], kind), self._lexicon)
        return ()

    def _allergens(self, names: Sequence[str]) -> Concepts:
        if any(map(displays.is_about_something_else, names)):
            return ()
        return next(filter(None, (displays.allergens(name, self._lexicon) for name in names)), ())

    def _parents(self, kind: Kind, concepts: Concepts, codings: Sequence[Coding]) -> tuple[str, str, str] | None:
        """Our own tree where it can, so that a disease has one path in every code system; else ICD's."""
        if concepts:
            return self._entries[concepts[0].id].levels
        codes = (choices[0][0] for coding in codings if kind is Kind.DIAGNOSIS and (choices := _as_icd10(coding)))
        return next(filter(None, map(icd.parents, codes)), None)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._entries.values())


def _of_procedure(meaning: Meaning) -> Meaning:
    name = meaning.name
    is_left_in = any(not _LEFT_IN_PLACE.isdisjoint(concept.ancestors) for concept in meaning.concepts)
    is_state = displays.is_past(name) or displays.says("procedure status", name)
    return replace(meaning, is_state=is_state, undone=is_left_in and displays.says("undone", name))


def _with_system(kind: Kind, coding: Coding) -> Coding:
    """A diagnosis code that names no system is taken for ICD-10-CM only if it is written like one, with its dot."""
    is_icd10 = kind is Kind.DIAGNOSIS and not coding.system and _LIKE_ICD10.fullmatch(coding.code)
    return replace(coding, system=System.ICD10) if is_icd10 else coding


def _system(kind: Kind, coding: Coding) -> System | None:
    system = code_system(coding.system)
    return System.PCS if (kind, system) == (Kind.PROCEDURE, System.ICD10) else system


def _as_icd10(coding: Coding) -> list[list[str]]:
    system = code_system(coding.system)
    if system is System.ICD9:
        return icd.from_icd9(coding.code)
    return [[coding.code]] if system is System.ICD10 else []


def _is_no_disease(kind: Kind, codings: Sequence[Coding]) -> bool:
    """Whether its ICD code is for a screening, a contact or the like, whatever disease its words name."""
    codes = [bare(choices[0]) for coding in codings if kind is Kind.DIAGNOSIS for choices in _as_icd10(coding)]
    return bool(codes) and all(code.startswith(_NO_DISEASE) for code in codes)
