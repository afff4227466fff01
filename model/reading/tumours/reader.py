"""From a chart's records to the history of each tumour: read every passage, then give each part to its tumour."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from model.chart import Fact, Kind
from model.reading.caches import once_a_text
from model.reading.notes.finding import Assertion, Context, ReadNote, Span
from model.reading.tumours.coded import is_tumour_test, order_of, passage_of
from model.reading.tumours.course import events_in, lesions_in, spread_in
from model.reading.tumours.drugs import ANTICANCER
from model.reading.tumours.genes import GENES, Gene
from model.reading.tumours.history import Diagnosis, Event, Marker, Option, Part, Regimen, Spread, Stage, Tally, Tumour
from model.reading.tumours.identity import is_minor, tumours_among
from model.reading.tumours.lines import lines_of, regimens_of_orders
from model.reading.tumours.markers import markers_in
from model.reading.tumours.passages import Name, Passage, Section, passages_of
from model.reading.tumours.regimens import amended, regimens_in
from model.reading.tumours.sites import CANCER, diagnoses_in, is_primary, narrowed, operated_on
from model.reading.tumours.staging import STAGE, nodes_in, stages_in
from model.screening import Evidence
from model.terminology.concept import Concept, Meaning
from model.terminology.vocabulary import Vocabulary

P = TypeVar("P", bound=Part)

# Most charts have no cancer. These words are enough for one to be read, where the vocabulary found none.
_ONCOLOGY = re.compile(
    r"\b(?:[cp]T[0-4]|T[0-4][a-d]? ?[cp]?N[0-3XO]|EGFR|[KN]RAS|BRAF|BRCA|ALK[+ -]|ROS1|HER-?2|ERBB2|PD-?L1|MS[IS]\b"
    r"|[dp]MMR"
    r"|MLH1|ER ?[+/]|[1-6]L [a-zA-Z]{3}|m(?:NSCLC|TNBC|RCC))|[Ll]ines? of (?:\w+ )?(?:therapy|treatment)|adenoca"
    r"|carcinoma|CARCINOMA"
)
_TESTED = re.compile(
    r"stage|tnm|\b(?:er|pr|her-?2|msi|mmr|tmb|pd-?l1)\b|receptor|mutation|variant|gene|fusion|rearrange|microsat"
    r"|mismatch|cancer|tumou?r",
    re.IGNORECASE,
)
_BEGINNINGS = ("smoldering myeloma", "ductal carcinoma in situ")  # a tumour that has another name has outgrown these
_TELLINGS = 4
_MOST_TOLD = 200  # different records of treatment, the latest. Grouping them costs more than their square
_OFTEN = 8  # beside a tumour that is named so often, one that a single sentence names is seldom meant
_BREAST_MARKERS = ("ER", "PR", "HR")


@dataclass(frozen=True, slots=True)
class Found:
    """A part, with the cancers that it may be about, the nearest first."""

    part: Part
    beside: Concept | None = None  # named in its own sentence, line or record
    above: Diagnosis | None = None  # named last before it in its paragraph
    in_note: frozenset[Concept] = frozenset()
    organ: Concept | None = None  # the cancer for which the surgery in its sentence is done


def read_tumours(
    facts: Sequence[tuple[Fact, Meaning]],
    notes: Sequence[ReadNote],
    vocabulary: Vocabulary,
    found_in: Callable[[ReadNote], list[Found]],
) -> tuple[Tumour, ...]:
    """`notes` are oldest first, and `found_in` gives what `found_in_note` would."""
    found = list(_of_facts(facts, vocabulary))
    if not found and not any(map(_tells_of_cancer, notes)):
        return ()
    found += (each for note in notes for each in found_in(note))
    found = _without_repeats(found)
    diagnoses = [each.part for each in found if isinstance(each.part, Diagnosis) and is_primary(each.part.concept)]
    groups = tumours_among((each.concept for each in diagnoses), vocabulary)
    if not groups and not any(_stands_alone(each.part) for each in found):
        return ()
    named = [[each for each in diagnoses if each.concept in group] for group in groups] or [[]]
    parts: list[list[Part]] = [list(each) for each in named]
    for each in found:
        if not (isinstance(each.part, Diagnosis) and is_primary(each.part.concept)):
            owners, is_sure = _owners(each, named)
            for i in owners:
                parts[i].append(each.part if is_sure else replace(each.part, sure=False))
    tumours = (_tumour(each, vocabulary) for each in parts)
    return tuple(sorted(tumours, key=lambda t: (-len(t.lines) - len(t.stages) - len(t.diagnoses), t.concept.id)))


def _without_repeats(found: Sequence[Found]) -> list[Found]:
    """A long chart says the same thing in hundreds of notes. Its first and its latest tellings are enough."""
    places: dict[Hashable, list[int]] = defaultdict(list)
    for i, each in sorted(enumerate(found), key=lambda place: place[1].part.day):
        part, above = each.part, each.above and each.above.concept
        is_own_day = part.dated and (isinstance(part, Event) or not part.evidence.quote)  # each relapse, and each dose
        said = replace(part, evidence=Evidence("", label=part.evidence.label), when=part.when if is_own_day else None)
        places[said, bool(part.evidence.quote), each.beside, above, each.in_note].append(i)
    kept = {i for same in places.values() for i in (*same[:_TELLINGS], *same[-_TELLINGS:])}
    return [each for i, each in enumerate(found) if i in kept]


def _tells_of_cancer(note: ReadNote) -> bool:
    concepts = (each.concept for each in note.findings if each.context.assertion == Assertion.AFFIRMED)
    return any(CANCER in c.ancestors or ANTICANCER in c.ancestors for c in concepts) or bool(
        _ONCOLOGY.search(note.note.text)
    )


def _stands_alone(part: Part) -> bool:
    """Whether it tells of a tumour even in a chart that names none. "Progression" and "stage 2" do not."""
    if isinstance(part, Stage):
        return bool(part.basis) or part.scale != "stage"
    if isinstance(part, Regimen):
        return bool(part.number) or (len(part.drugs) > 1 and part.sure)
    return (
        isinstance(part, Marker | Diagnosis)
        or (isinstance(part, Tally) and part.count > 0)
        or (isinstance(part, Spread) and part.present and part.sure)
    )


def _of_facts(facts: Sequence[tuple[Fact, Meaning]], vocabulary: Vocabulary) -> Iterator[Found]:
    primaries = {f.resource: c for f, m in facts if f.kind == Kind.DIAGNOSIS for c in m.concepts if is_primary(c)}
    for fact, meaning in facts:
        beside = primaries.get(fact.about or fact.resource)
        if fact.kind == Kind.DRUG:
            yield from (Found(order, beside) for order in filter(None, [order_of(fact, meaning, vocabulary)]))
        elif _may_tell(fact, meaning):
            passage = passage_of(fact, meaning)
            if _has_parts(passage.text, passage.names, passage.phrases, vocabulary):
                yield from (Found(part, beside) for _, part in _parts(passage, None, vocabulary))


@once_a_text
def _has_parts(
    text: str, names: tuple[Name, ...], phrases: tuple[tuple[Span, Context], ...], vocabulary: Vocabulary
) -> bool:
    """Most records that are worth a look, such as a questionnaire's answers, say nothing of a tumour on any date."""
    return any(_parts(Passage(text, Evidence(""), names, phrases), None, vocabulary))


