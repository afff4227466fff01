"""Whether the server will take what we write, tried without leaving a record on it."""

from fhir_adapters.resources.paths import objects, text, texts
from fhir_adapters.resources.references import Json
from fhir_adapters.server.addresses import path_of
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import accepted
from fhir_adapters.settings import ServerSettings
from fhir_adapters.writeback.publisher import WRITTEN_TYPES, sign_in_settings
from fhir_adapters.writeback.settings import WriteSettings
from fhir_adapters.writeback.upsert import created_id
from model.errors import TrialsieveError

_INVALID = (400, 422)


def check_write(write: WriteSettings, ehr: ServerSettings) -> str:
    """Sends each type with none of its required elements: a server that would let us write calls it invalid.

    Creating and deleting a real resource would stay in the server's history, and we may not be allowed to delete.
    """
    if not write.url:
        return "not configured: results stay on the worklist (set write.url to publish them)"
    with FhirClient(write.url, sign_in_settings(write.url, write, ehr), writes=WRITTEN_TYPES) as client:
        offered = _interactions(client.get("metadata").resource)
        stored = []
        for kind in WRITTEN_TYPES:
            accepted(client.get(kind, {"_count": "1"}), f"search {kind}")
            reply = client.post(kind, {"resourceType": kind})
            if reply.ok and not client.delete(path_of(kind, created_id(reply))).ok:
                raise TrialsieveError(
                    f"The server kept an empty {kind}, {created_id(reply)}. Ask its team to delete it."
                )
            stored += [kind] if reply.ok else []
            stated = offered.get(kind)
            refused = not reply.ok and (reply.status not in _INVALID or "not-supported" in reply.codes)
            if refused or (stated and "update" not in stated):
                raise TrialsieveError(
                    f"The server does not let us create and update {kind} ({reply.problem}). "
                    "Ask its team for write access, or set write.url to a separate FHIR server."
                )
    traces = (
        f"it does not validate, so it stored an empty {', '.join(stored)}. Each was deleted, but stays in its history"
        if stored
        else "nothing was stored"
    )
    return f"{client.url} allows writing {', '.join(WRITTEN_TYPES)}; {traces}"


def _interactions(capabilities: Json) -> dict[str, list[str]]:
    return {text(each, "type"): texts(each, "interaction.code") for each in objects(capabilities, "rest.resource")}
