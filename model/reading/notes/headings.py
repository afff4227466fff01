"""Which words are a section's heading or a table's row of titles, and what they say of all that follows."""

import re
from functools import cache
from itertools import groupby

from model.reading.caches import once_a_text
from model.reading.notes.cues import Cue, Effect
from model.reading.notes.habits import FAMILY_AND_SOCIAL
from model.reading.notes.sentences import WALL
from model.reading.notes.tables import read_table
from model.reading.notes.tokens import word_set, words_of

_TITLE = re.compile(
    r"[#*_=\s-]{0,12}(?P<title>[^\W\d_][\w /&',-]{0,60}?)"
    r"(?:\s\(\d{1,3}\)(?:\s+(?:active|reaction|severity|status))*|\s?\([^()]{1,40}\)|\sas\sof\s[\d/.-]{4,10})?"
    r"[*_= ]{0,12}(?::[*_]{0,2}|\s[-–—]\s|-*$)",
    re.IGNORECASE,
)
# These leave a heading what it is: "Pertinent family history", "Allergy list".
_TRIMMINGS = word_set(
    "additional brief documented file known list listing on patient pertinent record recorded relevant reviewed "
    "section significant the updated your"
)
_DATE = re.compile(r"\s*\d\d?/\d\d?/\d{2,4}")
_SOCIAL = {"sh", "shx", "social", "social history"}
_JOINERS = word_set(", / and")
# A line of title words that ends in one of these is a heading, though not one that we know.
_KINDS_OF_SECTION = word_set(
    "assessment course data details diagnoses evaluation exam examination findings history information instructions "
    "hospitalizations infections narrative problems reviewed staging "
    "note orders plan recommendations report results review studies summary"
)
_NOUN = re.compile(
    r"\b(?:(?P<vaccine>immuni[sz]ations|vaccinations|vaccines|(?:immuni[sz]ation|vaccin\w+) (?:history|record|summary))"
    r"|(?P<allergy>allergies|adverse drug reactions)|(?P<other_person>family(?: \w+){0,2} (?:history|hx))"
    r"|(?P<medication>(?:home|current|outpatient|inpatient|active)(?: [\w-]+)? (?:medications|meds)))\b",
    re.IGNORECASE,
)
# These make it a diagnosis, a denial, or the heading of several sections.
_NO_HEADING = re.compile(
    r"\b(?:no|not|denies|negative|seasonal|environmental|nasal|social|personal|past|stop\w*|held|hold|discontinued"
    r"|avoid|and|of(?! encounter))\b|[,/&]",
    re.IGNORECASE,
)
# In an assessment the word names a problem, and the drugs under it may be its treatment.
ALLERGIES_AS_A_PROBLEM = Cue("allergies, as a problem", Effect.ALLERGY)
_LONGEST_HEADING = 7  # words
_COLUMN_WORDS = word_set(
    "( ) / | : * # - active admin administered age agent alive at category code comment comments condition "
    "criticality date dates deceased diagnosis disease documented dose drug due family food given history lot "
    "manufacturer medical medication member name next no noted notes number of on onset problem problems reason "
    "recorded refusal route s series severity site source status substance time to type updated verified"
)
_KEY_COLUMNS = {
    **dict.fromkeys(["relation", "relationship", "relative"], Effect.OTHER_PERSON),
    **dict.fromkeys(["allergen", "allergens", "allergy", "allergies", "reaction", "reactions"], Effect.ALLERGY),
    **dict.fromkeys(["vaccine", "vaccines", "vaccination", "immunization", "immunizations"], Effect.VACCINE),
}
_ANY_KEY = re.compile("|".join(_KEY_COLUMNS), re.IGNORECASE)
_LONGEST_TITLES = 160  # characters


