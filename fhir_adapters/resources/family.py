"""FamilyMemberHistory."""

from fhir_adapters.resources.elements import Amount, Concept, Element, named, parse
from fhir_adapters.resources.modifiers import as_modified, is_modified
from fhir_adapters.resources.problems import Skipped
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.statuses import standing
from fhir_adapters.resources.times import read_date
from model.chart import Fact, Kind, RelativeFact, Status

_ABSENT = {"negative", "absent", "no", "260385009", "2667000"}


class _Extension(Element, frozen=True):
    url: str = ""
    value_codeable_concept: Concept = Concept()


class _Illness(Element, frozen=True):
    code: Concept = Concept()
    onset_age: Amount = Amount()
    modifier_extension: tuple[_Extension, ...] = ()

    @property
    def years_at_onset(self) -> float | None:
        age = self.onset_age
        return age.value if (age.units or "a").lower().startswith(("a", "y")) and not age.comparator else None

    @property
    def is_absent(self) -> bool:
        """Oracle Health lists what a relative did not have as well, and tells them apart by a modifier."""
        results = (each for each in self.modifier_extension if each.url.endswith("condition-result"))
        return any(each.value_codeable_concept.terms & _ABSENT for each in results)

    @property
    def is_modified(self) -> bool:
        return any(not each.url.endswith("condition-result") for each in self.modifier_extension)


class _Member(Element, frozen=True):
    status: str = ""
    date: str = ""
    relationship: Concept = Concept()
    condition: tuple[_Illness, ...] = ()


def read_family_member(key: str, resource: Json) -> list[RelativeFact]:
    record = parse(resource, _Member)
    standing(record.status)
    all_modified = is_modified(resource | {"condition": []})
    relation = " ".join([*(each.code for each in record.relationship.coding), record.relationship.name])
    relatives = []
    for illness in (each for each in record.condition if any(named(each.code))):
        status = Status.REFUTED if illness.is_absent else Status.UNSTATED
        fact = Fact(Kind.DIAGNOSIS, key, *named(illness.code), status=status, recorded=read_date(record.date))
        fact = as_modified(fact) if all_modified or illness.is_modified else fact
        relatives.append(RelativeFact(relation, fact, illness.years_at_onset))
    if not relatives:
        raise Skipped("it names no illness")
    return relatives
