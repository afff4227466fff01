"""The part that a token plays in the grammar."""

from enum import StrEnum, auto


class Role(StrEnum):
    WORD = auto()  # not understood
    CONCEPT = auto()
    NUMBER = auto()
    UNIT = auto()
    DASH = auto()
    DEGREE = auto()  # "severe"
    DETAIL = auto()  # "adjuvant", "lumbar": as a degree, but it seldom reaches along a list
    SPREAD = auto()  # "metastatic" among degrees

    # Made of several tokens
    AMOUNT = auto()
    BRACKET = auto()
    WINDOW = auto()

    # Cues, which data/cues.toml explains
    ABSENT = auto()
    ACCORDING = auto()
    AGE = auto()
    AGE_GROUP = auto()
    ALLERGY = auto()
    ALLOWED = auto()
    ANCHOR = auto()
    AND = auto()
    ANSWER = auto()
    ASIDE = auto()
    BARRED = auto()
    BEFORE = auto()
    BETWEEN = auto()
    BUT = auto()
    CAUSE = auto()
    CLOSE = auto()
    COHORT = auto()
    COLON = auto()
    COMMA = auto()
    COMPARE = auto()
    COUNT = auto()
    DEFINED = auto()
    DOSE = auto()
    ELIGIBLE = auto()
    ENDED = auto()
    EQUALS = auto()
    EXAMPLE = auto()
    EXCEPT = auto()
    EXCIPIENTS = auto()
    FAILED = auto()
    FERTILE = auto()
    FILLER = auto()
    FOR = auto()
    GRADE = auto()
    HEADING = auto()
    IF = auto()
    LIMIT = auto()
    METHOD = auto()
    MUST = auto()
    MUST_NOT = auto()
    NAIVE = auto()
    NON = auto()
    NOT = auto()
    NOTE = auto()
    NOUN = auto()
    OLD = auto()
    ONWARD = auto()
    OPEN = auto()
    OPTIONAL = auto()
    OR = auto()
    OTHER = auto()
    PEOPLE = auto()
    PERSON = auto()
    PREPOSITION = auto()
    RELATIVE = auto()
    REQUIRING = auto()
    ROUTE = auto()
    SEE = auto()
    SEMICOLON = auto()
    SEX = auto()
    SINCE = auto()
    SLASH = auto()
    SOMEONE_ELSE = auto()
    SOURCE = auto()
    STOP = auto()
    SUSPECTED = auto()
    TENSE = auto()
    THEN = auto()
    THERAPY = auto()
    THROUGH = auto()
    TIME = auto()
    TIMES = auto()
    UNLESS = auto()
    WITH = auto()
    WITHIN = auto()
    WITHOUT = auto()


EXCEPTIONS = (Role.EXCEPT, Role.UNLESS)
PEOPLE = (Role.SEX, Role.FERTILE, Role.AGE, Role.AGE_GROUP)
SEPARATORS = (Role.COMMA, Role.AND, Role.OR, Role.SLASH, Role.BUT)
LINKS = (Role.PREPOSITION, Role.FOR, Role.WITH, Role.BEFORE, Role.SINCE)
# These never change what a phrase means.
SILENT = {Role.FILLER, Role.PEOPLE, Role.ANCHOR, Role.MUST, Role.ELIGIBLE, Role.EQUALS, Role.THEN, Role.EXCIPIENTS}
SILENT |= {Role.PREPOSITION, Role.FOR, Role.WITH, Role.COLON, Role.COMMA, Role.COUNT, Role.BARRED, Role.TIMES}
MODIFIERS = {Role.TENSE, Role.WINDOW, Role.SUSPECTED, Role.OTHER, Role.ROUTE, Role.DEGREE, Role.ALLERGY, Role.NOUN}
MODIFIERS |= {Role.THERAPY, Role.NAIVE}
