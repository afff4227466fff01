"""What the second reader is shown of a criterion: its words, and one passage or coded record.

Names that the vocabulary takes for kin are marked in both. So the reader knows that "Eliquis" is what "anticoagulant"
asks for, which so small a model could not learn.
"""

from collections.abc import Sequence

from model.learned.second_reader.passages import CLOSE, OPEN, question
from model.reading.caches import once_a_text
from model.study import Section
from model.terminology.concept import Mention
from model.terminology.vocabulary import Vocabulary

_LONGEST = 240  # characters, of a criterion and of a passage
_LEAD = 100  # before the first marked name, where the beginning has to go


def passage_question(criterion: str, passage: str, vocabulary: Vocabulary) -> str:
    (criterion, asked), (passage, said) = _names(criterion, vocabulary), _names(passage, vocabulary)
    kin = [(one, other) for one in asked for other in said if _is_a(other, one)]
    return question(_marked(criterion, [one for one, _ in kin]), _marked(passage, [other for _, other in kin]))


def silence_question(criterion: str, section: Section) -> str:
    """Asks what it would mean if the chart said nothing."""
    return question(_marked(" ".join(criterion.split()), []), f"[UNK] {section}")


@once_a_text
def _names(text: str, vocabulary: Vocabulary) -> tuple[str, tuple[Mention, ...]]:
    plain = " ".join(text.split())
    return plain, vocabulary.find(plain)


def _is_a(said: Mention, asked: Mention) -> bool:
    return said.concepts[0].is_a(asked.concepts[0])


def _marked(text: str, names: Sequence[Mention]) -> str:
    spans = sorted({(name.start, name.end) for name in names})
    is_far = spans and spans[0][1] > _LONGEST - _LEAD / 2 and len(text) > _LONGEST
    first = text.rfind(" ", 0, max(0, spans[0][0] - _LEAD)) + 1 if is_far else 0
    for start, end in reversed(spans):
        text = f"{text[:start]}{OPEN}{text[start:end]}{CLOSE}{text[end:]}"
    text = text[first:]
    return text if len(text) <= _LONGEST else text[:_LONGEST].rsplit(" ", 1)[0]
