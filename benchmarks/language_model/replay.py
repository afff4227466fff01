"""Plays back a large model's answers to the product's reading requests.

An answer is found by the digest of its request. Other code may pick other passages, or split them in other places. The
answer then still stands if the patient and the criterion are the same, and all the words that it cites are still there.
A recording holds no text of a chart: a cited passage is known by its length in words and their digest.
"""

import re
from collections import Counter
from collections.abc import Sequence

from benchmarks.language_model.sets import digest
from tests.chat_server import Asked, verdict


class Replay:
    def __init__(self, recorded: list[dict]) -> None:
        self._by_question = {each["question"]: each for each in recorded}
        self.counts, self.missed = Counter[str](), []

    def __call__(self, asked: Asked) -> dict:
        request, question = digests(asked)
        if found := self._by_question.get(question):
            is_exact = found["request"] == request
            numbers = found["passages"] if is_exact else _renumbered(found["cited"], asked.passages())
            if numbers is not None:
                self.counts["exact" if is_exact else "other passages"] += 1
                return verdict(found["verdict"], *numbers, reason=found["reason"])
        self.counts["cited passage gone" if found else "never asked"] += 1
        self.missed.append({"request": request, "question": question, "text": asked.text})
        return verdict("unknown")


def digests(asked: Asked) -> tuple[str, str]:
    """Of the whole request, and of the request without its passages."""
    lines = asked.text.splitlines()
    return digest(asked.instructions, asked.text), digest(asked.instructions, lines[0], *lines[-2:])


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def fingerprint(run: Sequence[str]) -> list[int | str]:
    return [len(run), digest(*run)]


def _renumbered(cited: list[list], passages: dict[int, str]) -> list[int] | None:
    """The passage in which each cited run of words now begins, or None if one is gone."""
    owners = [number for number, text in passages.items() for _ in words(text)]
    said = [word for text in passages.values() for word in words(text)]
    numbers = []
    for each in cited:
        starts = (at for at in range(len(said)) if fingerprint(said[at : at + each[0]]) == each)
        if (start := next(starts, None)) is None:
            return None
        numbers.append(owners[start])
    return numbers
