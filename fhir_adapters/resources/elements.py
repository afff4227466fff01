"""FHIR's data types, cut down to the fields that are read. Parsing into them checks each field's type."""

import re
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from fhir_adapters.resources.problems import Unreadable
from fhir_adapters.resources.references import Json, alias, target
from model import chart

Shape = TypeVar("Shape")


class Element(msgspec.Struct, frozen=True, rename="camel", gc=False):
    pass


class Coding(Element, frozen=True):
    system: str = ""
    code: str = ""
    display: str = ""


class Concept(Element, frozen=True):
    coding: tuple[Coding, ...] = ()
    text: str = ""

    @property
    def name(self) -> str:
        return _trimmed(self.text) or next((_trimmed(each.display) for each in self.coding if each.display), "")

    @property
    def label(self) -> str:
        """Its name, or else its code: local codes such as "PO" are often words."""
        return self.name or next((each.code for each in self.coding if each.code), "")

    @property
    def terms(self) -> set[str]:
        """Its codes, displays and text in lower case, to look up in a table of statuses or categories."""
        terms = [self.text, *(term for each in self.coding for term in (each.code, each.display))]
        return {term.strip().lower() for term in terms if term}


class Identifier(Element, frozen=True):
    system: str = ""
    value: str = ""
    use: str = ""
    type: Concept = Concept()


class Reference(Element, frozen=True):
    reference: str = ""
    display: str = ""
    identifier: Identifier | None = None

    def to(self, expected: str) -> str:
        if self.reference or self.identifier is None:
            return target(self.reference, expected)
        return alias(expected, self.identifier.system, self.identifier.value)


class Period(Element, frozen=True):
    start: str = ""
    end: str = ""


class Amount(Element, frozen=True):
    """FHIR's Quantity."""

    value: float | None = None
    comparator: chart.Comparator | None = None
    unit: str = ""
    system: str = ""
    code: str = ""

    @property
    def units(self) -> str:
        return self.code if self.code and self.system == "http://unitsofmeasure.org" else self.unit or self.code


class Range(Element, frozen=True):
    low: Amount = Amount()
    high: Amount = Amount()


class Ratio(Element, frozen=True):
    numerator: Amount = Amount()
    denominator: Amount = Amount()


def parse(resource: Json, shape: type[Shape]) -> Shape:
    """Raises Unreadable, naming the field but never its value, if a field that is read has the wrong type."""
    try:
        try:
            return msgspec.convert(resource, shape, strict=False)
        except msgspec.ValidationError:
            # FHIR forbids nulls, but exports from data warehouses write one for each empty field.
            return msgspec.convert(_without_nulls(resource), shape, strict=False)
    except msgspec.ValidationError as error:
        field = re.search(r"at `\$\.(\w+)[^`]*`$", str(error))
        raise Unreadable(f"its {field[1] if field else 'content'} is not valid FHIR") from None
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None


def _trimmed(text: str) -> str:
    """Fixed-width exports pad with NULs as well as spaces."""
    return text.replace("\0", "").replace("\xa0", " ").strip()


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_without_nulls(each) for each in value if each is not None]
    return value


@lru_cache(maxsize=16384)
def named(concept: Concept) -> tuple[str, tuple[chart.Coding, ...]]:
    """A concept as a fact's text and codings. A coding that only says "unknown" is left out."""
    known = [each for each in concept.coding if not each.system.endswith(("NullFlavor", "data-absent-reason"))]
    codings = tuple(chart.Coding(each.system, _trimmed(each.code), _trimmed(each.display)) for each in known)
    return Concept(tuple(known), concept.text).name, tuple(each for each in codings if each.code or each.display)
