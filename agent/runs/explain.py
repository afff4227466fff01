"""Any pair's full result. Most are not stored, and are worked out again from the stored chart."""

from agent.runs.site import Site
from agent.store.patients import load_chart
from agent.store.results import reviewed_screening
from agent.store.studies import study_version
from agent.store.tables.patients import PassedOverRow
from agent.store.tables.results import ResultRow
from model.errors import InputError
from model.screening import Screening


def explain_pair(site: Site, study_id: str, patient_key: int) -> tuple[Screening, int]:
    """With the study version that produced it."""
    with site.store.reading() as session:
        result = session.get(ResultRow, (study_id, patient_key))
        stored = reviewed_screening(session, result) if result else None
        if result and stored and (stored.criteria or not result.screener):  # no screener: dropped or withdrawn
            return stored, result.study_version
        version = study_version(session, study_id, result.study_version if result else None)
        last_screened = result or session.get(PassedOverRow, patient_key)
        chart = load_chart(session, patient_key)
    if chart is None:
        raise InputError("That patient's chart has not been read yet. `trialsieve runs` shows why.")
    as_of = last_screened.as_of if last_screened else site.today()
    return site.screener().screen(chart, [version.study], as_of, in_full=True)[0], version.number
