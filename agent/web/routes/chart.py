"""A patient's notes, and searching their chart."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request, Response

from agent.store.patients import load_chart
from agent.store.tables.staff import Action
from agent.web.access import OwnPatient, OwnStudy, ThisSite, Viewer, read_cookie
from agent.web.figures.excerpt import find_excerpt, note_key
from agent.web.figures.search import search_chart
from agent.web.paths import query, study_path
from agent.web.rendering import page, redirect
from agent.web.routes.worklist import Chosen
from agent.web.sealed import seal, unseal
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


@router.get("/notes/{name}")
def show_note(reader: Reader, name: str, start: Place = 0, length: Place = 0) -> Response:
    note = next((note for note in reader.open_chart(Action.NOTE).notes if note_key(note) == name), None)
    if note is None:
        raise HTTPException(404, "That note has changed, or is no longer in the chart. Open the patient again.")
    return reader.show("note.html", note=note, start=start, end=start + length)


@router.post("/search")
def search(reader: Reader, words: Annotated[str, Form(max_length=200)] = "") -> Response:
    """The words tell what the patient may have, so they are sealed before they go into an address."""
    path = study_path(reader.study.id, "patients", reader.line.patient.key, "search")
    return redirect(path + query(reader.worklist.selection, q=seal(read_cookie(reader.request), words.strip())))


@router.get("/search")
def show_search(reader: Reader, q: str = "") -> Response:
    words, chart = unseal(read_cookie(reader.request), q), reader.open_chart(Action.VIEW, "chart search")
    found = search_chart(chart, words, reader.site.vocabulary())
    hits = [(evidence, find_excerpt(chart, evidence)) for evidence in found[:MOST_HITS]]
    return reader.show("search.html", searched=words, hits=hits, total=len(found))
