"""What one sentence says: its names, each with its context, result and route, and its phrases."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from model.chart import Kind
from model.reading.notes.commas import past_comma
from model.reading.notes.context import Sense, sense_of, without
from model.reading.notes.cues import Cue, Effect
from model.reading.notes.dating import Dating
from model.reading.notes.finding import Span
from model.reading.notes.granted import as_granted
from model.reading.notes.habits import as_smoked, is_label
from model.reading.notes.headings import ALLERGIES_AS_A_PROBLEM
from model.reading.notes.panels import as_tests, vaccine_for, with_bare_vaccines
from model.reading.notes.phrases import phrases_of
from model.reading.notes.quantities import Result
from model.reading.notes.repeats import with_repeats, with_rivals
from model.reading.notes.results import respective_results, results_of, shares_answer, slashed_results
from model.reading.notes.scopes import Scopes
from model.reading.notes.specimens import as_written
from model.reading.notes.statements import Statement, of_name, of_result
from model.reading.notes.times import TimeExpression, find_times
from model.reading.notes.unnamed import stages, unnamed_results
from model.terminology.concept import Concept, Mention
from model.terminology.vocabulary import Vocabulary

_SALTS = frozenset({"calcium", "magnesium", "potassium", "sodium"})
_HAVE_NUMBERS = (Kind.OBSERVATION, Kind.DRUG)
_NO_TEST = re.compile(r"k/|citrate|edta|heparin\w*\stube", re.IGNORECASE)
_FOR_ALLERGIES = frozenset(
    f"drug:{name}"
    for name in ("antihistamine", "corticosteroid", "decongestant", "epinephrine", "respiratory and allergy drug")
)


@dataclass(frozen=True, slots=True)
class ReadSentence:
    statements: tuple[Statement, ...]
    phrases: tuple[tuple[Span, Sense], ...]


def read_sentence(sentence: str, frame: Cue | None, topic: str, vocabulary: Vocabulary) -> ReadSentence:
    """`frame` is the cue of its section, and `topic` the scale by which the last diagnosis before it is staged."""
    smoked = (as_smoked(sentence, mention, vocabulary) for mention in vocabulary.find(sentence))
    found_names = [as_written(sentence, mention, vocabulary) for mention in smoked if mention]
    mentions = list(_with_pregnancy(sentence, _without_salts(sentence, found_names), vocabulary))
    if frame and frame.effect is Effect.VACCINE:
        mentions = with_bare_vaccines(sentence, mentions, vocabulary)
    names = [Span(mention.start, mention.end) for mention in mentions]
    scopes = Scopes(sentence, names, frame)
    times = find_times(sentence)
    results = _results(sentence, mentions, times, vocabulary)
    # Both names in "alanine aminotransferase (ALT): 14" lead to the one result.
    name_of = {result: name for name, found in zip(names, results, strict=True) for result in found}
    measured = [(name, result) for result, name in name_of.items()]
    dating = Dating(sentence, [time for time in times if not any(_overlap(time.span, r.span) for _, r in measured)])
    governing = as_tests(sentence, mentions, [scopes.over(name) for name in names], vocabulary)
    statements = []
    for mention, name, found, over in zip(mentions, names, results, governing, strict=True):
        effects = past_comma(sentence, mention, mentions, over)
        effects = as_granted(sentence, name, mention.concepts[0], names, effects, following=scopes.following(name))
        if frame == ALLERGIES_AS_A_PROBLEM and not _FOR_ALLERGIES.isdisjoint(mention.concepts[0].ancestors):
            effects = without(effects, Effect.ALLERGY)
        concepts = _meant(name.of(sentence), mention.concepts, effects, vocabulary)
        if (
            not found
            and not is_label(sentence, mention, mentions)
            and (statement := of_name(sentence, name, concepts, names, effects, dating))
        ):
            statements.append(statement)
    diagnoses = [(each.span, each.concept) for each in statements if each.kind is Kind.DIAGNOSIS]
    others = (*unnamed_results(sentence, vocabulary), *stages(sentence, diagnoses, topic, vocabulary))
    measured += [
        (new.span, new) for new in dict.fromkeys(others) if not any(_overlap(new.span, old.span) for _, old in measured)
    ]
    statements += [of_result(sentence, name, result, scopes.over(name), dating) for name, result in measured]
    return ReadSentence(
        tuple(sorted(statements, key=lambda statement: statement.span.start)),
        tuple((span, sense_of(scopes.within(span), dating.of(span), None)) for span in phrases_of(sentence)),
    )


def _without_salts(sentence: str, mentions: Sequence[Mention]) -> Iterator[Mention]:
    """In "losartan potassium" the second word is neither another drug nor a lab."""
    drug_ends = {mention.end for mention in mentions if mention.concepts[0].kind is Kind.DRUG}
    for mention in mentions:
        follows_drug = mention.start - 1 in drug_ends and sentence[mention.start - 1] == " "
        if not (follows_drug and sentence[mention.start : mention.end].lower() in _SALTS):
            yield mention


def _with_pregnancy(sentence: str, mentions: Iterable[Mention], vocabulary: Vocabulary) -> Iterator[Mention]:
    """ "12 weeks pregnant" names the pregnancy: its number is read by its form."""
    for mention in mentions:
        if mention.concepts[0].id == "observation:gestational age" and sentence.endswith("pregnant", 0, mention.end):
            yield Mention(mention.end - len("pregnant"), mention.end, (vocabulary["diagnosis:pregnancy"],))
        else:
            yield mention


def _meant(
    written: str, concepts: Sequence[Concept], effects: Mapping[Effect, str], vocabulary: Vocabulary
) -> Sequence[Concept]:
    if Effect.VACCINE not in effects or Effect.NEGATIVE_TEST in effects or "had" in effects.get(Effect.HISTORICAL, ""):
        return concepts
    return [vaccine for concept in concepts if (vaccine := vaccine_for(written, concept, vocabulary))]


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _results(
    sentence: str, mentions: Sequence[Mention], times: Sequence[TimeExpression], vocabulary: Vocabulary
) -> list[list[Result]]:
    """For each mention. Read from the right, since names in a list share the answer that follows the last."""
    results: list[list[Result]] = []
    following: Span | None = None
    respective = slashed_results(sentence, mentions, vocabulary) | respective_results(sentence, mentions, vocabulary)
    for mention in reversed(mentions):
        name = Span(mention.start, mention.end)
        concepts = [concept for concept in mention.concepts if concept.kind is Kind.OBSERVATION]
        own = (results_of(sentence, name, each, times, vocabulary) for each in concepts)
        found = respective.get(mention) or next(filter(None, own), [])
        if concepts and not found and following and shares_answer(sentence, name, following):
            found = [replace(r, concept=concepts[0]) for r in results[-1] if r.answer and r.span.start >= following.end]
        end = max([name.end, *(result.span.end for result in found)])
        found = with_repeats(sentence, found, _next_test(sentence, mentions, end), times, vocabulary)
        results.append(with_rivals(sentence, found, _next_test(sentence, mentions, end), times, vocabulary))
        following = name
    return results[::-1]


def _next_test(sentence: str, mentions: Sequence[Mention], start: int) -> int:
    """Where the next thing that has numbers of its own is named. A tube's additive and a unit's "K" have none."""
    named = (each for each in mentions if each.start >= start and each.concepts[0].kind in _HAVE_NUMBERS)
    return next((each.start for each in named if not _NO_TEST.match(sentence, each.start)), len(sentence))
