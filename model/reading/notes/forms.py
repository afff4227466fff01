"""Items of questionnaires and templates: "Stroke: no", "Diabetes? Y", "[x] Asthma", "| Seizures | none |"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from model.reading.notes.cues import Cue, Effect
from model.reading.notes.finding import Span

_ANSWERS = {
    Effect.UNANSWERED: r"y(?:es)? ?/ ?no?|yes +no|_{2,30}|n/a"
    r"|not (?:asked|assessed|answered|applicable|recorded|reported|on file|at risk|reviewed)"
    r"|(?:low|medium|high) risk(?= +\(\d)|(?:patient )?(?:declined|unable) to answer",
    Effect.DOUBTED: r"unknown|unsure|not sure|uncertain|unclear|maybe|possibl[ey]|pending|don['’]t know|\?",
    Effect.NEGATED: r"no(?: known)?(?: history)?|not currently|n|none(?: known| reported)?|never|nil"
    r"|(?:patient |pt )?denie[sd](?: use)?|absent|false|not present|not done|unvaccinated|not vaccinated"
    r"|(?:(?<=[:=])|(?<=: ))0(?![.,]\d)",
    Effect.NEGATIVE_TEST: r"negative|neg|not detected|non-?reactive",
    Effect.ENDED: r"former(?:ly)?|quit|past|resolved|stopped|discontinued",
    Effect.PSEUDO: r"yes|y|true|present|positive|current|active",
}
_ANSWER = "|".join(f"(?P<{effect}>{words})" for effect, words in _ANSWERS.items())
_SEPARATOR = r"(?:[:?=|\[\t–—]|(?<=\s)-|-(?=\s)|\.\.|(?<=\S)  |(?<=[a-z]) (?=(?-i:No|NO|Yes|YES)$))"
# An answer ends its item. In "MRI: no change" the same word begins a statement.
_NEXT_LABEL = r"\s(?-i:[A-Z])[\w /'-]{0,40}[:?]|\s[\w /'-]{1,40}[:?]\s?(?:yes|no|none|y|n)\b"
_ITEM_END = rf"(?=\s{{0,20}}(?:$|[,;.|(\]\t]|[-–—]\s)|\s\s|{_NEXT_LABEL})"
_ANSWERED = re.compile(rf"{_SEPARATOR}[\s*]{{0,40}}(?:{_ANSWER})\*{{0,2}}{_ITEM_END}", re.IGNORECASE)
_BOX = re.compile(r"(?P<ticked>\[ ?[x✓✔√+] ?\]|\([x✓✔]\)|[☑☒✓✔])|\[[ _]{0,2}\]|\( \)|☐", re.IGNORECASE)
_CHOICE = re.compile(r"\W*(yes|no|y|n)\W*", re.IGNORECASE)
_TRAILING_CHOICE = re.compile(r"\b(?:yes|no|y|n)\W*$", re.IGNORECASE)
_LABEL_START = re.compile(r"[:;]|\|(?=\s*\w)")
_EMPTY_ROW = re.compile(r"\|[^|]+\|\s*\|[\s|]*")
_OPEN_QUESTION = re.compile(r"(?:do|does|did|have|has|are|is|were|any)\b[^?]*\?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Item:
    span: Span  # the label and its answer
    answer: Cue  # PSEUDO for a yes


def find_items(sentence: str) -> list[Item]:
    if boxes := list(_BOX.finditer(sentence)):
        return list(_boxed(sentence, boxes))
    if _OPEN_QUESTION.match(sentence) or _EMPTY_ROW.fullmatch(sentence):
        return [Item(Span(0, len(sentence)), Cue("?", Effect.UNANSWERED))]
    return list(_answered(sentence))


def _answered(sentence: str) -> Iterator[Item]:
    start = 0
    for match in _ANSWERED.finditer(sentence):
        start = max((mark.end() for mark in _LABEL_START.finditer(sentence, start, match.start())), default=start)
        if match[0][0] in "-–—" and (comma := sentence.rfind(",", start, match.start())) >= 0:
            start = comma  # "gout, pneumonia - resolved"
        effect = Effect(str(match.lastgroup))
        yield Item(Span(start, match.end()), Cue(match[effect].lower(), effect))
        start = match.end()


def _boxed(sentence: str, boxes: list[re.Match[str]]) -> Iterator[Item]:
    """A box left empty says nothing: the form may not have been filled in."""
    trailing = not sentence[boxes[-1].end() :].strip(" .|")
    edges = [0, *(box.end() for box in boxes)] if trailing else [*(box.start() for box in boxes), len(sentence)]
    question: Span | None = Span(0, edges[0])
    for box, start, end in zip(boxes, edges, edges[1:], strict=False):
        label = sentence[start : box.start()] if trailing else sentence[box.end() : end]
        choice = (_TRAILING_CHOICE.search if trailing else _CHOICE.match)(label)
        if choice and (trailing or not label[choice.end() :][:1].isalnum() or choice[0][-1].isspace()):
            # The box belongs to "yes" or "no", and the question stands before the first of the pair.
            if trailing and label[: choice.start()].strip():
                question = Span(start, start + choice.start())
            if question:
                ticked_no = "n" in choice[0].lower()
                effect = (Effect.NEGATED if ticked_no else Effect.PSEUDO) if box["ticked"] else Effect.UNANSWERED
                yield Item(question, Cue(choice[0].strip().lower(), effect))
                question = None if box["ticked"] else question
            if not trailing and label[choice.end() :].strip():
                question = Span(box.end() + choice.end(), end)
        else:
            yield Item(Span(start, end), Cue(box[0], Effect.PSEUDO if box["ticked"] else Effect.UNANSWERED))
