"""From a criterion to its rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from model.drafters.grammar.chunks import chunk
from model.drafters.grammar.cues import table, word_list
from model.drafters.grammar.doubts import apart
from model.drafters.grammar.idioms import resolve_idioms
from model.drafters.grammar.ignorable_spans import without_ignorable_spans
from model.drafters.grammar.names import mend_names
from model.drafters.grammar.organs import with_organ_functions
from model.drafters.grammar.permissions import sets_condition
from model.drafters.grammar.roles import SEPARATORS, Role
from model.drafters.grammar.sentences import joining_word, read_lead, read_statement
from model.drafters.grammar.tokenizer import tokenize
from model.drafters.grammar.tokens import Token, Tokens, has, split, without
from model.drafters.grammar.trace import Doubt, doubt, traced
from model.errors import InputError
from model.plan.tree import (
    ForPerson,
    Has,
    Remark,
    Rule,
    Tense,
    Unread,
    all_of,
    any_of,
    leaves,
    with_leaves,
)
from model.study import Criterion, Section
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

MOST_CHARACTERS = 20_000
# A longer line is a paragraph, which the grammar would only misread. It is shown to staff as not understood.
MOST_TOKENS_A_LINE = 400
# So is a sentence with more of the words that put one clause inside another.
_NESTING = {
    Role.COLON,
    Role.EXCEPT,
    Role.UNLESS,
    Role.IF,
    Role.EXAMPLE,
    Role.DEFINED,
    Role.WITH,
    Role.WITHOUT,
    Role.MUST,
}
_DEEPEST_NESTING = 12


@dataclass(frozen=True, slots=True)
class Parsed:
    rule: Rule
    concepts: tuple[Concept, ...]  # every one that the text names, understood or not
    fired: tuple[str, ...] = ()  # the grammar's rules that made it
    doubts: tuple[Doubt, ...] = ()


@dataclass(frozen=True, slots=True)
class _Line:
    depth: int
    text: str
    tokens: Tokens


@lru_cache(maxsize=50_000)
def parse_criterion(criterion: Criterion, vocabulary: Vocabulary) -> Parsed:
    with traced() as trace:
        parsed = _parsed(criterion, vocabulary)
    return replace(parsed, fired=tuple(dict.fromkeys(trace.fired)), doubts=tuple(dict.fromkeys(trace.doubts)))


def _parsed(criterion: Criterion, vocabulary: Vocabulary) -> Parsed:
    if len(criterion.wording) > MOST_CHARACTERS:
        return Parsed((ForPerson if criterion.for_person else Unread)(criterion.wording), ())
    meanings = {words: _concept(id, vocabulary) for words, id in criterion.concepts}
    lines = []
    for depth, text in _outline(criterion.wording):
        tokens = tokenize(text, vocabulary, meanings)
        lines.append(_Line(depth, text, tokens))
    concepts = tuple(dict.fromkeys(concept for line in lines for token in line.tokens for concept in _named(token)))
    if criterion.for_person:
        return Parsed(ForPerson(criterion.wording), concepts)
    if any(len(line.tokens) > MOST_TOKENS_A_LINE for line in lines):
        return Parsed(Unread(criterion.wording), concepts)
    wanted = criterion.section == Section.INCLUSION
    if len(lines) == 1:
        lines = [replace(lines[0], tokens=with_organ_functions(lines[0].tokens, vocabulary, wanted=wanted))]
    lines = [replace(line, tokens=_prepared(line.tokens, vocabulary, wanted=wanted)) for line in lines]
    if any(_nesting(sentence) > _DEEPEST_NESTING for line in lines for sentence in split(line.tokens, Role.STOP)):
        return Parsed(Unread(criterion.wording), concepts)
    parts = _read_lines(lines, (), wanted, None)
    rule = (all_of if wanted else any_of)(parts) if parts else Unread(criterion.wording)
    if _is_empty(lines) or (wanted and _requires_nothing(lines)):
        rule = Remark(criterion.wording)
    if any(token.window for line in lines for token in line.tokens) and _is_timeless(rule):
        doubt(Doubt.REACH)  # its window was lost on the way
    rule = with_leaves(rule, lambda leaf: with_definition(leaf, vocabulary) if isinstance(leaf, Has) else leaf)
    return Parsed(rule, concepts)


def _named(token: Token) -> Sequence[Concept]:
    return [leaf.concept for leaf in leaves(token.rule) if isinstance(leaf, Has)] if token.rule else token.concepts[:1]


def _is_timeless(rule: Rule) -> bool:
    return all(isinstance(leaf, Has) and not leaf.window and leaf.tense != Tense.PLANNED for leaf in leaves(rule))


def _is_empty(lines: Sequence[_Line]) -> bool:
    """ "None", or a heading that was parted from its list."""
    text = " ".join(line.text for line in lines).strip(" .:-").lower()
    return text in word_list("nothing")


def _requires_nothing(lines: Sequence[_Line]) -> bool:
    """ "Men and women", "Any age", or a list under "Allowed:" that sets no condition."""
    if len(lines) > 1:
        tokens = [inner for line in lines for token in line.tokens for inner in (token, *token.inner)]
        return has(without(lines[0].tokens, Role.COLON)[-1:], Role.ALLOWED) and not sets_condition(tokens)
    words = [
        t for line in lines for t in without(line.tokens, Role.COLON, Role.STOP, Role.AGE, Role.ELIGIBLE, Role.FILLER)
    ]
    return all(token.role == Role.PEOPLE for token in words) and any(" " in token.text for token in words)


def _nesting(tokens: Tokens) -> int:
    """Brackets nest where several follow one item."""
    brackets = ([token for token in item if token.role == Role.BRACKET] for item in split(tokens, *SEPARATORS))
    deepest = max((sum(1 + _nesting(bracket.inner) for bracket in each) for each in brackets), default=0)
    return deepest + sum(token.role in _NESTING for token in tokens)


def _prepared(tokens: Tokens, vocabulary: Vocabulary, *, wanted: bool) -> Tokens:
    tokens = without_ignorable_spans(mend_names(tokens, vocabulary), wanted=wanted)
    return resolve_idioms(chunk(tokens), vocabulary)


def _concept(id: str, vocabulary: Vocabulary) -> Concept:
    if concept := vocabulary.get(id):
        return concept
    raise InputError(f"A criterion was corrected to {id!r}, which is not in the vocabulary. Choose another concept.")


def with_definition(rule: Has, vocabulary: Vocabulary) -> Has:
    """With what shows its concept where no record names it, if the table says."""
    text = table("idioms.toml")["definitions"].get(rule.concept.name)
    return replace(
        rule, definition=parse_criterion(Criterion(Section.INCLUSION, text), vocabulary).rule if text else None
    )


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
        read = partial(_read_line, lines[0], lines[1:size], lead, wanted=wanted)
        if rule := apart(lines[0].tokens, read) if lines[0].depth and size == 1 else read():
            rules.append(rule)
        lines = lines[size:]
    return rules


def _read_line(line: _Line, below: Sequence[_Line], lead: Tokens, *, wanted: bool) -> Rule | None:
    if not below:
        return read_statement(line.tokens, wanted=wanted, lead=lead)
    if line.depth > 0 and not all(has(item.tokens, Role.AMOUNT) for item in below):
        doubt(Doubt.INTRICATE)
    *earlier, last = split(line.tokens, Role.STOP) or [[]]
    if len(last) == 1 and last[0].rule:  # a whole sentence about a tumour is a demand of its own
        earlier, last = [*earlier, last], []
    rules = [read_statement(sentence, wanted=wanted, lead=lead) for sentence in earlier]
    link = joining_word([item.tokens for item in below if item.depth == below[0].depth])
    words = [*lead, *(token for token in last if token.role != Role.COLON)]
    rules.append(read_lead(words, lambda *shared: _read_lines(below, *shared), wanted=wanted, link=link))
    return (all_of if wanted else any_of)(filter(None, rules)) if any(rules) else None
