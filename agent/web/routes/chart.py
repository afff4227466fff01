"""A patient's notes, and searching their chart."""

from dataclasses import dataclass
from typing import Annotated, Any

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


@dataclass
class _Reader:
    request: Request
    site: ThisSite
    staff: Viewer
    study: OwnStudy
    line: OwnPatient
    worklist: Chosen

    def open_chart(self, action: Action, detail: str = "") -> Chart:
        patient = self.line.patient
        with self.site.store.writing() as session:
            self.staff.actor.record(session, action, self.study.id, [patient.key], detail=detail)
        with self.site.store.reading() as session:
            return load_chart(session, patient.key) or Chart(Patient(patient.fhir_id))

    def show(self, template: str, **values: Any) -> Response:
        selection = self.worklist.selection
        return page(self.request, template, study=self.study, line=self.line, selection=selection, **values)


Reader = Annotated[_Reader, Depends()]
Place = Annotated[int, Query(ge=0)]


@router.get("/notes/{index}")
def show_note(reader: Reader, index: Annotated[int, Path(ge=0)], start: Place = 0, length: Place = 0) -> Response:
    notes = reader.open_chart(Action.NOTE).notes
    if index >= len(notes):
        raise HTTPException(404, "That note is no longer in the chart. Open the patient again.")
    return reader.show("note.html", note=notes[index], start=start, end=start + length)


@router.post("/search")
def search(reader: Reader, words: Annotated[str, Form(max_length=200)] = "") -> Response:
    """By POST, since the words tell what the patient may have."""
    chart = reader.open_chart(Action.VIEW, "chart search")
    found = search_chart(chart, words.strip(), reader.site.vocabulary())
    hits = [(evidence, find_excerpt(chart, evidence)) for evidence in found[:MOST_HITS]]
    return reader.show("search.html", searched=words, hits=hits, total=len(found))
