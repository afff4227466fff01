"""How a note means some of its words: denied, doubted, someone else's, long ago."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, replace

from model.chart import Kind
from model.dates import When
from model.reading.notes.cues import Effect
from model.reading.notes.dating import Dating
from model.reading.notes.finding import Assertion, Context, Span
from model.reading.notes.scopes import Scopes
from model.reading.notes.sections import split_passages
from model.reading.notes.times import TODAY, AtAge, Time, TimeExpression, find_times, resolve

_ANY = frozenset({*Kind, None})  # None: words of no known kind
_TREATMENTS = frozenset({Kind.DRUG, Kind.PROCEDURE})
_DIAGNOSES = frozenset({Kind.DIAGNOSIS})

# The first that applies decides: "mother has no diabetes" says nothing of the patient.
_ASSERTIONS: tuple[tuple[Effect, Assertion, frozenset[Kind | None]], ...] = (
    (Effect.OTHER_PERSON, Assertion.OTHER_PERSON, _ANY),
    (Effect.RELATIVE, Assertion.OTHER_PERSON, _ANY),
    (Effect.UNANSWERED, Assertion.HYPOTHETICAL, _ANY),
    (Effect.HYPOTHETICAL, Assertion.HYPOTHETICAL, _ANY),
    (Effect.NEGATED, Assertion.NEGATED, _ANY),
    (Effect.NEGATIVE_TEST, Assertion.NEGATED, _DIAGNOSES | {Kind.ALLERGY, Kind.DRUG, None}),
    (Effect.DECLINED, Assertion.NEGATED, _TREATMENTS),
    (Effect.SOUGHT, Assertion.HYPOTHETICAL, _DIAGNOSES | {None}),
    (Effect.CONSIDERED, Assertion.HYPOTHETICAL, _TREATMENTS),
    (Effect.DOUBTED, Assertion.DOUBTED, _ANY),
    (Effect.PLANNED, Assertion.PLANNED, _TREATMENTS | {Kind.OBSERVATION, None}),
    (Effect.ORDERED, Assertion.PLANNED, frozenset({Kind.PROCEDURE})),
    (Effect.ALLUDED, Assertion.DOUBTED, _TREATMENTS),
)


@dataclass(frozen=True, slots=True)
class Sense:
    """A context before the note's date is known, so that a sentence that many notes share is read once."""

    context: Context
    time: Time | None = None

    @property
    def is_affirmed(self) -> bool:
        return self.context.assertion is Assertion.AFFIRMED

    def on(self, written: When | None) -> Context:
        if isinstance(self.time, AtAge):
            return replace(self.context, age=(self.time.least, self.time.most))
        when = resolve(self.time, written)
        if when is None:
            return self.context
        context = replace(self.context, when=when)
        if written and when.earliest > written.latest and self.is_affirmed:
            return replace(context, assertion=Assertion.PLANNED, cue=str(when))
        return context


def sense_of(effects: Mapping[Effect, str], dated: TimeExpression | None, kind: Kind | None) -> Sense:
    if Effect.ENDED in effects and not effects.keys().isdisjoint({Effect.PLANNED, Effect.HYPOTHETICAL}):
        # "Will stop warfarin": it is still being taken.
        effects = without(effects, Effect.ENDED, Effect.PLANNED)
    assertion, cue = next(
        (
            (assertion, effects[effect])
            for effect, assertion, kinds in _ASSERTIONS
            if effect in effects and kind in kinds
        ),
        (Assertion.AFFIRMED, ""),
    )
    ended = Effect.ENDED in effects
    time = dated.time if dated else None
    historical = ended or Effect.HISTORICAL in effects or bool(dated and time is None) or isinstance(time, AtAge)
    if dated and dated.onset and (ended or assertion is not Assertion.AFFIRMED) and not isinstance(time, When):
        time = None  # "smoked for 10 years, then quit" gives a length, and no date
    if time == TODAY and historical and dated and (dated.leads and kind is not Kind.OBSERVATION):
        time = None  # "presents with known heart failure"
    onset = bool(dated and dated.onset and time and not ended)
    return Sense(Context(assertion, cue, historical=historical, ended=ended, onset=onset), time)


def without(effects: Mapping[Effect, str], *dropped: Effect) -> dict[Effect, str]:
    return {effect: cue for effect, cue in effects.items() if effect not in dropped}


def context_at(text: str, span: Span, written: When | None) -> Context:
    """The context of any words of a note that was written on that date."""
    passages = list(split_passages(text))
    index = bisect_right(passages, span.start, key=lambda passage: passage.span.end)
    if index == len(passages) or passages[index].span.start >= span.end:
        return Context()
    passage = passages[index]
    sentence, words = passage.span.of(text), Span(span.start - passage.span.start, span.end - passage.span.start)
    effects = Scopes(sentence, [words], passage.frame).over(words)
    return sense_of(effects, Dating(sentence, find_times(sentence)).of(words), None).on(written)
