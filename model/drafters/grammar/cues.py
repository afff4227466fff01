"""The words of `data/`, and finding the longest of them at a place in a text."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token
from model.plan.tree import Qualifier

_NUMBER = r"\d{1,3}(?:[, ]000)+(?![\d,.]\d)|\d+(?:[.,·]\d+)*|(?<![\w.)])\.\d+"
# Any other dash joins two words, and is ignored.
_DASH = r"(?<![^\W\d])-|-(?![^\W\d])|(?<=[IVABCabc0-4])-(?=[IV]+[A-Ca-c]?\b|[BC]\b)"
PIECE = re.compile(rf"{_NUMBER}|[^\W\d_]{{4,}}|[^\W\d_]+(?:\d[^\W_]*)?|{_DASH}|[^\s-]")

_END = ""  # no piece is empty
_Trie = dict[str, Any]


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((files("model.drafters.grammar") / "data" / name).read_text(encoding="utf-8"))


@cache
def listed(text: str) -> tuple[str, ...]:
    return tuple(phrase.strip() for phrase in text.split("|") if phrase.strip())


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(listed(table("idioms.toml")["words"][name]))


def is_among(token: Token, name: str) -> bool:
    return token.text.lower().replace("-", " ") in word_list(name)


def longest_cue(words: Sequence[str], start: int) -> tuple[Token, int] | None:
    """The cue that begins at `start` of the lower-cased pieces, with no place of its own, and its last piece."""
    node, found = _trie(), None
    for i in range(start, len(words)):
        if words[i] == "-" and i > start and words[i - 1].isalpha():  # "DSM-5"
            continue
        if words[i] not in node:
            break
        node = node[words[i]]
        if cue := node.get(_END):
            following = "".join(words[i + 1 : i + 2])
            if not (
                cue.role == Role.ONWARD and (following in ("than", "the") or following[:1].isdigit())
            ):  # "or less than 9"
                found = cue, i
    return found


@cache
def _trie() -> _Trie:
    root: _Trie = {}
    for phrase, cue in _cues().items():
        node, pieces = root, PIECE.findall(phrase)
        for before, piece in zip(["", *pieces], pieces, strict=False):
            node = node if piece == "-" and before.isalpha() else node.setdefault(piece, {})
        node[_END] = cue
    return root


def _cues() -> dict[str, Token]:
    cues: dict[str, Token] = {}
    for role, entry in table("cues.toml").items():
        for value, phrases in entry.items() if isinstance(entry, dict) else [("", entry)]:
            if role == Role.NUMBER:
                cues |= dict.fromkeys(listed(phrases), Token(Role.NUMBER, "", 0, 0, number=float(value)))
            else:
                cues |= dict.fromkeys(listed(phrases), Token(Role(role), "", 0, 0, value))
    for role, phrases, qualifier in _qualifiers():
        for phrase in phrases:
            cue = Token(role, "", 0, 0, qualifier.text, qualifier=qualifier)
            is_heading = phrase in cues and cues[phrase].role == Role.HEADING  # "renal" is both
            cues[phrase] = replace(cue, role=Role.HEADING) if is_heading else cue
    return cues


@cache
def named_qualifiers() -> dict[str, Qualifier]:
    """By the names under which the rule language prints and reads them."""
    return {qualifier.text: qualifier for _, _, qualifier in _qualifiers()}


def _qualifiers() -> Iterator[tuple[Role, tuple[str, ...], Qualifier]]:
    for file, role in (("degrees.toml", Role.DEGREE), ("details.toml", Role.DETAIL), ("sites.toml", Role.DETAIL)):
        for name, entry in table(file).items():
            words, also, contraries = (listed(entry.get(key, "")) for key in ("words", "also", "not"))
            yield role, words, Qualifier(name, words + also if entry.get("confirmable", True) else (), contraries, True)
