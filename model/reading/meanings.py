"""What each coded record means, from the store where it has been worked out before.

Resolving a record that is not plainly coded loads dictionaries of drugs and diagnoses, which takes a process seconds.
"""

from collections.abc import Iterable, Sequence

import msgspec

from model.chart import Fact
from model.memory.pickles import dumps, loads
from model.memory.remembered import key_of, recalled
from model.memory.version import code_digest
from model.terminology.concept import Meaning
from model.terminology.vocabulary import Vocabulary

_MEANINGS_HELD = 200_000

_encode = msgspec.json.Encoder().encode


class Meanings:
    """Those that one process has needed."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self._name = vocabulary, f"meaning {code_digest()} {vocabulary.version}"
        self._held: dict[str, Meaning] = {}

    def of(self, facts: Sequence[Fact]) -> list[Meaning]:
        """As `Vocabulary.resolve` of each."""
        if len(self._held) > _MEANINGS_HELD:
            self.forget()
        wordings, held, vocabulary = list(map(wording_of, facts)), self._held, self.vocabulary
        new = {wording: fact for wording, fact in zip(wordings, facts, strict=True) if wording not in held}

        def resolve(missing: list[str]) -> list[bytes]:
            return [dumps(vocabulary.resolve(new[wording]), vocabulary) for wording in missing]

        found = recalled(self._name, list(new), resolve) if new else {}
        held.update((wording, loads(content, vocabulary)) for wording, content in found.items())
        return list(map(held.__getitem__, wordings))

    def keys_of(self, facts: Iterable[Fact]) -> list[bytes]:
        return [key_of(self._name, wording) for wording in set(map(wording_of, facts))]

    def forget(self) -> None:
        self._held = {}


def wording_of(fact: Fact) -> str:
    """All that its meaning depends on."""
    return _encode((fact.kind, fact.text, fact.codings, fact.route, fact.specimen)).decode()
