"""All of one patient's resources of one type, asked for in a way that the server accepts."""

import re
from collections.abc import Callable
from datetime import date

from fhir_adapters.resources.paths import texts
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import RequestRefused
from fhir_adapters.server.outcomes import read_outcomes
from fhir_adapters.server.reply import Reply
from fhir_adapters.server.search import Found, Params
from fhir_adapters.server.vendors import NARROWINGS, Narrowing, Vendor

_NO_SUCH_SEARCH = {404, 405, 501}
_BAD_VALUE = {400, 422}
_UNKNOWN_TYPE = re.compile(r"(unknown|unsupported|invalid) resource|not supported", re.IGNORECASE)


def is_unsupported(reply: Reply) -> bool:
    """Whether a refused search means that the server has no such type, as opposed to keeping it from us."""
    words = " ".join(texts(reply.resource, "issue.diagnostics") + texts(reply.resource, "issue.details.text"))
    says_so = "not-supported" in reply.codes or bool(_UNKNOWN_TYPE.search(words))
    return reply.status in _NO_SUCH_SEARCH or (reply.status in _BAD_VALUE and says_so)


def refusal(reply: Reply) -> Found:
    withheld = read_outcomes([reply.resource]).withheld if reply.status in _BAD_VALUE else ()
    return Found(withheld=withheld, cut_short=() if withheld else (f"the search was refused ({reply.problem})",))


def search_type(client: FhirClient, vendor: Vendor, kind: str, patient_id: str) -> Found:
    """The plain search, which misses nothing, or else the narrower ones. Raises RequestRefused if none is run."""

    def search(params: Params) -> Found:
        return client.search(kind, {"patient": patient_id, **params}, keep_part=True)

    narrowing = NARROWINGS.get(kind)
    if narrowing and kind in vendor.always_narrowed:
        return _narrowed(search, narrowing)
    try:
        found = search({})
    except RequestRefused as refused:
        if not narrowing or refused.reply.status in _NO_SUCH_SEARCH:
            raise
        return _narrowed(search, narrowing)
    return found + _unseen(search, narrowing, found) if narrowing and kind in vendor.double_checked else found


def _narrowed(search: Callable[[Params], Found], narrowing: Narrowing) -> Found:
    found, refusals = Found(), []
    values = [*narrowing.values, *narrowing.rare]
    for value in values:
        try:
            found += search({narrowing.parameter: value.format(today=date.today())})
        except RequestRefused as refused:
            refusals.append(refused)
            loss = refusal(refused.reply)
            if loss.withheld or value in narrowing.values or refused.reply.status not in _BAD_VALUE:
                found += loss
    if len(refusals) == len(values):
        raise refusals[0]
    return found


def _unseen(search: Callable[[Params], Found], narrowing: Narrowing, found: Found) -> Found:
    seen = set(texts(list(found.resources), f"{narrowing.parameter}.coding.code"))
    unseen = [value for value in narrowing.values if value not in seen]
    try:
        return search({narrowing.parameter: ",".join(unseen)}) if unseen else Found()
    except RequestRefused:
        return Found()  # the plain search was accepted, and stands
