"""The plan in a study file: rules, the population, arms, concept sets and the sign-off.

`study show` puts a stamp beside each rule's author. It tells on reading whether anyone changed the rule or its
criterion, so that an untouched draft stays a draft, and a check does not pass to words that nobody checked.
"""

import difflib
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from model.errors import InputError
from model.plan.arms import with_drafted_arms, without_written_arms
from model.study import Arm, Author, Criterion, Section, SignOff, Study, Written

PLAN_KEYS = ("population", "arms", "concept_sets", "signed_off")
CRITERION_KEYS = ("text", "rule", "by", "checked_by", "arms", "rewording", "concepts", "for_person", "limit")
_PART_KEYS = ("rule", "by", "checked_by", "arms")
_ARM_KEYS = ("name", "open", "slots", "inclusion", "exclusion")
_ANSWERS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0", "null"), False)
_BY = re.compile(rf"(?P<author>{'|'.join(Author)})(?: \((?P<about>\w{{6}})-(?P<rule>\w{{6}})\))?", re.IGNORECASE)

Fields = Mapping[str, Any]


def stamp(*texts: object) -> str:
    return f"{zlib.crc32(repr(texts).encode()) % 16**6:06x}"


def about_criterion(criterion: Criterion) -> str:
    return stamp(criterion.section.value, criterion.text, criterion.rewording, criterion.concepts)


def about_population(parts: Sequence[tuple[str, tuple[str, ...]]]) -> str:
    return stamp(*parts)


def about_plan(study: Study) -> str:
    rules = [(each.text, each.arms, each.rule and each.rule.text) for each in study.criteria]
    return stamp(rules, [(part.text, part.arms) for part in study.population or ()], study.concept_sets)


def fields_of(record: Fields, keys: Sequence[str]) -> dict[str, Any]:
    fields = {re.sub(r"[\s-]+", "_", key.strip().lower()): value for key, value in record.items() if value is not None}
    if unknown := [key for key in fields if key not in keys]:
        near = difflib.get_close_matches(unknown[0], keys, n=1)
        advice = f"Did you mean {near[0]!r}?" if near else f"Use only {', '.join(keys)}."
        raise InputError(f"Unknown key {', '.join(map(repr, unknown))}. {advice}")
    return fields


def text_of(fields: Fields, key: str) -> str:
    value = fields.get(key, "")
    if isinstance(value, list | dict):
        raise InputError(f"{key!r} must be one value, not a list or a mapping. Put it in quotes.")
    return str(value).strip()


def answer_of(fields: Fields, key: str, *, usual: bool = False) -> bool:
    said = text_of(fields, key).lower()
    if said and said not in _ANSWERS:
        raise InputError(f"{key!r} is not understood. Use true or false.")
    return _ANSWERS.get(said, usual)


def is_written_out(item: Any) -> bool:
    """Any other mapping is a criterion that happens to hold a colon."""
    return isinstance(item, dict) and ("text" in item or "rule" in item)


def read_criterion(section: Section, item: Fields) -> Criterion:
    fields = fields_of(item, CRITERION_KEYS)
    concepts = fields.get("concepts") or {}
    if not isinstance(concepts, dict):
        raise InputError("'concepts' must give each of the criterion's words a concept id.")
    if not (text := text_of(fields, "text") or text_of(fields, "rule")):
        raise InputError("A criterion is empty. Give its words after 'text:'.")
    criterion = Criterion(
        section,
        fields["text"] if isinstance(fields.get("text"), str) and fields["text"].strip() else text,  # with its spaces
        is_limit=answer_of(fields, "limit"),
        rewording=text_of(fields, "rewording"),
        concepts=tuple((words, text_of(concepts, words)) for words in concepts),
        for_person=answer_of(fields, "for_person"),
        arms=_names(fields, "arms"),
    )
    written, about = _written(fields)
    if written and about and (about != about_criterion(criterion) or _is_draft(written)):
        written = None  # the grammar drafts it again
    return replace(criterion, rule=written)


def read_arms(value: Any) -> list[tuple[Arm, Fields]]:
    """Each with its own fields, which may hold its criteria."""
    arms: list[tuple[Arm, Fields]] = []
    for item in _listed(value):
        fields = fields_of(item if isinstance(item, dict) else {"name": item}, _ARM_KEYS)
        if not re.fullmatch("[0-9]{0,6}", slots := text_of(fields, "slots")):
            raise InputError("'slots' must be a whole number: the places that are left in the arm.")
        arm = Arm(text_of(fields, "name"), answer_of(fields, "open", usual=True), int(slots) if slots else None)
        arms.append((arm, fields))
    return arms


def with_plan(study: Study, fields: Fields) -> Study:
    sets = fields.get("concept_sets") or {}
    if not isinstance(sets, dict):
        raise InputError("'concept_sets' must give each name its members: 'loop diuretics: furosemide, torsemide'.")
    study = replace(
        study,
        concept_sets=tuple((name.strip(), ", ".join(_names(sets, name))) for name in sets),
        population=_population(fields["population"]) if fields.get("population", "") != "" else None,
    )
    study = replace(study, sign_off=_sign_off(fields.get("signed_off"), study))
    plain = without_written_arms(study)
    is_untouched = study.population is None and not any(each.rule for each in study.criteria)
    return plain if is_untouched and study.arms and with_drafted_arms(plain) == study else study


def _population(value: Any) -> tuple[Written, ...] | None:
    items = [fields_of(item if isinstance(item, dict) else {"rule": item}, _PART_KEYS) for item in _listed(value)]
    read = [(replace(w, arms=_names(item, "arms")), about) for item in items for w, about in [_written(item)] if w]
    parts, whole = [part for part, _ in read], about_population([(part.text, part.arms) for part, _ in read])
    if any(about and about != whole for _, about in read):  # a part was added, changed or taken away
        return tuple(Written(part.text, arms=part.arms) for part in parts)
    return None if parts and all(about and _is_draft(part) for part, about in read) else tuple(parts)


def _written(fields: Fields) -> tuple[Written | None, str]:
    """With the stamp of what it was written for, if the rule is still as it was printed."""
    if not (text := text_of(fields, "rule")):
        return None, ""
    if not (by := _BY.fullmatch(text_of(fields, "by") or Author.PERSON)):
        raise InputError(f"'by' must be {', '.join(Author)}. Put a person's name after 'checked_by:'.")
    if by["rule"] and by["rule"] != stamp(text):
        return Written(text), ""
    written = Written(text, Author(by["author"].lower()), text_of(fields, "checked_by"))
    return (Written(text) if _is_draft(written) and not by["rule"] else written), by["about"] or ""


def _is_draft(written: Written) -> bool:
    return written.author == Author.GRAMMAR and not written.checked_by


def _sign_off(value: Any, study: Study) -> SignOff | None:
    """It holds only for the plan that it was printed with."""
    if not value:
        return None
    fields = fields_of(value, ("by", "on", "stamp")) if isinstance(value, dict) else {}
    try:
        sign_off = SignOff(text_of(fields, "by"), date.fromisoformat(text_of(fields, "on")))
    except ValueError:
        raise InputError("'signed_off' is written by `trialsieve study show`. Remove it, and sign off again.") from None
    return sign_off if text_of(fields, "stamp") == about_plan(study) else None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _names(fields: Fields, key: str) -> tuple[str, ...]:
    return tuple(text_of({key: item}, key) for item in _listed(fields.get(key)))
