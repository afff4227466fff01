"""A task is data: instructions, and the JSON schema of the reply. A provider is whatever answers a prompt."""

import hashlib
import json
import tomllib
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec

from model.errors import TrialsieveError

DATA = Path(__file__).parent / "data"
LONGEST_PROMPT = 18_000  # characters. The check proves that a server reads this much, and no prompt is longer.

T = TypeVar("T")


class Use(StrEnum):
    DRAFTING = "drafting"
    READING = "reading"


class ModelUnavailable(TrialsieveError):
    """The server gave no reply. The message holds nothing of the prompt."""


class UnusableReply(TrialsieveError):
    """The server replied, but not as asked. The message holds nothing of the prompt or the reply."""


@dataclass(frozen=True)
class Task:
    name: str
    version: int
    instructions: str
    schema: dict[str, Any]

    @cached_property
    def digest(self) -> str:
        return _digest(self.name, self.instructions, self.schema)


@dataclass(frozen=True, slots=True)
class Prompt:
    task: Task
    text: str  # what follows the instructions. Whatever a chart or a protocol says is in it as a JSON string.

    @property
    def digest(self) -> str:
        return _digest(self.task.digest, self.text)

    @property
    def length(self) -> int:
        return len(self.task.instructions) + len(self.text)


class Provider(Protocol):
    def ask(self, prompt: Prompt) -> str:
        """The reply's text. Raises `ModelUnavailable` or `UnusableReply`."""


@cache
def load_task(name: str) -> Task:
    return Task(name, **tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8")))


def answer(provider: Provider, prompt: Prompt, kind: type[T]) -> T:
    """Servers ignore schemas silently, so every reply is validated here."""
    if prompt.length > LONGEST_PROMPT:
        raise UnusableReply("the question is too long to ask")
    try:
        return msgspec.json.decode(provider.ask(prompt), type=kind)
    except (msgspec.DecodeError, RecursionError):
        raise UnusableReply("the reply does not follow the schema") from None


def quoted(text: str) -> str:
    """On one line and in quotes, so that no text can pass for a part of the prompt or for a chat template's token."""
    return json.dumps(" ".join(text.split()), ensure_ascii=False).replace("<|", "< |")


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]
