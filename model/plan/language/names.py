"""What a rule may name: a concept of the vocabulary, a list of codes, or one of the study's concept sets."""

import difflib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from model.chart import Kind
from model.errors import InputError
from model.plan.language.cursor import Cursor, RuleError
from model.plan.tree import Codes, ConceptSet
from model.terminology.codes import System, bare
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

# Each system's name, the kind of record that it codes, and the form of a code. A longer name comes before its start.
_ICD10, _ICD9 = r"[A-Z]\d[0-9A-Z](?:\.?[0-9A-Z]{1,4})?", r"(?:\d{3}|V\d\d|E\d{3})(?:\.?\d{1,2})?"
_SYSTEMS = {
    "ICD-10-PCS": (System.PCS, Kind.PROCEDURE, r"[0-9A-Z]{3,7}"),
    "ICD-10": (System.ICD10, Kind.DIAGNOSIS, rf"{_ICD10}(?:-{_ICD10})?"),
    "ICD-9": (System.ICD9, Kind.DIAGNOSIS, rf"{_ICD9}(?:-{_ICD9})?"),
    "SNOMED": (System.SNOMED, Kind.DIAGNOSIS, r"\d{6,18}"),
    "RxNorm": (System.RXNORM, Kind.DRUG, r"\d{1,8}"),
    "LOINC": (System.LOINC, Kind.OBSERVATION, r"\d{1,7}-\d"),
    "CPT": (System.CPT, Kind.PROCEDURE, r"\d{4}[0-9A-Z](?:-\d{4}[0-9A-Z])?"),
}
SYSTEM_NAMES = tuple(_SYSTEMS)
_WORD_END = re.compile(r"[^\s,;](?=[\s,;]|$)")
_NAME_END = re.compile(r"\s+(?:[(\[<>=≤≥]|(?:within|for at|begun|given|above|below|at (?:least|most)|ever)\b)|,|$")
_MOST_WORDS = 12


class Names:
    def __init__(self, vocabulary: Vocabulary, sets: Iterable[tuple[str, str]] = ()) -> None:
        """`sets` are names, each with its members in the rule language."""
        self.vocabulary = vocabulary
        self.sets: dict[str, ConceptSet] = {}
        for name, members in sets:
            if not re.fullmatch(r'[^"“”;()\[\]{}\\\n]+', name) or name.lower() in self.sets:
                raise InputError(f"The concept set {name!r} needs a name of its own, with no quotes or brackets.")
            self.sets[name.lower()] = self._read_set(name, Cursor(members, 0, len(members)))

    def at(self, cursor: Cursor) -> Iterator[tuple[Concept, int]]:
        """What the words here may name, and where they end: a concept's own name before its synonyms."""
        ahead = replace(cursor)
        if listed := self._listed(ahead):
            yield listed, ahead.at
            return
        ends = [found.end() for found in islice(_WORD_END.finditer(cursor.text, cursor.at, cursor.end), _MOST_WORDS)]
        ends += [
            found.start() for found in islice(re.compile("[<>=≤≥]").finditer(cursor.text, cursor.at, cursor.end), 1)
        ]
        phrases = [(" ".join(cursor.text[cursor.at : end].split()), end) for end in sorted(ends, reverse=True)]
        own = own_names(self.vocabulary)
        yield from ((own[phrase.lower()], end) for phrase, end in phrases if phrase.lower() in own)
        for phrase, end in phrases:
            # The lexicon skips punctuation, which here has a meaning.
            if phrase.lower() not in own and not re.search(r"[()\[\]<>=≤≥]", phrase):
                yield from ((concept, end) for concept in self.vocabulary.named(phrase))

    def one(self, cursor: Cursor, follower: str) -> Concept:
        """The name after which comes `follower`, or nothing."""
        for concept, end in sorted(self.at(cursor), key=lambda found: -found[1]):
            ahead = Cursor(cursor.text, end, cursor.end)
            if ahead.is_done or ahead.peek(follower):
                cursor.move_to(end)
                return concept
        raise self.unknown(cursor)

    def whole(self, cursor: Cursor) -> Concept:
        return self.one(cursor, "$")

    def several(self, cursor: Cursor) -> tuple[Concept, ...]:
        concepts = [self.one(cursor, "[,;]")]
        while cursor.take("[,;]") and not cursor.is_done:
            concepts.append(self.one(cursor, "[,;]"))
        return tuple(concepts)

    def unknown(self, cursor: Cursor) -> RuleError:
        found = _NAME_END.search(cursor.text, cursor.at, cursor.end)
        phrase = cursor.text[cursor.at : found.start() if found else cursor.end].rstrip()
        if not phrase:
            return cursor.error("name a diagnosis, drug, procedure or test.")
        own = own_names(self.vocabulary)
        near = difflib.get_close_matches(phrase[:100].lower(), own, n=1, cutoff=0.8)
        advice = (
            f"Did you mean “{own[near[0]].name}”?" if near else "Choose a concept from the list, or give its codes."
        )
        return cursor.error(f"this is not in the vocabulary. {advice}", until=cursor.at + len(phrase))

    def _listed(self, cursor: Cursor) -> ConceptSet | None:
        start = replace(cursor)
        if quoted := cursor.take('["“]([^"“”]*)["”]'):
            if named := self.sets.get(quoted[1].lower()):
                return named
            known = ", ".join(each.name for each in self.sets.values()) or "none"
            raise start.error(f"the study has no such concept set. It has {known}.", until=quoted.end())
        for name, (system, kind, form) in _SYSTEMS.items():
            if cursor.take(name.replace("-", "-?") + r"(?:[\s-]?C[MT])?:?"):
                code = rf"(?:{form})(?![.-]?\w)"
                written = [cursor.expect(code, f"this is no {name} code.")[0].upper()]
                while found := cursor.take(rf",\s*(?=\S*\d)({code})"):
                    written.append(found[1].upper())
                codes = tuple(_codes(system, each, start) for each in written)
                return ConceptSet.of(f"{name} {', '.join(written)}", kind, codes=codes)
        return None

    def _read_set(self, name: str, cursor: Cursor) -> ConceptSet:
        members = self.several(cursor)
        if len({member.kind == Kind.OBSERVATION for member in members}) > 1:
            raise InputError(f"The concept set “{name}” mixes tests with other things. Make it two sets.")
        sets = [member for member in members if isinstance(member, ConceptSet)]
        concepts = [member for member in members if not isinstance(member, ConceptSet)]
        concepts += [concept for each in sets for concept in each.concepts]
        codes = tuple(dict.fromkeys(code for each in sets for code in each.codes))
        return ConceptSet.of(f'"{name}"', members[0].kind, concepts=tuple(dict.fromkeys(concepts)), codes=codes)


@lru_cache(maxsize=4)
def own_names(vocabulary: Vocabulary) -> dict[str, Concept]:
    """In lower case. A printed rule uses these alone, so a new synonym cannot change what it means."""
    return {concept.name.lower(): concept for concept in vocabulary}


def _codes(system: System, written: str, start: Cursor) -> Codes:
    low, _, high = (written, "", "") if system == System.LOINC else bare(written).partition("-")
    if high and low[: len(high)] > high:
        raise start.error(f"the range {written} is empty. Put the lower code first.")
    return Codes(system, low, high or low)
