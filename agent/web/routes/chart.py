"""A patient's notes, and searching their chart."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Path, Query, Request, Response

from agent.store.patients import load_chart
from agent.store.tables.staff import Action
from agent.web.access import OwnPatient, OwnStudy, ThisSite, Viewer
from agent.web.figures.excerpt import find_excerpt
from agent.web.figures.search import search_chart
from agent.web.rendering import page
from agent.web.routes.worklist import Chosen
from model.chart import Chart, Patient

router = APIRouter(prefix="/studies/{study_id}/patients/{key}")

MOST_HITS = 100


def _chart(site: ThisSite, line: OwnPatient) -> Chart:
    with site.store.reading() as session:
        return load_chart(session, line.patient.key) or Chart(Patient(line.patient.fhir_id))


OwnChart = Annotated[Chart, Depends(_chart)]
Place = Annotated[int, Query(ge=0)]


@router.get("/notes/{index}")
def show_note(
    request: Request,
    site: ThisSite,
    staff: Viewer,
    study: OwnStudy,
    line: OwnPatient,
    chart: OwnChart,
    worklist: Chosen,
    index: Annotated[int, Path(ge=0)],
    start: Place = 0,
    length: Place = 0,
) -> Response:
    if index >= len(chart.notes):
        raise HTTPException(404, "That note is no longer in the chart. Open the patient again.")
    with site.store.writing() as session:
        staff.actor.record(session, Action.NOTE, study.id, [line.patient.key])
    quote = {"note": chart.notes[index], "start": start, "end": start + length}
    return page(request, "note.html", study=study, line=line, selection=worklist.selection, **quote)


@router.post("/search")
def search(
    request: Request,
    site: ThisSite,
    staff: Viewer,
    study: OwnStudy,
    line: OwnPatient,
    chart: OwnChart,
    worklist: Chosen,
    words: Annotated[str, Form(max_length=200)] = "",
) -> Response:
    """By POST, since the words tell what the patient may have."""
    found = search_chart(chart, words.strip(), site.vocabulary())
    with site.store.writing() as session:
        staff.actor.record(session, Action.VIEW, study.id, [line.patient.key], detail="chart search")
    hits = [(evidence, find_excerpt(chart, evidence)) for evidence in found[:MOST_HITS]]
    about = {"study": study, "line": line, "selection": worklist.selection}
    return page(request, "search.html", searched=words, hits=hits, total=len(found), **about)
