"""A study and its plan as a study file, which reads back as the same study."""

import re
from collections.abc import Iterator, Sequence

from agent.studies.written import about_criterion, about_plan, about_population, stamp
from model.plan.plan import Plan, PlannedRule, PopulationPart
from model.study import Section

_PLAIN = re.compile(r"[^\W_](?!.*(?:: | #|[: ]$)).*")
_PLAIN_IN_LIST = re.compile(r"[^\W_](?:[\w ./-]*\w)?")


def print_plan(plan: Plan, *, with_fired: bool = False) -> str:
    """`with_fired` adds, as comments, the grammar's rules that made each draft."""
    return "\n".join(
        [*_about(plan), *_population(plan), *_arms(plan), *_criteria(plan, with_fired), *_totals(plan), ""]
    )


def _about(plan: Plan) -> Iterator[str]:
    study = plan.study
    for key, value in (("id", study.id), ("title", study.title), ("summary", study.summary), ("phase", study.phase)):
        yield from _field(key, value, "")
    yield from _field("registry_status", study.registry_status, "")
    if study.conditions:
        yield f"conditions: {_listed(study.conditions)}"
    if study.healthy_volunteers:
        yield "healthy_volunteers: true"
    yield from _mapping("policy", [(name, str(days)) for name, days in study.policy], "")
    yield from _mapping("concept_sets", study.concept_sets, "")
    if study.sign_off:
        signed = [("by", study.sign_off.by), ("on", str(study.sign_off.on)), ("stamp", about_plan(study))]
        yield from _mapping("signed_off", signed, "")


def _population(plan: Plan) -> Iterator[str]:
    if not plan.population:
        yield "# The population has no parts, so the title and conditions decide who is relevant."
        yield from ["population: []"] if plan.study.population is not None else []
        return
    yield "population:"
    whole = about_population([(part.in_words, part.arms) for part in plan.population])
    for part in plan.population:
        yield from _item(list(_rule(part, part.in_words, whole)))


def _arms(plan: Plan) -> Iterator[str]:
    if plan.arms or plan.study.arms is not None:
        yield "arms:" if plan.arms else "arms: []"
    for arm in plan.arms:
        yield f"  - name: {_scalar(arm.name)}"
        yield f"    open: {str(arm.is_open).lower()}"
        yield from _field("slots", "" if arm.slots is None else str(arm.slots), "    ")


def _criteria(plan: Plan, with_fired: bool) -> Iterator[str]:
    for section in Section:
        numbered = [(number, each) for number, each in enumerate(plan.rules, 1) if each.criterion.section == section]
        yield from [f"{section}:"] if numbered else []
        for number, each in numbered:
            criterion = each.criterion
            # A written rule that can no longer be read is printed as it was written, to be mended.
            words = criterion.rule.text if criterion.rule and plan.problems else each.in_words
            yield f"  # {number}{_remark(each)}" + (f" [{', '.join(each.fired)}]" if with_fired and each.fired else "")
            yield from _item(
                [
                    *_field("text", criterion.text, "    "),
                    *_field("rewording", criterion.rewording, "    "),
                    *_mapping("concepts", criterion.concepts, "    "),
                    *_field("for_person", "true" * criterion.for_person, "    "),
                    *_field("limit", "true" * criterion.is_limit, "    "),
                    *_rule(each, words, about_criterion(criterion)),
                ]
            )


def _remark(planned: PlannedRule) -> str:
    if planned.for_person:
        return ": for a person"
    remarks = [] if planned.understood else ["not fully understood"]
    if not (planned.checked_by or planned.sureness.is_sure):
        remarks.append("rules nobody out" + " by age or sex" * planned.may_rule_out() + " until it is checked")
    return f": {'; '.join(remarks)}" if remarks else ""


def _totals(plan: Plan) -> Iterator[str]:
    for_person = sum(each.for_person for each in plan.rules)
    understood = sum(each.understood and not each.for_person for each in plan.rules)
    rest, checked = len(plan.rules) - understood - for_person, sum(bool(each.checked_by) for each in plan.rules)
    yield f"# {understood} understood in full, {rest} in part or not at all, {for_person} for a person."
    yield f"# {checked} of {len(plan.rules)} checked."


def _rule(planned: PlannedRule | PopulationPart, words: str, about: str) -> Iterator[str]:
    yield from _field("rule", words, "    ")
    yield from [f"    arms: {_listed(planned.arms)}"] if planned.arms else []
    yield f"    by: {planned.author} ({about}-{stamp(words)})"
    yield from _field("checked_by", planned.checked_by, "    ")


def _item(lines: Sequence[str]) -> list[str]:
    return [f"  - {lines[0].lstrip()}", *lines[1:]]


def _mapping(key: str, pairs: Sequence[tuple[str, str]], indent: str) -> Iterator[str]:
    yield from [f"{indent}{key}:"] if pairs else []
    yield from (f"{indent}  {_scalar(name)}: {_scalar(value)}" for name, value in pairs)


def _field(key: str, value: str, indent: str) -> Iterator[str]:
    lines = value.split("\n")
    if len(lines) > 1 and value == value.strip() and all(line.isprintable() and "```" not in line for line in lines):
        yield f"{indent}{key}: |-"
        yield from (f"{indent}  {line}" if line else "" for line in lines)
    elif value:
        yield f"{indent}{key}: {_scalar(value)}"


def _listed(values: Sequence[str]) -> str:
    return f"[{', '.join(value if _PLAIN_IN_LIST.fullmatch(value) else _quoted(value) for value in values)}]"


def _scalar(value: str) -> str:
    return value if value.isprintable() and _PLAIN.fullmatch(value) else _quoted(value)


def _quoted(value: str) -> str:
    """What a terminal would act on is escaped."""
    if value.isprintable():
        return "'{}'".format(value.replace("'", "''"))
    escaped = (
        c if c.isprintable() else c.encode("unicode_escape").decode() for c in re.sub(r'["\\]', r"\\\g<0>", value)
    )
    return f'"{"".join(escaped)}"'
