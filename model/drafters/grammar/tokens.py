"""A token of a criterion, and the few things that every step does with a run of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from model.drafters.grammar.roles import Role
from model.plan.tree import Limits, Qualifier, Rule, Window
from model.terminology.concept import Concept


@dataclass(frozen=True, slots=True)
class Token:
    role: Role
    source: str  # the whole text
    start: int
    end: int
    value: str = ""  # a cue's value, a unit, or a grade's letter
    number: float = 0
    concepts: tuple[Concept, ...] = ()
    limits: Limits = ()
    window: Window | None = None
    qualifier: Qualifier | None = None
    inner: tuple["Token", ...] = ()  # of a bracket, or the alternatives of "oral or inhaled"
    rule: Rule | None = None  # of words about a tumour, which `tumour_sentences` has read

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]


Tokens = Sequence[Token]


def text_of(tokens: Tokens) -> str:
    """As written, also where tokens were taken out or brought in from elsewhere."""
    text = ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        adjacent = before and before.source is token.source and 0 <= token.start - before.end <= 1
        text += (token.source[before.end : token.start] if before and adjacent else " ") + token.text
    return text.strip(" ,;:.")


def merged(tokens: Tokens, role: Role) -> Token:
    return Token(role, tokens[0].source, tokens[0].start, tokens[-1].end)


def find(tokens: Tokens, *roles: Role) -> int | None:
    for i, token in enumerate(tokens):
        if token.role in roles:
            return i
    return None


def has(tokens: Tokens, *roles: Role) -> bool:
    for token in tokens:  # noqa: SIM110  The grammar's commonest step, and twice as fast as `any`.
        if token.role in roles:
            return True
    return False


def concepts_of(tokens: Tokens) -> list[Concept]:
    return [token.concepts[0] for token in tokens if token.concepts]


def without(tokens: Tokens, *roles: Role) -> list[Token]:
    return [token for token in tokens if token.role not in roles]


def split(tokens: Tokens, *roles: Role) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.role in roles:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]