@once_a_text
def heading_of(sentence: str, *, listed: bool = False) -> tuple[Cue, bool] | None:
    """The heading that a sentence begins with, and whether it is nothing else. `listed`: it follows a bullet."""
    title = _TITLE.match(sentence)
    if not title:
        return None
    alone, has_colon = title.end() == len(sentence), ":" in title[0]
    if alone and listed and not has_colon:
        return None
    heading = known_heading(title["title"])
    words = title["title"].split()
    is_titled = all(word[0].isupper() or len(word) < 4 for word in words) and words[0][0].isupper()
    if not heading and len(words) <= _LONGEST_HEADING and (is_titled or (has_colon and len(words) < 4)):
        heading = _by_its_noun(title["title"], is_label=has_colon)
    if not heading and alone and not has_colon and is_titled and _is_kind_of_section(words):
        heading = Cue(title["title"].lower(), Effect.PSEUDO)
    alone = alone or bool(_DATE.fullmatch(sentence, title.end()))
    return (heading, alone) if heading else None


def _by_its_noun(title: str, *, is_label: bool) -> Cue | None:
    """A site words its headings as it likes: "Immunization Summary Report", "Adult vaccinations:"."""
    nouns = list(_NOUN.finditer(title))
    if len(nouns) != 1 or _NO_HEADING.search(title) or (nouns[0]["allergy"] and not is_label and not title.isupper()):
        return None
    return Cue(title.lower(), Effect(str(nouns[0].lastgroup)))


def _is_kind_of_section(words: list[str]) -> bool:
    return words[-1].lower() in _KINDS_OF_SECTION and words[0].lower() in _heading_words()


@cache
def _heading_words() -> frozenset[str]:
    return frozenset(word for words in _headings() for word in words)


def known_heading(title: str) -> Cue | None:
    """Two headings that are joined, as in "Allergies and medications", keep only an effect that both have."""
    written = ("allergies",) if title == "All" else _spelled(title)  # "ALL" is a leukemia
    if found := _listed(written):
        return found
    parts = [tuple(part) for joins, part in groupby(written, _JOINERS.__contains__) if not joins]
    cues = [_listed(part) or _listed((*part, written[-1])) for part in parts]
    if len(cues) < 2 or not all(cues):
        return None
    if {cue.words for cue in cues if cue and cue.effect is not Effect.OTHER_PERSON} <= _SOCIAL:
        return Cue(FAMILY_AND_SOCIAL, Effect.OTHER_PERSON)
    effects = {cue.effect for cue in cues if cue}
    return Cue(" ".join(title.lower().split()), effects.pop() if len(effects) == 1 else Effect.PSEUDO)


def _listed(words: tuple[str, ...]) -> Cue | None:
    return _headings().get(words) or _headings().get(tuple(word for word in words if word not in _TRIMMINGS))


@once_a_text
def titles_cue(line: str) -> Cue | None:
    """ "Allergen  Reactions" and "Problem | Relation | Age of onset" open a table that needs no heading."""
    words = words_of(line) if len(line) <= _LONGEST_TITLES and _ANY_KEY.search(line) else ()
    keys = [word for word in words if word not in _COLUMN_WORDS]
    if not keys or sum(map(str.isalpha, words)) < 2 or not all(key in _KEY_COLUMNS for key in keys):
        return None
    is_prose = line.endswith(".") or ":" in words[:-1] or words[0] == "no" or not line.lstrip("|* ")[0].isupper()
    titled = sum(word[0].isupper() for word in re.findall(r"[^\W\d_]+", line))
    is_name = words[-1] in ("allergy", "allergies") or (
        words[-1] == "reaction" and len(words) == 2 and not WALL.search(line)
    )
    return (
        None
        if is_prose or titled < 2 or (is_name and words[0] in ("drug", "food", "medication"))
        else Cue(keys[0], _KEY_COLUMNS[keys[0]])
    )


def _spelled(title: str) -> tuple[str, ...]:
    return tuple("history" if word == "hx" else word for word in words_of(title))


@cache
def _headings() -> dict[tuple[str, ...], Cue]:
    return {
        _spelled(heading): Cue(heading, Effect(effect[0]) if effect else Effect.PSEUDO)
        for heading, *effect in read_table("sections.tsv")
    }
