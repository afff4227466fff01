"""A study's criteria: what was understood of each, its funnel, and correcting how one is read."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from pydantic import BaseModel

from agent.store.accounts import list_accounts, members_of
from agent.store.funnel import load_funnel
from agent.store.history import count_changes, recent_runs
from agent.store.studies import StudyVersion, runnable_studies, study_version, update_study
from agent.store.tables.staff import Action
from agent.store.tables.studies import StudyRow
from agent.studies.limits import refuse_long_text
from agent.studies.read import warnings_about
from agent.web.access import Manager, OwnStudy, ThisSite, site_of
from agent.web.freshness import freshness_of
from agent.web.paths import study_path
from agent.web.preview import try_change
from agent.web.rendering import page, redirect
from agent.web.routes.studies import start_run
from model.errors import InputError, TrialsieveError
from model.plan.compile import compile_plan
from model.plan.drafting import draft_rule
from model.study import Criterion, Study
from model.terminology.vocabulary import Vocabulary

router = APIRouter(prefix="/studies/{study_id}/criteria")


class Amendment(BaseModel):
    version: int
    rewording: str = ""
    words: list[str] = []
    means: list[str] = []
    for_person: bool = False
    then: Literal["preview", "save"] = "preview"


def _latest(site: ThisSite, study: OwnStudy) -> StudyVersion:
    with site.store.reading() as session:
        return study_version(session, study.id)


Latest = Annotated[StudyVersion, Depends(_latest)]


def _criterion(latest: Latest, number: int) -> Criterion:
    if not 1 <= number <= len(latest.study.criteria):
        raise HTTPException(404, "The study has no such criterion. Open its criteria again.")
    return latest.study.criteria[number - 1]


Current = Annotated[Criterion, Depends(_criterion)]


@router.get("")
def show_criteria(request: Request, site: ThisSite, study: OwnStudy, latest: Latest) -> Response:
    with site.store.reading() as session:
        funnel, freshness = load_funnel(session, latest), freshness_of(session, study, site.settings.timezone)
        runs = [(run, *count_changes(session, run.id, study.id)) for run in recent_runs(session, study.id, limit=8)]
        members = members_of(session, study.id)
        outsiders = [each.name for each in list_accounts(session) if each not in members and not each.disabled]
    vocabulary = site.vocabulary()
    read = [(each.criterion, each) for each in compile_plan(latest.study, vocabulary).rules]
    return page(
        request,
        "criteria.html",
        study=study,
        protocol=latest.study,
        warnings=warnings_about([latest.study]),
        read=read,
        funnel=funnel,
        freshness=freshness,
        runs=runs,
        members=members,
        outsiders=outsiders,
    )


@router.get("/{number}")
def show_criterion(request: Request, _: Manager, study: OwnStudy, criterion: Current, number: int) -> Response:
    typed = Amendment(
        version=study.version,
        rewording=criterion.rewording,
        words=[words for words, _ in criterion.concepts],
        means=[concept for _, concept in criterion.concepts],
        for_person=criterion.for_person,
    )
    return _form(request, study, criterion, number, typed)


@router.post("/{number}")
def amend(
    request: Request,
    staff: Manager,
    study: OwnStudy,
    latest: Latest,
    criterion: Current,
    number: int,
    typed: Annotated[Amendment, Form()],
) -> Response:
    site = site_of(request)
    try:
        if typed.version != latest.number:
            raise InputError("Someone has just changed this study. Check the criterion above, then repeat your change.")
        amended = _amended(criterion, typed, site.vocabulary())
        changed = _with(latest.study, number, amended)
        if typed.then == "preview":
            with site.working:
                effect = try_change(site, latest, changed, number - 1)
            preview = draft_rule(amended, site.vocabulary()), effect
            return _form(request, study, criterion, number, typed, preview=preview)
        with site.store.writing() as session:
            if update_study(session, changed, author=staff.account.name, version=typed.version).version > typed.version:
                staff.actor.record(session, Action.STUDY, study.id, detail=f"criterion {number}")
                if study.last_good_run_at and session.scalar(runnable_studies().where(StudyRow.id == study.id)):
                    start_run(session, staff, study.id)
    except TrialsieveError as error:
        return _form(request, study, criterion, number, typed, status=400, error=str(error))
    request.app.state.background.wake()
    return redirect(f"{study_path(study.id, 'criteria')}#criterion-{number}")


def _amended(criterion: Criterion, typed: Amendment, vocabulary: Vocabulary) -> Criterion:
    refuse_long_text(typed.rewording)
    rewording = "\n".join(typed.rewording.strip().splitlines())
    concepts = {}
    for words, means in zip(map(str.strip, typed.words), map(str.strip, typed.means), strict=False):
        if words or means:
            if not words or words.lower() not in " ".join((rewording or criterion.text).lower().split()):
                raise InputError(f"The words “{words}” are not in the criterion. Copy them as they stand there.")
            concepts[words] = _concept_id(means, vocabulary)
    return replace(criterion, rewording=rewording, concepts=tuple(concepts.items()), for_person=typed.for_person)


def _concept_id(name: str, vocabulary: Vocabulary) -> str:
    ids = [name] if vocabulary.get(name) else [concept.id for concept in vocabulary.named(name)]
    if len(ids) > 1:
        raise InputError(f"“{name}” has several meanings. Choose one of {', '.join(ids)}.")
    if not ids:
        raise InputError(f"“{name}” is not in the vocabulary. Type a few letters, and choose from the list.")
    return ids[0]


def _with(study: Study, number: int, criterion: Criterion) -> Study:
    return replace(study, criteria=(*study.criteria[: number - 1], criterion, *study.criteria[number:]))


def _form(
    request: Request,
    study: StudyRow,
    criterion: Criterion,
    number: int,
    typed: Amendment,
    *,
    status: int = 200,
    error: str = "",
    preview: object = None,
) -> Response:
    vocabulary = site_of(request).vocabulary()
    return page(
        request,
        "criterion.html",
        status=status,
        error=error,
        study=study,
        criterion=criterion,
        number=number,
        parsed=draft_rule(criterion, vocabulary),
        typed=typed,
        meanings=[pair for pair in zip(typed.words, typed.means, strict=False) if any(pair)],
        concepts=sorted(concept.id for concept in vocabulary),
        preview=preview,
    )
