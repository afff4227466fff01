"""The checks that `trialsieve doctor` makes, in the order in which a run needs them."""

from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import date
from functools import partial

from agent.files.opt_out_list import Entry
from agent.operating.health import check_broker, check_store
from agent.runs.opt_outs import describe_misses, read_entries, unmatched_entries
from agent.runs.site import Site
from agent.settings import Settings
from agent.store.database import open_store
from fhir_adapters.server.addresses import path_of
from fhir_adapters.server.checks import Check, Doubt, Health, check, check_ehr
from fhir_adapters.server.cohort import Cohort
from fhir_adapters.server.source import ServerSource
from fhir_adapters.writeback.probe import check_write
from model.errors import TrialsieveError

_LONGEST_WAIT_SECONDS = 30
_MOST_LOOKED_UP = 200


def diagnose(settings: Settings, *, url: str = "", patient_id: str = "", mrn: str = "") -> Iterator[Check]:
    """A part that fails does not keep the others from being tried."""
    url = url or settings.ehr.url
    yield from _ehr(settings, url, patient_id=patient_id, mrn=mrn)
    if settings.privacy.opt_out_list:
        yield check("opt-out list", partial(_opt_outs, settings, url))
    yield check("write access", partial(check_write, settings.write, settings.ehr))
    yield check("store", partial(check_store, settings))
    yield check("broker", partial(check_broker, settings))
    yield check("models", partial(_models, settings))


def _ehr(settings: Settings, url: str, *, patient_id: str, mrn: str) -> Iterator[Check]:
    if not url:
        yield Check("sign-in", Health.WARNING, "No EHR is set. Set ehr.url to its FHIR base URL, or give --source.")
        return
    try:
        source = _open(settings, url)
    except TrialsieveError as error:
        yield Check("EHR settings", Health.FAILED, str(error))
        return
    with source:
        yield from check_ehr(source, patient_id=patient_id, mrn=mrn)


def _opt_outs(settings: Settings, url: str) -> str:
    """An entry that has withheld nobody yet is looked up in the EHR, since it may be of a patient in no cohort."""
    entries = read_entries(settings.privacy)
    with closing(open_store(settings)) as store:
        unmatched, among = unmatched_entries(store, entries), "whose chart has been read"
    if url and unmatched:
        with suppress(TrialsieveError), _open(settings, url) as source:  # the lines above say why it cannot be asked
            asked, rest = unmatched[:_MOST_LOOKED_UP], unmatched[_MOST_LOOKED_UP:]
            unmatched = [entry for entry in asked if not _is_in(source, entry)] + rest
            among = f"{among} (the first {len(asked)} were also looked up in the EHR)" if rest else "in the EHR"
    if misses := describe_misses(entries, unmatched, among=among):
        raise Doubt(" ".join(misses))
    return f"Entries: {len(entries):,}, of which 0 matched nobody."


def _is_in(source: ServerSource, entry: Entry) -> bool:
    found = (source.client.get(path_of("Patient", each)).resource for each in entry.identifiers)
    is_id = any(each.get("resourceType") == "Patient" for each in found)
    return is_id or bool(source.resolve(Cohort(mrns=entry.identifiers), date.today()).ids)


def _open(settings: Settings, url: str) -> ServerSource:
    return ServerSource(url, settings.ehr, settings.privacy, longest_wait=_LONGEST_WAIT_SECONDS)


def _models(settings: Settings) -> str:
    with Site(settings) as site:
        screener = site.screener()
    return f"{screener.version} on {screener.describe_device()}."
