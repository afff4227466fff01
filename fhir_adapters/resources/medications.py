"""Which drug a record is about: its own code, or a contained or referenced Medication and its ingredients."""

from collections.abc import Iterator

from fhir_adapters import limits
from fhir_adapters.resources.context import Context
from fhir_adapters.resources.elements import Concept, Element, Identifier, Reference, named, parse
from fhir_adapters.resources.problems import Unreadable
from fhir_adapters.resources.references import Json, alias, objects_in, reference_in


class _Ingredient(Element, frozen=True):
    item_codeable_concept: Concept = Concept()
    item_reference: Reference = Reference()
    is_active: bool = True


class _Medication(Element, frozen=True):
    code: Concept = Concept()
    identifier: tuple[Identifier, ...] = ()
    ingredient: tuple[_Ingredient, ...] = ()


class _DrugRecord(Element, frozen=True):
    medication_codeable_concept: Concept = Concept()
    medication_reference: Reference = Reference()
    vaccine_code: Concept = Concept()
    request: Reference = Reference()


def drugs_of(resource: Json, context: Context) -> list[Concept]:
    """One concept for most records, and one for each ingredient of a mixture (empty, if it is missing)."""
    record = parse(resource, _DrugRecord)
    drugs = _own_drugs(record, resource, context)
    request = context.find(record.request.to("MedicationRequest"))
    if request and not any(drug.name for drug in drugs):
        ordered = _own_drugs(parse(request, _DrugRecord), request, context)
        drugs = ordered if any(drug.label for drug in ordered) else drugs
    if record.medication_reference != Reference() and not any(drug.label for drug in drugs):
        raise Unreadable("its Medication is missing or names no drug")
    return drugs


def medications_wanted(resource: Json) -> Iterator[str]:
    """What a source should add for this resource: each Medication, by id or by alias. A bare code is an alias."""
    for each in [resource, *objects_in(resource.get("contained"))]:
        items = [ingredient.get("itemReference") for ingredient in objects_in(each.get("ingredient"))]
        yield from filter(
            None, (reference_in(item, "Medication") for item in [each.get("medicationReference"), *items])
        )
    for concept in objects_in(resource.get("medicationCodeableConcept")):
        bare = [coding for coding in objects_in(concept.get("coding")) if not coding.get("display")]
        if not concept.get("text"):
            yield from (alias("Medication", coding.get("system"), coding.get("code")) for coding in bare)


def _own_drugs(record: _DrugRecord, resource: Json, context: Context) -> list[Concept]:
    for concept in (record.medication_codeable_concept, record.vaccine_code):
        if any(named(concept)):
            return [_by_identifier(_with_name(concept), context)]
    return _referenced(record.medication_reference, resource, context, seen=set())


def _referenced(reference: Reference, container: Json, context: Context, *, seen: set[str]) -> list[Concept]:
    if reference.reference.startswith("#"):
        contained = objects_in(container.get("contained"))
        resource = next((each for each in contained if each.get("id") == reference.reference[1:]), None)
    else:
        resource = context.find(reference.to("Medication"))
        container = resource or container
    if (name := reference.to("Medication") or reference.reference) in seen:
        return []
    if resource is None:
        return [Concept(text=reference.display)]
    if len(seen) == limits.INGREDIENTS:
        raise Unreadable(f"its Medication has more than {limits.INGREDIENTS} ingredients")
    seen.add(name)
    medication = parse(resource, _Medication)
    ingredients = []
    for item in (each for each in medication.ingredient if each.is_active):
        if item.item_reference == Reference():
            ingredients.append(item.item_codeable_concept)
        else:
            ingredients += _referenced(item.item_reference, container, context, seen=seen)
    product = _with_name(medication.code, medication.identifier, display=reference.display)
    if not any(named(product)):
        return ingredients or [product]
    return [product, *(each for each in ingredients if each.label.lower() not in product.name.lower())]


def _with_name(concept: Concept, identifiers: tuple[Identifier, ...] = (), *, display: str = "") -> Concept:
    """Some warehouses (MIMIC) put a drug's name in a code or an identifier of a system called "...name"."""
    values = [(each.system, each.code) for each in concept.coding] + [(i.system, i.value) for i in identifiers]
    names = (value for system, value in values if system.lower().endswith("name"))
    return Concept(concept.coding, named(concept)[0] or next(names, display))


def _by_identifier(concept: Concept, context: Context) -> Concept:
    """A bare formulary code takes the name of the Medication that has it as an identifier."""
    for coding in () if concept.name else concept.coding:
        if resource := context.find(alias("Medication", coding.system, coding.code)):
            medication = parse(resource, _Medication)
            return Concept(concept.coding, _with_name(medication.code, medication.identifier).name)
    return concept
