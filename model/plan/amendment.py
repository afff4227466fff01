"""A study's new wording: what it changes, and what of staff's work it keeps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum

from model.plan.arms import with_drafted_arms, without_written_arms
from model.plan.plan import Plan, PlannedRule
from model.study import Arm, Criterion, Section, Study

_ALIKE = 0.5  # the share of its words that a reworded criterion keeps


class Changed(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    REWORDED = "reworded"
    RULE = "rule"  # the same words, with another rule or for other arms
    POPULATION = "population"
    ARMS = "arms"
    CONCEPT_SETS = "concept sets"
    TITLE = "title"
    CONDITIONS = "conditions"


@dataclass(frozen=True, slots=True)
class Change:
    what: Changed
    before: str
    after: str
    section: Section | None = None
    number: int | None = None  # of the criterion, from 1: in the new version, or if it was removed, in the old


def amended(old: Study, new: Study) -> Study:
    """The new wording, with all that staff did to the criteria that it leaves unchanged.

    A written population is kept only while no inclusion is taken away or reworded, since it might otherwise keep out
    the very patients whom the amendment lets in.
    """
    earlier = {_key(criterion): criterion for criterion in old.criteria}
    same = {(_key(criterion), criterion.arms): criterion for criterion in old.criteria}  # two arms may share its words
    is_armed = new.arms is not None
    if old.arms is not None and not is_armed:
        new = with_drafted_arms(new)
    criteria = tuple(
        _kept(same.get((_key(c), c.arms)) or earlier.get(_key(c)), c, is_armed=is_armed) for c in new.criteria
    )
    still = {_key(criterion) for criterion in criteria}
    is_narrowed = all(
        key in still for key, each in earlier.items() if each.section == Section.INCLUSION and not each.is_limit
    )
    arms = new.arms if is_armed or old.arms is None else _arms(old, new, criteria)
    has_arms = {name for part in old.population or () for name in part.arms} <= {arm.name for arm in arms or ()}
    study = replace(
        new,
        title=new.title or old.title,
        conditions=new.conditions or old.conditions,
        criteria=criteria,
        arms=arms,
        population=old.population if new.population is None and is_narrowed and has_arms else new.population,
        concept_sets=tuple((dict(old.concept_sets) | dict(new.concept_sets)).items()),
    )
    is_same = (study.criteria, study.population, study.concept_sets) == (old.criteria, old.population, old.concept_sets)
    return replace(study, sign_off=study.sign_off or (old.sign_off if is_same else None))


def changes(old: Plan, new: Plan) -> list[Change]:
    """The study's own fields first, then the criteria in their new order, then those that were removed."""
    found = [Change(what, before, after) for (what, before), (_, after) in zip(_fields(old), _fields(new), strict=True)]
    found = [change for change in found if change.before != change.after]
    keys = {_key(each.criterion) for each in new.rules}
    earlier = {_key(each.criterion): each for each in old.rules}
    same = {(_key(each.criterion), each.arms): each for each in old.rules}
    gone = {number: each.criterion for number, each in enumerate(old.rules, 1) if _key(each.criterion) not in keys}
    for number, each in enumerate(new.rules, 1):
        criterion = each.criterion
        if was := same.get((_key(criterion), each.arms)) or earlier.get(_key(criterion)):
            if _rule(was) != _rule(each):
                found.append(Change(Changed.RULE, _rule(was), _rule(each), criterion.section, number))
        elif nearest := _nearest(criterion, gone):
            found.append(Change(Changed.REWORDED, gone.pop(nearest).text, criterion.text, criterion.section, number))
        else:
            found.append(Change(Changed.ADDED, "", criterion.text, criterion.section, number))
    return found + [Change(Changed.REMOVED, each.text, "", each.section, number) for number, each in gone.items()]


def _key(criterion: Criterion) -> tuple[Section, str]:
    return criterion.section, " ".join(criterion.text.split())


def _kept(old: Criterion | None, new: Criterion, *, is_armed: bool) -> Criterion:
    if old is None:
        return new
    arms = new.arms if is_armed else old.arms or new.arms
    is_corrected = new.rule or new.rewording or new.concepts or new.for_person
    return replace(new if is_corrected else old, text=new.text, arms=arms)


def _arms(old: Study, new: Study, criteria: tuple[Criterion, ...]) -> tuple[Arm, ...]:
    """An arm keeps its slots and stays closed. One that has lost all its own criteria is gone."""
    had, has = ({name for each in given for name in each.arms} for given in (old.criteria, criteria))
    kept = {arm.name: arm for arm in old.arms or () if arm.name in has or arm.name not in had}
    known = {arm.name for arm in with_drafted_arms(without_written_arms(old)).arms or ()}  # staff may have renamed them
    added = (arm for arm in new.arms or () if arm.name not in kept and (arm.name in has or arm.name not in known))
    return (*kept.values(), *added)


def _fields(plan: Plan) -> Iterator[tuple[Changed, str]]:
    yield Changed.TITLE, plan.study.title
    yield Changed.CONDITIONS, "; ".join(plan.study.conditions)
    yield Changed.POPULATION, "\n".join(_for(part.in_words, part.arms) for part in plan.population)
    yield Changed.ARMS, "\n".join(map(_arm_in_words, plan.arms))
    yield Changed.CONCEPT_SETS, "\n".join(f"{name}: {members}" for name, members in plan.study.concept_sets)


def _arm_in_words(arm: Arm) -> str:
    return f"{arm.name}: {'open' if arm.is_open else 'closed'}" + ("" if arm.slots is None else f", {arm.slots} slots")


def _rule(planned: PlannedRule) -> str:
    return _for(planned.in_words, planned.arms)


def _for(words: str, arms: tuple[str, ...]) -> str:
    return f"{', '.join(arms)}: {words}" if arms else words


def _nearest(criterion: Criterion, gone: dict[int, Criterion]) -> int | None:
    words = criterion.text.lower().split()
    likeness = {
        number: SequenceMatcher(None, other.text.lower().split(), words).ratio()
        for number, other in gone.items()
        if other.section == criterion.section
    }
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best and likeness[best] >= _ALIKE else None
