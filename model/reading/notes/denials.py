"""How much a denial denies: "no obstructive pancreatitis" is less than "no pancreatitis", and "never" is more."""

import re
from collections.abc import Sequence

from model.reading.notes.finding import Context, Denial, Span
from model.reading.notes.tokens import word_set
from model.terminology.concept import Concept

_ADJECTIVE = re.compile(
    r"\b(?:[a-z]{3,}(?:ive|al|ic|ous|ary|ant|ent|lar|ile|ior|ible|able)|un[a-z]+ed|acute|severe|moderate|new|other"
    r"|more|further|major|large|left|right|upper|lower|gross|overt|frank|high|heavy|daily|deep|bony|oral|iv)\s$",
    re.IGNORECASE,
)
# These only say how it is known, or when.
_NOT_NARROWING = word_set(
    "absent apparent appreciable clinical concomitant concurrent current demonstrable detectable evident general "
    "identifiable medical negative obvious patient personal pertinent present previous prior recreational treatment "
    "visible"
)
_PLACE_OR_TIME = re.compile(
    r"\s(?:in|at|from|of|during|after|since|within|while|when|for|over|this)\s"
    r"(?!(?:the\s)?past\b(?!\s\w+)|(?:this|the|his|her)\s(?:time|patient|life|history|physical|exam)"
    r"|present|all\b|any\b)",
    re.IGNORECASE,
)
_EVER = re.compile(r"\b(?:n?ever|history|hx|h/o|prior|previous(?:ly)?|past|lifetime|lifelong|naive)\b", re.IGNORECASE)


_WORD_BEFORE = re.compile(r"([a-z]+)[\s-]$", re.IGNORECASE)
_NO_MODIFIERS = _NOT_NARROWING | word_set(
    "a an and any as been denied denies for had has have her his including is known never no nor not of on or past "
    "received take taken takes taking the to underwent undergone use used uses using was were with without about "
    "against at by demonstrate from in need needed out require required reveal show showed shows suggest"
)
_FAMILY_TAGS = frozenset({"broad", "class"})


def denial_of(sentence: str, name: Span, concept: Concept, names: Sequence[Span], context: Context) -> Denial:
    before = _ADJECTIVE.search(sentence, max(0, name.start - 30), name.start)
    is_narrowed = (
        before
        and before[0].strip().lower() not in _NOT_NARROWING
        and all(other.end != name.start - 1 for other in names)  # a list without commas
    )
    is_cause = any(other.end + 6 == name.start and sentence.startswith(" from ", other.end) for other in names)
    if (
        is_narrowed
        or is_cause
        or _is_head(sentence, name, concept, context)
        or _PLACE_OR_TIME.match(sentence, name.end)
    ):
        return Denial.PART
    said = f"{context.cue} {sentence[max(0, name.start - 40) : name.end + 12]}"
    return Denial.EVER if context.historical or _EVER.search(said) else Denial.NOW


def _is_head(sentence: str, name: Span, concept: Concept, context: Context) -> bool:
    """ "No knee surgery" and "no skin infection" deny one member of a family."""
    is_family = concept.name == "surgery" or not _FAMILY_TAGS.isdisjoint(concept.tags)
    before = _WORD_BEFORE.search(sentence, max(0, name.start - 30), name.start) if is_family else None
    return bool(before and (word := before[1].lower()) not in _NO_MODIFIERS and word not in context.cue.split())