@once_a_text
def _names_a_test(name: str) -> bool:
    return bool(_TESTED.search(name))


def _may_tell(fact: Fact, meaning: Meaning) -> bool:
    if fact.kind == Kind.DIAGNOSIS:
        return any(CANCER in concept.ancestors for concept in meaning.concepts) or "receptor" in meaning.name
    if fact.kind != Kind.OBSERVATION:
        return False
    is_known = any(concept.id == STAGE or "qualitative" in concept.tags for concept in meaning.concepts)
    return bool(
        fact.about
        or is_tumour_test(fact)
        or _names_a_test(meaning.name)
        or (fact.answer and (is_known or not meaning.concepts))
    )


def found_in_note(note: ReadNote, vocabulary: Vocabulary) -> list[Found]:
    passages = list(passages_of(note))
    nodes = {id(passage): (span, stage) for passage, span, stage in nodes_in(passages)}
    found: list[Found] = []
    above: tuple[Passage, Diagnosis] | None = None
    topic: tuple[Passage, Gene] | None = None
    regimen: tuple[Passage, int] | None = None
    for passage in passages:
        gene = topic[1] if topic and topic[0].paragraph == passage.paragraph else None
        parts = [*_parts(passage, gene, vocabulary), *regimens_in(passage, vocabulary)]
        parts += filter(None, [nodes.get(id(passage))])
        named = [(span, part) for span, part in parts if isinstance(part, Diagnosis) and is_primary(part.concept)]
        organ = operated_on(passage.text, vocabulary) if parts else None
        above = above if above and above[0].paragraph == passage.paragraph else None
        if regimen and regimen[0].line == passage.line and not any(isinstance(part, Regimen) for _, part in parts):
            last = found[regimen[1]]
            found[regimen[1]] = (
                replace(last, part=amended(last.part, passage)) if isinstance(last.part, Regimen) else last
            )
        for span, part in parts:
            if isinstance(part, Marker):
                topic = passage, GENES[part.variant.name]
            elif isinstance(part, Regimen):
                regimen = passage, len(found)
            found.append(Found(part, _nearest(named, span, passage.text), above[1] if above else None, organ=organ))
        above = (passage, named[-1][1]) if named else above
    in_note = frozenset(
        e.part.concept
        for e in found
        if isinstance(e.part, Diagnosis) and is_primary(e.part.concept) and not e.part.past
    )
    return [replace(each, in_note=in_note) for each in found]


def _parts(passage: Passage, topic: Gene | None, vocabulary: Vocabulary) -> Iterator[tuple[Span, Part]]:
    if passage.section == Section.GENERAL:
        return
    yield from diagnoses_in(passage, vocabulary)
    yield from stages_in(passage)
    yield from list(spread_in(passage, vocabulary)) or lesions_in(passage, vocabulary)
    yield from events_in(passage)
    yield from markers_in(passage, topic)


