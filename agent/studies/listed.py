"""Our own form of a study, in YAML or JSON: each item of `inclusion` and `exclusion` is one criterion."""

import difflib
import re
from collections.abc import Iterator
from typing import Any

import yaml

from agent.studies.age_and_sex import limit_criteria
from agent.studies.blocks import GLYPHS
from agent.studies.limits import MAX_YAML_BYTES, MAX_YAML_VALUES, checked
from agent.studies.outline import MAX_DEPTH, Item
from agent.studies.text import split_criteria
from model.errors import InputError
from model.study import Criterion, Section, Study

KEYS = (
    *("id", "title", "inclusion", "exclusion", "conditions", "min_age", "max_age", "sex"),
    *("summary", "phase", "healthy_volunteers", "policy"),
)
_ANSWERS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0", "null", ""), False)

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
    fields = {re.sub(r"[\s-]+", "_", key.strip().lower()): value for key, value in record.items() if value is not None}
    if not {"inclusion", "exclusion", "id"} & fields.keys():
        raise InputError("It holds no study. Give a registry record, or the keys id, title, inclusion and exclusion.")
    if unknown := [key for key in fields if key not in KEYS]:
        near = difflib.get_close_matches(unknown[0], KEYS, n=1)
        advice = f"Did you mean {near[0]!r}?" if near else f"Use only {', '.join(KEYS)}."
        raise InputError(f"Unknown key {', '.join(map(repr, unknown))}. {advice}")
    if not (study_id := _text(fields, "id")):
        raise InputError("The study has no id. Add a line such as 'id: my-study'.")
    if (healthy := _ANSWERS.get(_text(fields, "healthy_volunteers").lower())) is None:
        raise InputError("'healthy_volunteers' is not understood. Use true or false.")
    criteria = tuple(criterion for section in Section for criterion in _criteria(section, fields.get(section)))
    limits = limit_criteria(
        min_age=_text(fields, "min_age"), max_age=_text(fields, "max_age"), sex=_text(fields, "sex")
    )
    study = Study(
        id=study_id,
        title=_text(fields, "title"),
        criteria=criteria + limits,
        conditions=tuple(item.text for item in _items(fields.get("conditions"))),
        summary=_text(fields, "summary"),
        phase=_text(fields, "phase"),
        healthy_volunteers=healthy,
        policy=_policy(fields.get("policy") or {}),
    )
    if not (study.criteria or study.conditions or study.title):
        raise InputError(f"Study {study_id} is empty. List its criteria under inclusion and exclusion.")
    return checked(study)


def _criteria(section: Section, value: Any) -> list[Criterion]:
    """Lines of text in place of a list are split as a protocol's are."""
    if isinstance(value, str) and "\n" in value.strip():
        return list(split_criteria(f"{section.capitalize()} criteria:\n{value}"))
    return [Criterion(section, "\n".join(item.lines())) for item in _items(value)]


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key, "")
    if isinstance(value, list | dict):
        raise InputError(f"{key!r} must be one value, not a list or a mapping. Put it in quotes.")
    return str(value).strip()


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
