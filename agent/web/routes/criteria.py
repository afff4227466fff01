"""A study's plan with its funnel, and changing one criterion: its rule, how the grammar reads it, or its words."""

import re
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from pydantic import Field

from agent.store import amendments
from agent.store.accounts import list_accounts, members_of
from agent.store.funnel import count_by_arm, count_lacking_one, load_funnel
from agent.store.history import count_changes, recent_runs
from agent.store.studies import study_version
from agent.studies.read import warnings_about
from agent.web.access import OwnStudy, ThisSite
from agent.web.freshness import freshness_of
from agent.web.rendering import page
from agent.web.study_edits import Edit, Editing, StudyEditor, typed_lines
from model.errors import InputError
from model.plan.arms import arms_named
from model.plan.compile import compile_plan
from model.plan.editing import idle_concepts, with_criterion, with_rule, with_rule_redrafted
from model.plan.splitting import Join, with_added, with_merged, with_replaced
from model.study import Criterion, Section, Study
from model.terminology.vocabulary import Vocabulary

router = APIRouter(prefix="/studies/{study_id}")


class RuleEdit(Edit):
    rule: str = ""
    redraft: bool = False
    to: Literal["criteria", "review"] = "criteria"


class Hints(Edit):
    rewording: str = ""
    words: list[str] = Field([])
    means: list[str] = Field([])
    for_person: bool = False


class Words(Edit):
    do: Literal["write", "merge", "remove"] = "write"
    text: str = ""
    section: Section = Section.INCLUSION
    arms: list[str] = Field([])
    join: Join = Join.SENTENCE


def _index(editor: Editing, number: int) -> int:
    if not 1 <= number <= len(editor.study.criteria):
        raise HTTPException(404, "The study has no such criterion. Open its criteria again.")
    return number - 1


Index = Annotated[int, Depends(_index)]


@router.get("/criteria")
def show_criteria(request: Request, site: ThisSite, study: OwnStudy) -> Response:
    with site.store.reading() as session:
        latest = study_version(session, study.id, study.version)
        funnel, freshness = load_funnel(session, latest), freshness_of(session, study, site.settings.timezone)
        fitting, lacking_one = count_by_arm(session, study.id), count_lacking_one(session, study.id)
        runs = [(run, *count_changes(session, run.id, study.id)) for run in recent_runs(session, study.id, limit=8)]
        members, amendment = members_of(session, study.id), amendments.find(session, study.id)
        outsiders = [each.name for each in list_accounts(session) if each not in members and not each.disabled]
    vocabulary = site.vocabulary()
    plan = compile_plan(latest.study, vocabulary)
    return page(
        request,
        "criteria.html",
        study=study,
        plan=plan,
        idle=[idle_concepts(each.criterion, vocabulary) for each in plan.rules],
        warnings=[*warnings_about([latest.study]), *plan.problems],
        amendment=amendment,
        has_language_model=bool(site.settings.language_model.url),
        funnel=funnel,
        fitting=fitting,
        lacking_one=lacking_one,
        freshness=freshness,
        runs=runs,
        members=members,
        outsiders=outsiders,
    )


@router.get("/criteria/{number}")
def show_criterion(editor: Editing, index: Index, to: Literal["criteria", "review"] = "criteria") -> Response:
    return _form(editor, index, "rule", to=to)


@router.post("/criteria/{number}/rule")
def write_rule(editor: Editing, index: Index, typed: Annotated[RuleEdit, Form()]) -> Response:
    def change() -> Study:
        planned, typed.rule = editor.plan.rules[index], typed_lines(typed.rule)
        if typed.redraft:
            return with_rule_redrafted(editor.study, index)
        if planned.criterion.for_person and typed.rule == planned.in_words:
            return editor.study
        return with_rule(editor.study, index, typed.rule, editor.vocabulary, by=editor.name)

    is_same = " ".join(typed.rule.split()) == editor.plan.rules[index].in_words
    note = f"{'redrafted' if typed.redraft else 'checked' if is_same else 'wrote'} the rule of criterion {index + 1}"
    to = "review" if typed.to == "review" else f"criteria#criterion-{index + 1}"
    show = partial(_form, editor, index, "rule", typed, to=typed.to)
    return editor.answer(typed, change, show, note=note, to=to, index=index)


@router.post("/criteria/{number}")
def give_hints(editor: Editing, index: Index, typed: Annotated[Hints, Form()]) -> Response:
    def change() -> Study:
        return with_criterion(editor.study, index, _hinted(editor, index, typed))

    show, note = partial(_form, editor, index, "hints", typed), f"changed how criterion {index + 1} is read"
    return editor.answer(typed, change, show, note=note, to=f"criteria#criterion-{index + 1}", index=index)


