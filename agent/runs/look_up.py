"""Reads one patient on request, whether or not a cohort holds them."""

from agent import clock
from agent.runs.doubts import keep_chart
from agent.runs.site import Site
from agent.store.patients import register_patients
from agent.store.people import take_in
from agent.store.sources import source_of
from fhir_adapters.server.cohort import Cohort
from fhir_adapters.server.errors import ServerUnavailable
from fhir_adapters.source import members_of


def look_up(site: Site, address: str, *, mrn: str = "", fhir_id: str = "") -> list[int]:
    """The key of the person with this id or MRN at a source, whose chart is then in the store; or none.

    Their refusals come first: of someone `withheld` or `deceased` no record is kept. It raises if the source cannot
    say whether they have refused. A chart that no cohort holds is dropped at the end of the next run.
    """
    if not (mrn or fhir_id):
        return []
    today, began = site.today(), clock.now()
    privacy = site.privacy(today)
    with site.store.reading() as session:
        name = source_of(session, address)
    with site.open_source(address, privacy) as source:
        ids = (fhir_id,) if fhir_id else members_of(source, Cohort(mrns=(mrn,)), today, site.settings.ehr).ids
        read = [each for each in source.fetch_all(ids, lambda id: site.recall(name, id)) if not each.gone]
    if any((each.consents_lost or each.passing_failure) and not each.sighting.grounds for each in read):
        raise ServerUnavailable("The FHIR server did not send all of this patient's chart. Try again later.")
    with site.store.writing() as session:
        register_patients(session, name, (each.patient_id for each in read))
        taken = take_in(session, name, read, privacy, run_id=None, as_of=today, read_at=began)
        for fetched in read:
            if (patient := taken.people[fetched.patient_id]).key not in taken.closed:
                keep_chart(session, patient, fetched, site.settings.runs, run_id=None, as_of=today)
        return sorted({patient.key for patient in taken.people.values()})
