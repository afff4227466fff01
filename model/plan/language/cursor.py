"""A place in a rule's text, and errors that point at a word."""

import re
from dataclasses import dataclass

from model.errors import InputError

_WORD = re.compile(r"[^\s;()]+|\S")
_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_LONGEST_SHOWN = 60


class RuleError(InputError):
    """`text[start:end]` is the word at fault. It is empty where the rule ends too soon."""

    def __init__(self, text: str, start: int, end: int, advice: str) -> None:
        self.text, self.start, self.end, self.advice = text, start, end, advice
        word = text[start:end][:_LONGEST_SHOWN]
        super().__init__(f"At “{word}” (character {start + 1}): {advice}" if word else f"At the end: {advice}")


@dataclass(slots=True)
class Cursor:
    """Reads `text[at:end]`. It always stands at the start of a word."""

    text: str
    at: int
    end: int

    def __post_init__(self) -> None:
        self.move_to(self.at)

    @property
    def is_done(self) -> bool:
        return self.at >= self.end

    @property
    def rest(self) -> str:
        return self.text[self.at : self.end].rstrip()

    def move_to(self, at: int) -> None:
        while at < self.end and self.text[at].isspace():
            at += 1
        self.at = at

    def peek(self, pattern: str) -> re.Match[str] | None:
        """In any case and spacing, and never ending in the middle of a word."""
        spaced = pattern.replace(" ", r"\s+")
        return re.compile(rf"(?:{spaced})(?:(?<!\w)|(?!\w))", re.IGNORECASE).match(self.text, self.at, self.end)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.peek(pattern):
            self.move_to(found.end())
        return found

    def expect(self, pattern: str, advice: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        raise self.error(advice)

    def bracketed(self) -> "Cursor":
        """Moves past the bracket that opens here, and gives a cursor for what it holds."""
        inner = Cursor(self.text, self.at + 1, self.closing(self.at))
        self.move_to(inner.end + 1)
        return inner

    def closing(self, start: int) -> int:
        opening, depth, at = self.text[start], 0, start
        while at < self.end:
            depth += (self.text[at] == opening) - (self.text[at] == _CLOSING[opening])
            if not depth:
                return at
            at += 2 if self.text[at] == "\\" else 1
        raise RuleError(self.text, start, start + 1, f"this bracket is never closed. Add “{_CLOSING[opening]}”.")

    def error(self, advice: str, *, until: int | None = None) -> RuleError:
        """About the next word, even if it lies past this cursor's end."""
        word = _WORD.search(self.text, self.at)
        start, end = word.span() if word else (len(self.text), len(self.text))
        return RuleError(self.text, start, until or end, advice)


def escaped(text: str, opening: str) -> str:
    """Free words, made safe to stand on one line inside a bracket."""
    depths = [0]
    for character in text:
        depths.append(depths[-1] + (character == opening) - (character == _CLOSING[opening]))
    unsafe = "\\" if min(depths) == 0 == depths[-1] else f"\\{opening}{_CLOSING[opening]}"
    safe = "".join(f"\\{character}" if character in unsafe else character for character in text)
    return re.sub(r"^(?=\s)|(?<=\s)\Z", r"\\&", safe.replace("\n", "\\n"))


def unescaped(text: str) -> str:
    """`\\&` is nothing: it keeps a space at either end from being trimmed."""
    return _ESCAPED.sub(lambda found: {"n": "\n", "&": ""}.get(found[1], found[1]), text)
