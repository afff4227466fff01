"""A study's plan as a whole: its review and sign-off, its population, its arms and its concept sets."""

import re
from functools import partial
from itertools import zip_longest
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Response
from pydantic import Field

from agent.store.funnel import load_funnel
from agent.store.studies import study_version
from agent.web.access import ThisSite, site_of
from agent.web.study_edits import Edit, Editing, StudyEditor, typed_lines
from agent.web.typed import typed_text
from model.errors import InputError
from model.plan import editing
from model.plan.language.completion import Choice, complete
from model.plan.language.names import Names
from model.study import Arm, Study, Written

router = APIRouter(prefix="/studies/{study_id}")

MOST_OF_A_NAME = 100
MOST_CONCEPT_SETS = 100


class Population(Edit):
    parts: list[str] = Field([])
    arms: list[str] = Field([])  # each is a part's place in the list, a colon, and an arm's name
    redraft: bool = False
    to: Literal["criteria", "review"] = "criteria"

    def rows(self) -> list[tuple[str, tuple[str, ...]]]:
        ticked = [each.partition(":") for each in self.arms]
        rows = enumerate(self.parts[: editing.MOST_PARTS + 1])
        return [(text, tuple(arm for at, _, arm in ticked if at == str(i))) for i, text in rows if text.strip()]


class Arms(Edit):
    was: list[str] = Field([])
    names: list[str] = Field([])
    states: list[str] = Field([])
    slots: list[str] = Field([])

    def rows(self) -> list[tuple[str, str, str, str]]:
        rows = zip_longest(self.was, self.names, self.states, self.slots, fillvalue="")
        return [row for row in rows if row[0] or row[1].strip() or row[3].strip()][: 2 * editing.MOST_ARMS]


class ConceptSets(Edit):
    names: list[str] = Field([])
    members: list[str] = Field([])

    def rows(self) -> list[tuple[str, str]]:
        return [row for row in zip_longest(self.names, self.members, fillvalue="") if "".join(row).strip()]


@router.get("/review")
def show_review(editor: Editing) -> Response:
    return _review(editor)


@router.post("/sign-off")
def sign_off(site: ThisSite, editor: Editing, typed: Annotated[Edit, Form()]) -> Response:
    change = partial(editing.signed_off, editor.study, editor.vocabulary, by=editor.name, on=site.today())
    return editor.answer(typed, change, partial(_review, editor), note="signed off")


def _review(editor: StudyEditor, **more: Any) -> Response:
    """What rules out the most comes first, and then what would begin to rule out once it is checked."""
    with site_of(editor.request).store.reading() as session:
        funnel = load_funnel(session, study_version(session, editor.row.id, editor.row.version))
    rows = list(enumerate(zip(editor.plan.rules, funnel.stages, strict=True), 1))
    unchecked = [(n, rule, stage) for n, (rule, stage) in rows if not (rule.checked_by or rule.criterion.for_person)]
    unchecked.sort(key=lambda row: (-row[2].rules_out, row[1].for_person, row[1].sureness.is_sure, row[1].understood))
    return editor.page("review.html", unchecked=unchecked, funnel=funnel, **more)


@router.get("/population")
def show_population(editor: Editing, to: Literal["criteria", "review"] = "criteria") -> Response:
    rows = [(part.in_words, part.arms) for part in editor.plan.population]
    if editor.plan.problems and editor.study.population:
        rows = [(part.text, part.arms) for part in editor.study.population]
    return editor.page("population.html", rows=rows, to=to, redraft=False)


@router.post("/population")
def set_population(editor: Editing, typed: Annotated[Population, Form()]) -> Response:
    def change() -> Study:
        parts = None if typed.redraft else [Written(typed_lines(text), arms=arms) for text, arms in typed.rows()]
        is_same = [(each.text, each.arms) for each in parts or ()] == [
            (p.in_words, p.arms) for p in editor.plan.population
        ]
        if is_same and editor.study.sign_off and not typed.redraft:
            return editor.study
        return editing.with_population(editor.study, parts, editor.vocabulary, by=editor.name)

    show = partial(editor.page, "population.html", rows=typed.rows(), to=typed.to, redraft=typed.redraft)
    note = "redrafted the population" if typed.redraft else "set the population"
    return editor.answer(typed, change, show, note=note, to=typed.to)


@router.get("/arms")
def show_arms(editor: Editing) -> Response:
    rows = [
        (arm.name, arm.name, "open" if arm.is_open else "closed", "" if arm.slots is None else arm.slots)
        for arm in editor.plan.arms
    ]
    return editor.page("arms.html", rows=rows)


@router.post("/arms")
def set_arms(editor: Editing, typed: Annotated[Arms, Form()]) -> Response:
    def change() -> Study:
        study, arms = editor.study, []
        for was, typed_name, state, slots in typed.rows():
            if name := " ".join(typed_text(typed_name, MOST_OF_A_NAME).split()):
                arms.append(Arm(name, state != "closed", _slots(slots)))
                if was and was != name:
                    study = editing.with_arm_renamed(study, was, name, editor.vocabulary)
            elif not was:
                raise InputError("The new arm has slots but no name. Give it one.")
        return (
            study
            if tuple(arms) == editor.plan.arms and study is editor.study
            else editing.with_arms(study, arms, editor.vocabulary)
        )

    return editor.answer(typed, change, partial(editor.page, "arms.html", rows=typed.rows()), note="changed the arms")


def _slots(text: str) -> int | None:
    if not re.fullmatch(r"[0-9]{0,6}", text.strip()):
        raise InputError(f"“{text[:20]}” is not a number of slots. Give 0 or more, or nothing if they are not counted.")
    return int(text) if text.strip() else None


@router.get("/concept-sets")
def show_concept_sets(editor: Editing) -> Response:
    return editor.page("concept_sets.html", rows=list(editor.study.concept_sets))


@router.post("/concept-sets")
def set_concept_sets(editor: Editing, typed: Annotated[ConceptSets, Form()]) -> Response:
    def change() -> Study:
        if len(rows := typed.rows()) > MOST_CONCEPT_SETS:
            raise InputError(f"This page takes at most {MOST_CONCEPT_SETS} concept sets. Join some of them.")
        sets = [(typed_text(name, MOST_OF_A_NAME), " ".join(typed_lines(members).split())) for name, members in rows]
        return editing.with_concept_sets(editor.study, sets, editor.vocabulary)

    show = partial(editor.page, "concept_sets.html", rows=typed.rows())
    return editor.answer(typed, change, show, note="changed the concept sets")


@router.get("/completions")
def show_completions(editor: Editing, typed: Annotated[str, Query(max_length=200)] = "") -> list[Choice]:
    """`typed` is the end of a rule, up to the caret."""
    return complete(typed, Names(editor.vocabulary, () if editor.plan.problems else editor.study.concept_sets))
