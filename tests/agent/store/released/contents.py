"""What a store holds, in terms that no migration may change."""

from sqlalchemy import func, select
from sqlalchemy.orm import undefer

from agent.runs.jobs import Work
from agent.store.base import Base
from agent.store.blobs import unpack
from agent.store.cohorts import load_cohort
from agent.store.patients import load_chart
from agent.store.results import reviewed_screening, worklist
from agent.store.studies import list_studies, study_version
from agent.store.tables.patients import PatientRow
from agent.store.tables.runs import JobRow

PASSWORD = "an invented passphrase"


def contents(store):
    """It reads every row as its class, and every blob as its type."""
    with store.reading() as session:
        for mapper in Base.registry.mappers:
            session.scalars(select(mapper).options(undefer("*"))).all()
        studies = list_studies(session)
        tables = Base.metadata.sorted_tables
        return {
            "rows": {table.name: session.scalar(select(func.count()).select_from(table)) for table in tables},
            "studies": {
                f"{study.id} {number}": len(study_version(session, study.id, number).study.criteria)
                for study in studies
                for number in range(1, study.version + 1)
            },
            "cohorts": {study.cohort: str(load_cohort(session, study.cohort)[1]) for study in studies},
            "charts": {
                row.fhir_id: _chart(load_chart(session, row.key)) for row in session.scalars(select(PatientRow)).all()
            },
            "results": {
                f"{study.id} {patient.fhir_id}": _result(session, result, decision)
                for study in studies
                for result, patient, decision in session.execute(worklist(study.id)).all()
            },
            "jobs": sorted(
                f"{job.step} {len(unpack(job.payload, Work).patients)}" for job in session.scalars(select(JobRow))
            ),
        }


def _chart(chart):
    return (
        chart and f"{chart.patient.name}: {len(chart.visits)} visits, {sum(len(n.text) for n in chart.notes)} letters"
    )


def _result(session, result, decision):
    screening = reviewed_screening(session, result)
    verdicts = [f"{each.verdict}/{each.basis}/{len(each.evidence)}" for each in screening.criteria] if screening else []
    return " ".join([result.outcome, f"{result.score:.3f}", str(decision and decision.status), *verdicts])
