"""Our own form of a study, in YAML or JSON: each item of `inclusion` and `exclusion` is one criterion."""

import re
from collections.abc import Iterator, Set
from dataclasses import replace
from typing import Any

import yaml

from agent.studies.age_and_sex import limit_criteria
from agent.studies.blocks import GLYPHS
from agent.studies.limits import MAX_YAML_BYTES, MAX_YAML_VALUES, checked
from agent.studies.outline import MAX_DEPTH, Item
from agent.studies.text import split_criteria
from agent.studies.written import (
    CRITERION_KEYS,
    PLAN_KEYS,
    answer_of,
    fields_of,
    is_written_out,
    read_arms,
    read_criterion,
    text_of,
    with_plan,
)
from model.errors import InputError
from model.plan.arms import arms_named
from model.plan.editing import checked_plan
from model.study import Criterion, Section, Study
from model.terminology.vocabulary import load_vocabulary

KEYS = (
    *("id", "title", "inclusion", "exclusion", "conditions", "min_age", "max_age", "sex"),
    *("summary", "phase", "healthy_volunteers", "registry_status", "policy"),
    *PLAN_KEYS,
)
_NOT_WORDS = frozenset(CRITERION_KEYS) - {"text", "rule", "rewording"}
_COMMENT = re.compile(r":?([ \t]+#.*)")

# YAML would join lines with any bullet but its own into one criterion, and keep curly quotes as part of a value.
_OTHER_BULLET = re.compile(rf"^( *+)(?:[{GLYPHS}–—][ \t]*|\*[ \t]+|-\t+|-(?=[A-Z]))", re.MULTILINE)
_CURLY_QUOTED = re.compile(r"^( *+(?:-|\w+:) +)(?:“([^“”\n]*)”|‘([^‘’\n]*)’) *$", re.MULTILINE)
_LITERAL_TEXT = re.compile(r"[:-] +[|>][-+]? *$", re.MULTILINE)


class _TextLoader(yaml.BaseLoader):
    """Keeps every value as it was typed: `no`, `007` and `1.10` are text. Aliases could expand without bound."""

    _values = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._values += 1
        if self._values > MAX_YAML_VALUES:
            raise InputError(f"The YAML has more than {MAX_YAML_VALUES:,} values. Use JSON Lines for many studies.")
        if self.check_event(yaml.AliasEvent):
            raise InputError(f"Line {self.line + 1} has a YAML alias. Write the text out, or quote a leading '*'.")
        return super().compose_node(parent, index)

    def construct_document(self, node: Any) -> Any:
        self._keep_comments(node, is_words=False)
        return super().construct_document(node)

    def _keep_comments(self, node: Any, *, is_words: bool) -> None:
        """In "Cancer # except basal cell" YAML would drop the exception, so in a criterion "#" is a word like any."""
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                name = str(key.value).strip().lower()
                if is_words and name not in CRITERION_KEYS and not isinstance(value.value, str):
                    self._keep_comments(key, is_words=True)
                is_criteria = name in ("inclusion", "exclusion", "population", "concept_sets")
                self._keep_comments(value, is_words=(is_words or is_criteria) and name not in _NOT_WORDS)
        elif isinstance(node, yaml.SequenceNode):
            for item in node.value:
                self._keep_comments(item, is_words=is_words)
        elif node.value and not node.style and (comment := _COMMENT.match(self.buffer, node.end_mark.pointer)):
            is_numbered = re.match(r"\s+#\d", comment[1])  # "Study #2"
            node.value += comment[1].rstrip("\0 \t") if is_words or is_numbered else ""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise InputError(f"A key is given twice below line {node.start_mark.line + 1}. Merge the two.")
        return mapping


