"""Coded records as passages, so that one reader serves both a note's "Stage IV" and an Observation's."""

from model.chart import Fact, Kind, Status
from model.reading.notes.finding import Assertion, Context, Span
from model.reading.tumours.drugs import ANTICANCER, SHARED, backbone_of
from model.reading.tumours.history import Intent, Regimen
from model.reading.tumours.passages import Name, Passage, plain
from model.screening import Evidence
from model.terminology.concept import Meaning, Route
from model.terminology.vocabulary import Vocabulary

_ASSERTIONS = {
    Status.DOUBTED: Assertion.DOUBTED,
    Status.REFUTED: Assertion.NEGATED,
    Status.PLANNED: Assertion.HYPOTHETICAL,
}

# LOINC codes, and the words in which a note would give the same result.
_TESTS = {
    code: words
    for words, codes in {
        "Clinical stage": "21908-9",
        "Pathologic stage": "21902-2",
        "Stage": "21914-7 42100-8",
        "Clinical TNM": "21905-5 21906-3 21907-1",
        "Pathologic TNM": "21899-0 21900-6 21901-4",
        "ER": "16112-5 85337-4 40556-3 14228-1 85329-1",
        "PgR": "16113-3 85339-0 40557-1 14230-7 85325-9",
        "HER2": "48676-1 85319-2 18474-7 72383-3",
        "HER2 FISH": "31150-6 85318-4 49683-6",
        "PD-L1": "83052-1 85147-7 83053-9",
        "MSI": "81695-9 43368-0 62862-8",
        "TMB": "94076-7",
        "ALK rearrangement": "78205-2",
        "BRAF mutation": "58483-9",
        "BRAF V600E": "85101-4",
        "BRCA1 mutation": "21636-6",
        "BRCA2 mutation": "38530-2",
        "EGFR mutation": "21665-5",
        "JAK2 V617F": "43399-5",
        "KRAS mutation": "21702-6",
        "NRAS mutation": "21719-0",
    }.items()
    for code in codes.split()
}


def is_tumour_test(fact: Fact) -> bool:
    return any(each.code in _TESTS for each in fact.codings)


def passage_of(fact: Fact, meaning: Meaning) -> Passage:
    """Of a diagnosis or a result."""
    text = fact.text or meaning.name
    if fact.kind == Kind.OBSERVATION:
        test = next((_TESTS[each.code] for each in fact.codings if each.code in _TESTS), text)
        level = fact.quantity
        value = f"{level.comparator or ''}{level.number:g} {level.unit}" if level else fact.answer
        text = f"{test}: {value}"
    text, when = plain(text), fact.when if not meaning.past else None
    context = Context(
        _ASSERTIONS.get(fact.status, Assertion.AFFIRMED), historical=meaning.past or fact.status == Status.ENDED
    )
    whole = Span(0, len(text))
    return Passage(
        text,
        Evidence(fact.resource, fact.dated),
        tuple(Name(whole, concept, context) for concept in meaning.concepts if fact.kind == Kind.DIAGNOSIS),
        ((whole, context),),
        entry=(when,) if when else (),
    )


def order_of(fact: Fact, meaning: Meaning, vocabulary: Vocabulary) -> Regimen | None:
    """Of an order for an anticancer drug, or a dose of one."""
    drugs = tuple(each for each in meaning.concepts if ANTICANCER in each.ancestors or each.id in SHARED)
    if not drugs or fact.status in (Status.PLANNED, Status.REFUTED) or meaning.route == Route.TOPICAL:
        return None
    is_active = fact.status == Status.ACTIVE and not fact.ended
    return Regimen(
        drugs,
        intent={"curative": Intent.EARLY, "palliative": Intent.ADVANCED}.get(fact.intent, Intent.UNSTATED),
        last=None if is_active else fact.ended or fact.dated,
        ongoing=is_active,
        backbone=backbone_of(drugs, vocabulary),
        evidence=Evidence(fact.resource, fact.dated, meaning.name),
        when=fact.dated,
        dated=bool(fact.dated),
        sure=fact.status != Status.DOUBTED,
    )
