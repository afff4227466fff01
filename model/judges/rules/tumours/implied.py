"""The diagnoses and drugs that a tumour's history shows, where the vocabulary alone finds none in the record.

"Sigmoid adenocarcinoma" is a colon cancer, "carbo/pem" holds a platinum, and stage IV is metastatic.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from model.judges.rules.record import Record, Stance
from model.reading.tumours.extent import events, metastases
from model.reading.tumours.history import Alteration, Part, Stage, State, Tumour
from model.reading.tumours.sites import METASTASIS
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_RECEPTORS = ("ER", "PR", "HER2")


def records_of(tumours: Sequence[Tumour], vocabulary: Vocabulary) -> Iterator[Record]:
    for tumour in tumours:
        for each in tumour.diagnoses:
            if each.composed:
                record = _record(each.concept, each)
                yield replace(record, last=None, historical=True) if each.past else record
        yield from (
            _record(each.site, each)
            for each in tumour.spread
            if each.present and not each.is_hint and each.site.id != METASTASIS
        )
        for part in [each for each in metastases(tumour) if each.sure][-1:]:
            names = [f"diagnosis:metastatic {id.partition(':')[2]}" for id in sorted(tumour.concept.ancestors)]
            names = [name for name in names if name != METASTASIS or isinstance(part, Stage)]
            yield from (_record(concept, part) for concept in map(vocabulary.get, names) if concept)
        for event in (
            events(tumour, State.CASTRATION_RESISTANT)[-1:] if tumour.is_a("diagnosis:prostate cancer") else ()
        ):
            yield _record(vocabulary["diagnosis:castration-resistant prostate cancer"], event)
        yield from _subtype(tumour, vocabulary)
        for regimen in (each for line in tumour.lines for each in line.records if each.evidence.quote):
            began, last = (
                regimen.when if regimen.dated else None,
                regimen.evidence.when if regimen.ongoing else regimen.last,
            )
            for drug in regimen.drugs:
                yield replace(_record(drug, regimen), began=began, last=last, narrated=not regimen.ongoing)


def places_of_options(tumours: Sequence[Tumour]) -> set[tuple[str, int]]:
    """Each note and offset at which a drug is only discussed."""
    cited = (option.evidence for tumour in tumours for option in tumour.options)
    return {(each.resource, at) for each in cited if each.claim for at in range(each.claim.start, each.claim.end)}


def _record(concept: Concept, part: Part) -> Record:
    evidence, stance = part.evidence, Stance.AFFIRMED if part.sure else Stance.DOUBTED
    words = concept.name
    if evidence.claim and evidence.start is not None:
        words = evidence.quote[max(0, evidence.claim.start - evidence.start - 30) : evidence.claim.end - evidence.start]
        words = words.rpartition(",")[2]
    return Record(concept, stance, evidence, words, evidence.when, last=evidence.when, nearest_words=words)


def _subtype(tumour: Tumour, vocabulary: Vocabulary) -> Iterator[Record]:
    """The kinds of breast cancer that its receptors decide."""
    results = [each for each in tumour.markers if each.variant.kind == Alteration.STATUS and each.sure]
    said = {(each.variant.name, each.present): each for each in results if tumour.is_a("diagnosis:breast cancer")}
    if positive := said.get(("HER2", True)):
        is_sure = ("HER2", False) not in said
        yield _record(vocabulary["diagnosis:HER2-positive breast cancer"], replace(positive, sure=is_sure))
    if all((name, False) in said for name in _RECEPTORS):
        is_sure = not any((name, True) in said for name in _RECEPTORS)
        yield _record(vocabulary["diagnosis:triple-negative breast cancer"], replace(said["HER2", False], sure=is_sure))