def _nearest(named: Sequence[tuple[Span, Diagnosis]], span: Span, text: str) -> Concept | None:
    """Words that stand right before a name describe it. Any others go with the name before them."""

    def distance(name: Span) -> tuple[int, bool, int]:
        between = text[min(name.end, span.end) : max(name.start, span.start)]
        is_ahead = name.start >= span.end
        breaks = len(re.findall(r"[,;()]|\b(?:and|with|now|also|history|h/o)\b", between))
        return (0 if not breaks else 1 + is_ahead), not is_ahead, len(between)

    return min(named, key=lambda each: distance(each[0]))[1].concept if named else None


def _owners(found: Found, named: Sequence[Sequence[Diagnosis]]) -> tuple[list[int], bool]:
    """The tumours that a part may be about, and whether that is sure. A clue that would leave none is ignored."""
    part, above, organ = found.part, found.above, found.organ
    kinds = [[each.concept for each in diagnoses] for diagnoses in named]
    is_receptor = isinstance(part, Marker) and part.variant.name in _BREAST_MARKERS

    def was_operated_on(i: int) -> bool:
        return organ is not None and any(kind.is_a(organ) for kind in kinds[i])

    def was_known_by_then(i: int) -> bool:
        return part.dated and not all(each.dated and each.when and each.when.earliest > part.day for each in named[i])

    def is_seldom_named(i: int) -> bool:
        return len(named[i]) == 1 and bool(named[i][0].evidence.quote) and max(map(len, named)) >= _OFTEN

    clues: list[Callable[[int], bool]] = [
        lambda i: found.beside in kinds[i],
        was_operated_on,
        lambda i: not is_minor(kinds[i]),
        lambda i: is_receptor and any("breast" in kind.name for kind in kinds[i]),
        lambda i: above is not None and not above.past and above.concept in kinds[i],
        lambda i: above is None and not found.in_note.isdisjoint(kinds[i]),
        was_known_by_then,
        lambda i: not is_seldom_named(i),
    ]
    owners = list(range(len(named)))
    for clue in clues:
        owners = list(filter(clue, owners)) or owners
    is_of_unnamed = (
        organ and not found.beside and isinstance(part, Stage) and any(kinds) and not any(map(was_operated_on, owners))
    )
    is_sure = len(owners) == 1 and not is_of_unnamed
    # A cancer that is only history is seldom treated or scanned, but its stage and markers are still told.
    present = [
        i for i in owners if (not above or above.concept in kinds[i]) and not all(each.past for each in named[i])
    ]
    if len(present) == 1 and not is_sure:
        return present, not isinstance(part, Stage | Marker) or (part.dated and not found.above and not is_of_unnamed)
    return owners, is_sure


def _tumour(parts: Sequence[Part], vocabulary: Vocabulary) -> Tumour:
    def of(kind: type[P]) -> tuple[P, ...]:
        return tuple(sorted(dict.fromkeys(part for part in parts if isinstance(part, kind)), key=lambda part: part.day))

    diagnoses = _with_tissue(of(Diagnosis), vocabulary)
    times = Counter(each.concept for each in diagnoses if is_primary(each.concept))
    times = Counter({concept: n for concept, n in times.items() if concept.name not in _BEGINNINGS}) or times
    narrowest = [c for c in times if not any(other != c and other.is_a(c) for other in times)]
    concept = max(narrowest, key=lambda c: times[c], default=diagnoses[0].concept if diagnoses else vocabulary[CANCER])
    tumour = Tumour(
        concept, diagnoses, of(Stage), of(Spread), of(Event), of(Marker), tallies=of(Tally), options=of(Option)
    )
    regimens = [part for part in parts if isinstance(part, Regimen)]
    told = [each for each in regimens if each.evidence.quote]
    ordered = regimens_of_orders(each for each in regimens if not each.evidence.quote)
    return replace(tumour, lines=lines_of([*told[-_MOST_TOLD:], *ordered], tumour))


def _with_tissue(diagnoses: Sequence[Diagnosis], vocabulary: Vocabulary) -> tuple[Diagnosis, ...]:
    """A lung cancer whose biopsy shows adenocarcinoma is a lung adenocarcinoma, if nothing names another tissue."""
    primaries = [each for each in diagnoses if is_primary(each.concept)]
    tissues = [each for each in diagnoses if not is_primary(each.concept) and each.sure]
    shown = {id for each in diagnoses for id in each.concept.ancestors if "histology" in vocabulary[id].tags}
    if len(shown) != 1:
        return tuple(primaries or tissues)
    joined = [
        replace(tissue, concept=concept, composed=True)
        for tissue in tissues[:1]
        for concept in dict.fromkeys(narrowed(each.concept, tissue.concept, vocabulary) for each in primaries)
        if concept.is_a(tissue.concept) and not any(each.concept.is_a(concept) for each in primaries)
    ]
    return (*primaries, *joined, *tissues[:1])