def load_yaml(text: str) -> Iterator[Any]:
    if len(text) > MAX_YAML_BYTES:
        raise InputError(f"The YAML is larger than {MAX_YAML_BYTES // 10**6} MB. Use JSON Lines for many studies.")
    try:
        yield from filter(None, yaml.load_all(_as_meant(text), _TextLoader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "a character that YAML forbids"
        raise InputError(
            f"The YAML cannot be read{where} ({problem}). Indent with spaces, begin each criterion with '- ', "
            "and put one that starts with a symbol or holds ': ' twice in straight quotes."
        ) from None


def _as_meant(text: str) -> str:
    """Undoes what a word processor does to YAML as it is typed."""
    text = text.replace("\xa0", " ")
    if _LITERAL_TEXT.search(text):  # its lines are to stay as they are
        return text
    text = _OTHER_BULLET.sub(r"\1- ", text)
    return _CURLY_QUOTED.sub(lambda line: "{}'{}'".format(line[1], (line[2] or line[3] or "").replace("'", "''")), text)


def from_listed(record: dict[str, Any]) -> Study:
    if not {"inclusion", "exclusion", "id"} & {
        key.strip().lower() for key, value in record.items() if value is not None
    }:
        raise InputError("It holds no study. Give a registry record, or the keys id, title, inclusion and exclusion.")
    fields = fields_of(record, KEYS)
    if not (study_id := text_of(fields, "id")):
        raise InputError("The study has no id. Add a line such as 'id: my-study'.")
    arms, criteria = read_arms(fields.get("arms")), list[Criterion]()
    for section in Section:
        criteria += _criteria(section, fields.get(section), {arm.name for arm, _ in arms})
        criteria += (
            replace(c, arms=(arm.name,)) for arm, own in arms for c in _criteria(section, own.get(section), set())
        )
    criteria += limit_criteria(
        min_age=text_of(fields, "min_age"), max_age=text_of(fields, "max_age"), sex=text_of(fields, "sex")
    )
    study = Study(
        id=study_id,
        title=text_of(fields, "title"),
        criteria=tuple(sorted(criteria, key=lambda criterion: criterion.is_limit)),
        conditions=tuple(item.text for item in _items(fields.get("conditions"))),
        summary=text_of(fields, "summary"),
        phase=text_of(fields, "phase"),
        healthy_volunteers=answer_of(fields, "healthy_volunteers"),
        registry_status=text_of(fields, "registry_status").lower(),
        policy=_policy(fields.get("policy") or {}),
        arms=tuple(arm for arm, _ in arms) if fields.get("arms", "") != "" else None,
    )
    if not (study.criteria or study.conditions or study.title):
        raise InputError(f"Study {study_id} is empty. List its criteria under inclusion and exclusion.")
    study = with_plan(checked(study), fields)
    if any(each.rule or each.arms or each.concepts for each in study.criteria) or fields.keys() & set(PLAN_KEYS):
        checked_plan(study, load_vocabulary())  # a site's own codes add no names
    return study


def _criteria(section: Section, value: Any, arms: Set[str]) -> list[Criterion]:
    """Lines of text in place of a list are split as a protocol's are. One that begins with an arm's name is its own."""

    def placed(criterion: Criterion) -> Criterion:
        named = arms_named(criterion.text) if arms else ()
        return replace(criterion, arms=named) if arms >= set(named) else criterion

    if isinstance(value, str) and "\n" in value.strip():
        return list(map(placed, split_criteria(f"{section.capitalize()} criteria:\n{value}")))
    criteria = []
    for entry in value if isinstance(value, list) else [value]:
        if is_written_out(entry):
            criteria.append(read_criterion(section, entry))
        else:
            criteria += (placed(Criterion(section, "\n".join(item.lines()))) for item in _items(entry, 1))
    return criteria


def _items(value: Any, depth: int = 0) -> list[Item]:
    """YAML reads the item "ECOG: 0-1" as a mapping, and a lead line with its sub-list too. Both are put back."""
    if depth > MAX_DEPTH:
        raise InputError(f"The criteria are nested more than {MAX_DEPTH} deep. Flatten the list.")
    if isinstance(value, list):
        return [item for entry in value for item in _items(entry, depth + 1)]
    if isinstance(value, dict):
        return [
            Item(f"{key}:", children=_items(rest, depth + 1))
            if isinstance(rest, list | dict)
            else Item(f"{key}: {rest}".strip())
            for key, rest in value.items()
        ]
    return [Item(str(value))] if value is not None and str(value).strip() else []


def _policy(changes: Any) -> tuple[tuple[str, int], ...]:
    if not isinstance(changes, dict) or not all(re.fullmatch("[0-9]{1,5}", str(days)) for days in changes.values()):
        raise InputError("'policy' must give each name a whole number of days under 100,000: 'washout_days: 30'.")
    return tuple(sorted((name, int(days)) for name, days in changes.items()))
