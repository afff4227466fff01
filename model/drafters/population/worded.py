"""Parts of the population that rest on words and not on a rule: the title's, and those of an unread inclusion."""

import re
from collections.abc import Callable, Iterator, Sequence

from model.chart import Kind
from model.drafters.focus import are_related
from model.drafters.population.choices import Choices, broadest
from model.drafters.population.recorded import as_sign, goes_on, is_recorded
from model.drafters.rule import DENIAL
from model.plan.arms import without_arms
from model.plan.plan import PlannedRule
from model.plan.tree import Has, Measured, Tense, Tested, leaves
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

OFFERS_A_CHOICE = re.compile(r"\b(?:or|either|any|one of|following|includ\w+|such as|e\.?g)\b|\w/\w|\n", re.IGNORECASE)
# What is named may then be someone else's, still to come, or asked of only some patients.
NOT_ASKED_OUTRIGHT = re.compile(
    r"^\W*(?:for|among|when)\b|\b(?:risk|suspect\w*|suspicion|suggestive|symptoms?|signs?|family|relatives?|parents?"
    r"|mothers?|partners?|care\w*|contacts?|screening for|prevent\w*|prophyla\w+|allow\w*|permit\w*|may|can|regardless"
    r"|plan\w*|intend\w*|candidates?|controls?|cohorts?|groups?|arms?|most|majority|exposed|uninfected)\b",
    re.IGNORECASE,
)
_LONGEST = 70  # words; a longer criterion names too much that it does not ask for
_ASKS_FOR_ALL = re.compile(r"\bif (?:they|you|he|she)\b|\ball (?:of )?the following\b|\bmust\b", re.IGNORECASE)
_ASKS_FOR_SOME = re.compile(r"\b(?:any|one|1|two|2|either|or|not|no)\b", re.IGNORECASE)
_PAST = re.compile(r"\b(?:history|prior|previous\w*|past|surviv\w+|after|post|had|episodes?)\b", re.IGNORECASE)
_WHO = re.compile(
    r"\b(?:in|among|for) ((?:(?!in |among |for |of )\S+ ){0,4}"
    r"(?:patients|people|persons|individuals|adults|children|adolescents|women|men|smokers|subjects|participants"
    r"|recipients))(?: (?:living |infected |diagnosed )?with ((?:(?!\b(?:using|after|to|by|for|in)\b)[^:;(])+))?",
    re.IGNORECASE,
)
_TREATED = re.compile(
    r"\b(?:(?:treatment|management) of|treating) ((?:(?!\b(?:using|after|to|by|for|in|with)\b)[^:;(])+)", re.IGNORECASE
)
TO_COME = re.compile(r"\b(?:prevent\w*|prophyla\w+|risk|screening|detect\w+|predict\w+|incidence)\b", re.IGNORECASE)
_COMPARES = re.compile(r"\b(?:without|versus|vs|compared|healthy)\b", re.IGNORECASE)
_IN_PREGNANCY = re.compile(r"\b(?:in|during) (?:early |late )?(pregnancy)\b", re.IGNORECASE)
_AROUND_PREGNANCY = re.compile(
    r"\b(?:plan\w*|concei\w+|pre-?conception|post-?partum|postnatal|delivered|previous\w*|infants?|offspring)\b",
    re.IGNORECASE,
)


def of_unread(
    planned: PlannedRule, is_stated: Callable[[Concept], bool], vocabulary: Vocabulary, *, with_choices: bool
) -> Iterator[Choices]:
    """An inclusion that names what the study is about asks for that, or for something that it names beside it."""
    results = [leaf for leaf in leaves(planned.rule) if isinstance(leaf, Measured | Tested)]
    for text in _demands(without_arms(planned.criterion.wording)):
        if DENIAL.search(text) or NOT_ASKED_OUTRIGHT.search(text) or len(text.split()) > _LONGEST:
            continue
        named = [each for each in _named(text, vocabulary) if each.concept in planned.concepts]
        signs = [sign for each in named if (sign := as_sign(each))]
        own = [s for s in signs if is_stated(s.concept) and (s.concept.kind == Kind.DIAGNOSIS or goes_on(s.concept))]
        if not OFFERS_A_CHOICE.search(text):
            yield from ((sign,) for sign in own)
        elif with_choices and own and all(is_recorded(each.concept) for each in named if is_stated(each.concept)):
            yield broadest([*(s for s in signs if s.concept.kind == Kind.DIAGNOSIS or s in own), *results])


def of_title(title: str, inclusions: Sequence[PlannedRule], vocabulary: Vocabulary) -> Iterator[Choices]:
    """ "... in smokers with HIV" says whom it is for, unless an inclusion offers a choice of those things."""
    chosen = [each for each in inclusions if each.arms or OFFERS_A_CHOICE.search(each.criterion.wording)]
    optional = [concept for each in chosen for concept in each.concepts]
    phrases = [] if _COMPARES.search(title) else [words for found in _WHO.findall(title) for words in found]
    if not (TO_COME.search(title) or _COMPARES.search(title)):
        phrases += (phrase for phrase in _TREATED.findall(title) if " and " not in phrase.lower())
    if not _AROUND_PREGNANCY.search(" ".join([title, *(each.criterion.wording for each in inclusions)])):
        phrases += _IN_PREGNANCY.findall(title)
    else:
        optional.append(vocabulary["diagnosis:pregnancy"])
    for phrase in phrases:
        if (
            not any(doubt.search(phrase) for doubt in (OFFERS_A_CHOICE, NOT_ASKED_OUTRIGHT, DENIAL))
            and "," not in phrase
        ):
            named = (each for each in _named(phrase, vocabulary) if each.concept.kind == Kind.DIAGNOSIS)
            sure = (each for each in named if not any(are_related(each.concept, other) for other in optional))
            yield from ((sign,) for each in sure if "broad" not in each.concept.tags and (sign := as_sign(each)))


def _demands(wording: str) -> list[str]:
    """The items of a list whose lead asks for them all, and otherwise the whole."""
    lead, *items = re.split(r"\n- ", wording)
    return (
        items
        if items and _ASKS_FOR_ALL.search(lead) and not _ASKS_FOR_SOME.search(lead) and not _are_linked(items)
        else [wording]
    )


def _are_linked(items: Sequence[str]) -> bool:
    return any(re.search(r"^or\b|\bor\W*$", item, re.IGNORECASE) for item in items)


def _named(text: str, vocabulary: Vocabulary) -> list[Has]:
    """An attack that is named with no tense may be a past one."""
    concepts = dict.fromkeys(mention.concepts[0] for mention in vocabulary.find(text))
    is_past = bool(_PAST.search(text))
    return [
        Has(concept, tense=Tense.EVER if is_past or "event" in concept.tags else Tense.PLAIN)
        for concept in concepts
        if concept.kind != Kind.OBSERVATION
    ]
