"""From a criterion to its rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from model.criteria.chunks import chunk
from model.criteria.idioms import resolve_idioms
from model.criteria.roles import Role
from model.criteria.sentences import joining_word, read_lead, read_statement
from model.criteria.tokens import Tokens, split, table, tokenize, without
from model.criteria.tree import (
    Fertile,
    ForPerson,
    Has,
    If,
    Leaf,
    Not,
    Remark,
    Rule,
    SexIs,
    Unless,
    Unread,
    all_of,
    any_of,
    is_understood,
    leaves,
    walk,
    with_leaves,
)
from model.criteria.words import in_words
from model.errors import InputError
from model.study import Criterion, Section
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

# A longer line is a paragraph, which the grammar would only misread. It is shown to staff as not understood.
MOST_TOKENS_A_LINE = 400


@dataclass(frozen=True, slots=True)
class Parsed:
    rule: Rule
    concepts: tuple[Concept, ...]  # every one that the text names, understood or not

    @property
    def in_words(self) -> str:
        return in_words(self.rule)

    @property
    def understood(self) -> bool:
        return is_understood(self.rule)

    @property
    def for_person(self) -> bool:
        return all(isinstance(leaf, ForPerson) for leaf in leaves(self.rule))


@dataclass(frozen=True, slots=True)
class _Line:
    depth: int
    text: str
    tokens: Tokens


@lru_cache(maxsize=50_000)
def parse_criterion(criterion: Criterion, vocabulary: Vocabulary) -> Parsed:
    meanings = {words: _concept(id, vocabulary) for words, id in criterion.concepts}
    lines = []
    for depth, text in _outline(criterion.wording):
        tokens = tokenize(text, vocabulary, meanings)
        lines.append(_Line(depth, text, tokens))
    concepts = tuple(dict.fromkeys(token.concepts[0] for line in lines for token in line.tokens if token.concepts))
    if criterion.for_person:
        return Parsed(ForPerson(criterion.wording), concepts)
    if any(len(line.tokens) > MOST_TOKENS_A_LINE for line in lines):
        return Parsed(Unread(criterion.wording), concepts)
    lines = [replace(line, tokens=resolve_idioms(chunk(line.tokens), vocabulary)) for line in lines]
    wanted = criterion.section == Section.INCLUSION
    parts = _read_lines(lines, (), wanted, None)
    rule = (all_of if wanted else any_of)(parts) if parts else Unread(criterion.wording)
    words = (
        without(lines[0].tokens, Role.COLON, Role.STOP, Role.AGE, Role.ELIGIBLE, Role.FILLER) if len(lines) == 1 else []
    )
    if wanted and words and all(token.role == Role.PEOPLE for token in words) and any(" " in t.text for t in words):
        rule = Remark(criterion.wording)  # "Men and women", "Any age"
    rule = with_leaves(rule, lambda leaf: _defined(leaf, vocabulary))
    return Parsed(_guarded(rule, criterion.wording, wanted=wanted), concepts)


def _concept(id: str, vocabulary: Vocabulary) -> Concept:
    if concept := vocabulary.get(id):
        return concept
    raise InputError(f"A criterion was corrected to {id!r}, which is not in the vocabulary. Choose another concept.")


def _defined(leaf: Leaf, vocabulary: Vocabulary) -> Rule:
    if isinstance(leaf, Has) and (text := table("definitions.toml").get(leaf.concept.name)):
        return replace(leaf, definition=parse_criterion(Criterion(Section.INCLUSION, text), vocabulary).rule)
    return leaf


def _outline(text: str) -> list[tuple[int, str]]:
    """Each line with its depth in the list. A line with no bullet continues the one before."""
    lines: list[tuple[int, str]] = []
    for line in filter(str.strip, text.splitlines()):
        words = line.strip()
        if words.startswith(("- ", "* ", "• ")):
            lines.append((min(1 + (len(line) - len(line.lstrip())) // 2, 8), words[2:]))
        elif lines:
            lines[-1] = (lines[-1][0], f"{lines[-1][1]} {words}")
        else:
            lines.append((0, words))
    return lines


def _read_lines(lines: Sequence[_Line], lead: Tokens, wanted: bool, link: Role | None) -> list[Rule]:
    rules = []
    while lines:
        size = next((i for i, line in enumerate(lines) if i and line.depth <= lines[0].depth), len(lines))
        if rule := _read_line(lines[0], lines[1:size], lead, wanted=wanted):
            rules.append(rule)
        lines = lines[size:]
    return rules


def _read_line(line: _Line, below: Sequence[_Line], lead: Tokens, *, wanted: bool) -> Rule | None:
    if not below:
        return read_statement(line.tokens, wanted=wanted, lead=lead)
    *earlier, last = split(line.tokens, Role.STOP) or [[]]
    rules = [read_statement(sentence, wanted=wanted, lead=lead) for sentence in earlier]
    link = joining_word([item.tokens for item in below if item.depth == below[0].depth])
    words = [*lead, *(token for token in last if token.role != Role.COLON)]
    rules.append(read_lead(words, lambda *shared: _read_lines(below, *shared), wanted=wanted, link=link))
    return (all_of if wanted else any_of)(filter(None, rules)) if any(rules) else None


def _guarded(rule: Rule, text: str, *, wanted: bool) -> Rule:
    """Against two slips that real protocols make, either of which would rule out the wrong patients."""
    found = leaves(rule)
    if all(isinstance(leaf, ForPerson | SexIs | Fertile) for leaf in found) and any(
        isinstance(x, ForPerson) for x in found
    ):
        return ForPerson(text)
    if not wanted and isinstance(rule, Not) and text.lower().startswith("no "):
        # "No prior chemotherapy" under "Exclusion criteria" is as often meant the other way round.
        return Unless(rule, Unread("an exclusion that begins with “no”"))
    is_about_women = any(isinstance(leaf, Fertile | ForPerson | Unread | Remark) for leaf in found)
    if wanted and is_about_women and not any(isinstance(node, If) for node in walk(rule)):
        # "Women who use contraception" seldom means that men may not take part.
        def lenient(leaf: Leaf) -> Rule:
            return Unless(leaf, Unread("it may not apply to everyone")) if isinstance(leaf, SexIs | Fertile) else leaf

        return with_leaves(rule, lenient)
    return rule
