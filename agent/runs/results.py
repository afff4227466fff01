"""Reads a one-off screen's results back from the store."""

from collections.abc import Iterator, Sequence

from agent.runs.read import reading_identity
from agent.runs.screen import conditions
from agent.runs.site import Run, Site
from agent.store import refusals, screenings
from agent.store.patients import load_chart, load_patients
from model.chart import Chart, Gap, Part, Patient
from model.screening import Screening

_DROPPED = (Gap(Part.ANY, "The chart was dropped from the store during the screen"),)


def results_of(site: Site, run: Run, keys: Sequence[int], *, study_id: str = "") -> Iterator[list[Screening]]:
    """Each patient's, for one study or for all of theirs. Whoever was forgotten meanwhile is left out.

    What is not stored is worked out here: that someone may not be screened, or a result that another screen of the
    same source has replaced with its own.
    """
    assert run.request
    screener, depth, identity = site.screener(), run.request.depth, reading_identity(site)
    with site.store.reading() as session:
        patients = {patient.key: patient for patient in load_patients(session, keys)}
        wanted = {each: run.versions_for(each.fhir_id, study_id) for each in patients.values()}
        ids = {patient.fhir_id for patient in wanted}
        grounds = refusals.standing_now(session, run.source, ids, run.as_of)
        stored = screenings.recall(session, wanted, conditions(screener, run), depth, answered_by=identity)
    for patient in (patients[key] for key in keys if key in patients):
        ground, studies = grounds.get(patient.fhir_id), [version.study for version in wanted[patient]]
        found = {} if ground else stored[patient.key]
        if missing := [study for study in studies if study.id not in found]:
            if ground:
                chart = refusals.closed_chart(patient.fhir_id, ground)
            else:
                with site.store.reading() as session:
                    chart = load_chart(session, patient.key) or Chart(Patient(patient.fhir_id), gaps=_DROPPED)
            found |= {each.study: each for each in screener.screen(chart, missing, run.as_of, depth.detail)}
        if studies:
            yield [found[study.id] for study in studies]