@router.post("/criteria/{number}/words")
def change_words(editor: Editing, index: Index, typed: Annotated[Words, Form()]) -> Response:
    def change() -> Study:
        if typed.do == "merge":
            return with_merged(editor.study, index, typed.join)
        whole = editor.study.criteria[index].text
        return with_replaced(editor.study, index, [] if typed.do == "remove" else _typed_criteria(typed, whole))

    done = {"write": "changed the words of", "merge": "merged the next into", "remove": "removed"}[typed.do]
    show = partial(_form, editor, index, typed.do, typed)
    return editor.answer(typed, change, show, note=f"{done} criterion {index + 1}")


@router.get("/add-criteria")
def show_new_criteria(editor: Editing) -> Response:
    return editor.page("add_criteria.html", typed=Words(version=editor.row.version))


@router.post("/add-criteria")
def add_criteria(editor: Editing, typed: Annotated[Words, Form()]) -> Response:
    show = partial(editor.page, "add_criteria.html", typed=typed)
    return editor.answer(typed, lambda: with_added(editor.study, _typed_criteria(typed)), show, note="added criteria")


def _typed_criteria(typed: Words, whole: str = "") -> list[Criterion]:
    """An empty line parts them, unless the words are still those of `whole`. New words may name their own arm."""
    if not (text := typed_lines(typed.text)):
        raise InputError("The criterion has no words. Type them as the protocol has them.")
    arms = tuple(dict.fromkeys(typed.arms))
    if text == typed_lines(whole):
        return [Criterion(typed.section, whole, arms=arms)]
    texts = [each.strip() for each in re.split(r"\n{2,}", text)]
    return [Criterion(typed.section, each, arms=arms or arms_named(each)) for each in texts]


def _hinted(editor: StudyEditor, index: int, typed: Hints) -> Criterion:
    criterion, rewording, concepts = editor.study.criteria[index], typed_lines(typed.rewording), {}
    for words, means in zip(map(str.strip, typed.words), map(str.strip, typed.means), strict=False):
        if words or means:
            if not words or words.lower() not in " ".join((rewording or criterion.text).lower().split()):
                raise InputError(f"The words “{words}” are not in the criterion. Copy them as they stand there.")
            concepts[words] = _concept_id(means, editor.vocabulary)
    hinted = replace(criterion, rewording=rewording, concepts=tuple(concepts.items()), for_person=typed.for_person)
    asked = replace(hinted, rule=None, arms=editor.plan.rules[index].arms)
    if not typed.for_person and (idle := idle_concepts(asked, editor.vocabulary)):
        raise InputError(
            f"That meaning of “{idle[0]}” would not change the rule. Empty its row, and write the rule itself."
        )
    return hinted


def _concept_id(name: str, vocabulary: Vocabulary) -> str:
    ids = [name] if vocabulary.get(name) else [concept.id for concept in vocabulary.named(name)]
    if len(ids) > 1:
        raise InputError(f"“{name}” has several meanings. Choose one of {', '.join(ids)}.")
    if not ids:
        raise InputError(f"“{name}” is not in the vocabulary. Type a few letters, and choose from the list.")
    return ids[0]


def _form(editor: StudyEditor, index: int, opened: str, typed: Edit | None = None, **more: Any) -> Response:
    """The page has several forms. The one that was sent keeps what was typed, and the others show what is saved."""
    planned = editor.plan.rules[index]
    criterion = planned.criterion
    saved = {
        # A rule that can no longer be read is shown as it was written, to be mended.
        "rule": criterion.rule.text if criterion.rule and editor.plan.problems else planned.in_words,
        "words": [words for words, _ in criterion.concepts],
        "means": [concept for _, concept in criterion.concepts],
        "join": Join.SENTENCE,
        **{name: getattr(criterion, name) for name in ("rewording", "for_person", "text", "section", "arms")},
    }
    sent = typed.model_dump(include={"join"} if opened in ("merge", "remove") else None) if typed else {}
    values = saved | sent
    meanings = [pair for pair in zip(values["words"], values["means"], strict=False) if any(pair)]
    shown: dict[str, Any] = {
        "planned": planned,
        "number": index + 1,
        "opened": opened,
        "meanings": meanings,
        "to": "criteria",
    }
    return editor.page("criterion.html", typed=values, **shown | more)
