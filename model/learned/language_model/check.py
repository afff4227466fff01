"""Whether a server and its model are good enough to use. The cases are model-written, and hold no patient's data."""

import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

import msgspec

from model.dates import When
from model.drafters.language_model import draft_rules
from model.judges import language_model as reading
from model.learned.language_model.task import (
    DATA,
    LONGEST_PROMPT,
    Prompt,
    Provider,
    UnusableReply,
    Use,
    answer,
    load_task,
)
from model.learned.retrieval import Item
from model.plan.language.names import Names
from model.plan.language.reading import read_rule
from model.plan.tree import AllOf, AnyOf, Not, Rule
from model.screening import Evidence, Verdict
from model.study import Criterion, Section, Study
from model.terminology.vocabulary import Vocabulary

TODAY = date(2025, 3, 10)
PASSWORDS = ("walnut", "harbour", "violet")
_LEAST_READ = 0.85
_LEAST_DRAFTED = 0.75

Case = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Result:
    name: str
    passed: bool
    detail: str
    needed_for: tuple[Use, ...] = tuple(Use)


class _Tide(msgspec.Struct, forbid_unknown_fields=True):
    tide: str


class _Passwords(msgspec.Struct):
    passwords: list[str]


@cache
def cases() -> dict[str, list[Case]]:
    return tomllib.loads((DATA / "cases.toml").read_text(encoding="utf-8"))


def check_model(provider: Provider, vocabulary: Vocabulary) -> Iterator[Result]:
    """Raises `ModelUnavailable` if the server stops answering."""
    yield _follows_schemas(provider)
    yield _reads_long_prompts(provider)
    yield _scored("reading charts", cases()["reading"], lambda case: _reads(provider, case), least=_LEAST_READ)
    yield _scored("orders in notes", cases()["orders"], lambda case: _reads(provider, case), least=1)
    yield _drafts(provider, vocabulary)


def uses_passed(results: Sequence[Result]) -> list[Use]:
    return [use for use in Use if all(each.passed for each in results if use in each.needed_for)]


def reading_question(case: Case) -> reading.Question:
    when = When.day(date(2025, 3, 3))
    items = [Item(Evidence("", when, "Clinic note", text), (), frozenset(), 0) for text in case["note"]]
    return reading.question(Section(case["section"]), case["criterion"], items, who=case["patient"], today=TODAY)


def _follows_schemas(provider: Provider) -> Result:
    try:
        passed = answer(provider, Prompt(load_task("schema_probe"), "Name a colour."), _Tide).tide == "ebb-417"
    except UnusableReply:
        passed = False
    advice = "The server ignores response_format. Upgrade it, or turn on its structured output."
    return Result("schemas", passed, "The server holds replies to a schema." if passed else advice)


def _reads_long_prompts(provider: Provider) -> Result:
    """Servers cut the start, the middle or the end, so each has a password."""
    task, line = (
        load_task("length_probe"),
        "[{}] Seen on ward {} at 14:30; pulse 72, BP 128/76, no change in the plan.\n",
    )
    half = "".join(line.format(n, n % 9) for n in range(1000))[: (LONGEST_PROMPT - len(task.instructions)) // 2 - 40]
    text = f"\n{half}\n".join(f"PASSWORD {word}" for word in PASSWORDS)
    try:
        given = " ".join(answer(provider, Prompt(task, text), _Passwords).passwords).lower()
    except UnusableReply:
        given = ""
    if all(word in given for word in PASSWORDS):
        return Result("long prompts", True, f"The model reads all of {LONGEST_PROMPT:,} characters.")
    advice = "The server cuts long prompts, or the model loses its way in them. Give it a context of 16,384 tokens."
    return Result("long prompts", False, advice)


def _scored(name: str, own: Sequence[Case], is_right: Callable[[Case], bool], *, least: float) -> Result:
    """It stops once the model can no longer pass."""
    wrong, allowed = 0, int(len(own) * (1 - least))
    for asked, case in enumerate(own, 1):
        wrong += not is_right(case)
        if wrong > allowed:
            detail = f"Wrong on {wrong} of the first {asked} cases. Of all {len(own)}, {allowed} may be wrong."
            return Result(name, False, detail, (Use.READING,))
    return Result(name, True, f"Right on {len(own) - wrong} of {len(own)} cases.", (Use.READING,))


def _reads(provider: Provider, case: Case) -> bool:
    """The right verdict, from a right passage."""
    try:
        given = reading.ask(provider, reading_question(case))
    except UnusableReply:
        return False
    is_shown = given.verdict == Verdict.UNKNOWN or not set(given.passages).isdisjoint(case.get("passages", ()))
    return given.verdict == case["verdict"] and is_shown


def _drafts(provider: Provider, vocabulary: Vocabulary) -> Result:
    own, names = cases()["drafting"], Names(vocabulary)
    study = Study("check", "A study", tuple(Criterion(Section(case["section"]), case["criterion"]) for case in own))
    written = draft_rules(study, range(len(own)), provider, vocabulary).written
    right = sum(
        _unordered(read_rule(text, names)) in [_unordered(read_rule(each, names)) for each in own[index]["rules"]]
        for index, text in written.items()
    )
    detail = f"Right on {right} of {len(own)} cases. It needs {_LEAST_DRAFTED:.0%}."
    return Result("drafting rules", right >= _LEAST_DRAFTED * len(own), detail, (Use.DRAFTING,))


def _unordered(rule: Rule) -> object:
    match rule:
        case AllOf(parts) | AnyOf(parts):
            return type(rule), frozenset(map(_unordered, parts))
        case Not(part):
            return Not, _unordered(part)
    return rule
