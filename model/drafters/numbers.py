"""Whether a drafted rule keeps to the protocol's own numbers."""

import re

from model.terminology.vocabulary import Vocabulary

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SPELLED = {
    **{word: number for number, word in enumerate(f"{_WORDS} seventeen eighteen nineteen twenty".split())},
    **{word: number for number, word in enumerate(("i", "ii", "iii", "iv", "v"), 1)},
    "once": 1,
    "first": 1,
    "twice": 2,
    "double": 2,
    "second": 2,
    "third": 3,
    "thirty": 30,
    "sixty": 60,
    "ninety": 90,
    "adult": 18,
    "adults": 18,
}
_NUMBER = re.compile(r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+")
# These state no amount: a unit's own digits, and the one that "the past year" or "any of" leaves unsaid.
_NO_AMOUNT = re.compile(
    r"10\s?[\^*eE]\s?\d+|1\.73|(?<=[^\W\d])\^?\d+\b|(?<![\d.,])1 (?:year|month|week|day|line|OF|[x×] ?[UL]LN|× the)\b"
)


def invented_numbers(rule: str, criterion: str, vocabulary: Vocabulary) -> list[str]:
    """The numbers of a rule that its criterion does not give, in figures or in words."""
    for mention in reversed(vocabulary.find(rule)):  # "type 2 diabetes" is a name
        rule = f"{rule[: mention.start]} {rule[mention.end :]}"
    given = _given(criterion)
    return [each for each in _NUMBER.findall(_NO_AMOUNT.sub(" ", rule)) if _value(each) not in given]


def _given(criterion: str) -> set[float]:
    """A comma or a point may part thousands, decimals or a list, so each reading counts."""
    spaced = re.sub(r"(?<=\d)[\s.](?=\d{3}\b)", "", criterion)
    readings = (criterion, spaced, re.sub(r"(?<=\d)[,·](?=\d)", ".", criterion))
    figures = {_value(each) for reading in readings for each in _NUMBER.findall(reading)}
    words = (re.sub(r"^(i+|iv)[abc]$", r"\1", word) for word in re.findall(r"[a-z]+", criterion.lower()))
    return figures | {_SPELLED[word] for word in words if word in _SPELLED}


def _value(figure: str) -> float:
    return float(figure.replace(",", ""))
