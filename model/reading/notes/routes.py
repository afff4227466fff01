"""How a drug is given, from the words around its name."""

import re
from collections.abc import Sequence

from model.reading.notes.finding import Span
from model.terminology.concept import Route

_ROUTES = {
    Route.TOPICAL: r"topical(?:ly)?|creams?|ointments?|lotions?|gel|shampoo|drops?|ophthalmic|otic|(?:intra)?nasal"
    r"|intra-?articular|intravitreal|intralesional|vaginal|mouthwash|os|ou|(?:each|both|left|right) e(?:ye|ar)s?",
    Route.INHALED: r"inhaled|inhalers?|inhalation|nebuli[sz]e[dr]s?|nebs?|puffs?|mdi|hfa",
    Route.SYSTEMIC: r"oral(?:ly)?|po|by mouth|iv|intravenous(?:ly)?|im|intramuscular|sc|sq|subq|subcutaneous(?:ly)?"
    r"|systemic|tablets?|tabs?|capsules?|infusions?|injections?|drip|patch|transdermal",
}
_PATTERNS = {route: re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for route, words in _ROUTES.items()}
_ITEM_END = re.compile(r";|,(?!\d)|\b(?:and|or|for|with|then|but)\b|$", re.IGNORECASE)
_WORD_BEFORE = re.compile(r"[\w-]+\s(?:(?:high|low)[\s-]dose\s)?$", re.IGNORECASE)
_DOSE = re.compile(r"\s\(?[\d.,]+\s?(?:mg|mcg|g|meq|units?|iu)\b(?!/[dm]?l)", re.IGNORECASE)
_BLOOD_LEVEL = re.compile(r"[\s:=]+[<>]?[\d.,]+\s?(?:[np]g|[np]mol|[muµμ]IU|[uµμ]U)/[dm]?l\b", re.IGNORECASE)


def route_beside(sentence: str, name: Span, names: Sequence[Span]) -> Route:
    """From the word before the name, and those after it up to the next name or item."""
    before = _WORD_BEFORE.search(sentence, max(0, name.start - 30), name.start)
    limit = next((other.start for other in names if other.start >= name.end), len(sentence))
    end = _ITEM_END.search(sentence, name.end, limit)
    words = sentence[before.start() if before else name.start : end.start() if end else limit]
    return next((route for route, pattern in _PATTERNS.items() if pattern.search(words)), Route.UNSTATED)


def has_dose(sentence: str, name: Span) -> bool:
    return bool(_DOSE.match(sentence, name.end))


def has_blood_level(sentence: str, name: Span) -> bool:
    """ "Insulin 12 µU/mL" is the body's own. No product is that dilute."""
    return bool(_BLOOD_LEVEL.match(sentence, name.end))
