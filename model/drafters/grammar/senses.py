"""The sense that a word has among its neighbours.

A sense is a function from a word's place to the tokens that it stands for there, or to None if it does not fit.
The first that fits wins. `idioms` and `treatments` hold the tables.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens
from model.drafters.grammar.trace import fire
from model.terminology.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Place:
    token: Token
    before: Tokens  # in their senses
    after: Tokens
    around: Tokens  # outside the bracket that holds it, the nearest first
    vocabulary: Vocabulary

    @property
    def word(self) -> str:
        return self.token.text.lower()

    @property
    def sentence(self) -> Tokens:
        return [*self.before, self.token, *self.after, *self.around]

    def as_role(self, role: Role, value: str = "") -> Token:
        return replace(self.token, role=role, value=value)

    def as_concept(self, id: str, value: str = "") -> Token:
        return replace(self.token, role=Role.CONCEPT, value=value, concepts=(self.vocabulary[id],))

    def implied(self, role: Role, value: str = "") -> Token:
        """A word that is not written, just after this one."""
        return Token(role, self.token.source, self.token.end, self.token.end, value)


Senses = Mapping[Role, Sequence[Callable[[Place], Tokens | None]]]


def in_senses(tokens: Tokens, senses: Senses, vocabulary: Vocabulary, around: Tokens) -> list[Token]:
    kept: list[Token] = []
    for i, token in enumerate(tokens):
        meant: Tokens = [token]
        for sense in senses.get(token.role, ()):
            if (fitting := sense(Place(token, kept, tokens[i + 1 :], around, vocabulary))) is not None:
                fire(sense.__name__.strip("_"))
                meant = fitting
                break
        kept += meant
    return kept
