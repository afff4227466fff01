"""The checks that `trialsieve doctor` makes, in the order in which a run needs them."""

from collections.abc import Iterator
from functools import partial

from agent.health import check_broker, check_store
from agent.opt_outs import load_privacy
from agent.runs.site import Site
from agent.settings import Settings
from fhir_adapters.server.checks import Check, Health, check, check_ehr
from fhir_adapters.server.source import ServerSource
from fhir_adapters.writeback.probe import check_write
from model.errors import TrialsieveError

_LONGEST_WAIT_SECONDS = 30


def diagnose(settings: Settings, *, url: str = "", patient_id: str = "", mrn: str = "") -> Iterator[Check]:
    """A part that fails does not keep the others from being tried."""
    yield from _ehr(settings, url or settings.ehr.url, patient_id=patient_id, mrn=mrn)
    if settings.privacy.opt_out_list:
        yield check("opt-out list", partial(_opt_outs, settings))
    yield check("write access", partial(check_write, settings.write, settings.ehr))
    yield check("store", partial(check_store, settings))
    yield check("broker", partial(check_broker, settings))
    yield check("models", partial(_models, settings))


def _ehr(settings: Settings, url: str, *, patient_id: str, mrn: str) -> Iterator[Check]:
    if not url:
        yield Check("sign-in", Health.WARNING, "No EHR is set. Set ehr.url to its FHIR base URL, or give --source.")
        return
    try:
        source = ServerSource(url, settings.ehr, settings.privacy, longest_wait=_LONGEST_WAIT_SECONDS)
    except TrialsieveError as error:
        yield Check("sign-in", Health.FAILED, str(error))
        return
    with source:
        yield from check_ehr(source, patient_id=patient_id, mrn=mrn)


def _opt_outs(settings: Settings) -> str:
    load_privacy(settings.privacy)
    return "Read."


def _models(settings: Settings) -> str:
    with Site(settings) as site:
        screener = site.screener()
    return f"{screener.version} on {screener.describe_device()}."
