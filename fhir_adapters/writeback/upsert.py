"""Keeps exactly one resource for an identifier, on a server that may lack conditional create and transactions."""

from collections.abc import Callable, Mapping

from fhir_adapters.resources.paths import text
from fhir_adapters.resources.references import Json
from fhir_adapters.server.addresses import path_of
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import ServerUnavailable, accepted
from fhir_adapters.server.reply import Reply
from fhir_adapters.writeback.identity import Identity
from fhir_adapters.writeback.statuses import Standing

Change = Callable[[Json], Json | None]  # from the resource ({} if there is none) to what it should be; None leaves it

_TRIES = 5
_CONFLICTS = (409, 412)  # Oracle Health answers a stale If-Match with 409


class Upserts:
    def __init__(self, client: FhirClient) -> None:
        self._client = client
        self._takes_our_ids = True

    def apply(self, own: Identity, change: Change, *, found: Json) -> Json:
        """The resource once `change` has been made to `found`. It is made again if someone else writes first."""
        for _ in range(_TRIES):
            wanted = change(found)
            if wanted is None or wanted == found:
                return found
            if found:
                reply = self._client.put(reference_to(found), wanted, headers=_if_match(found))
                if reply.status not in (*_CONFLICTS, 404, 410):
                    accepted(reply, f"update a {own.resource_type}")
                    return _as_stored(wanted, reply)
                found = self.find(own, reference=reference_to(found))
            else:
                found, is_new = self._create(own, wanted)
                if is_new:
                    return found
        raise ServerUnavailable(f"A {own.resource_type} keeps changing on the FHIR server as we write it. Try again.")

    def find(self, own: Identity, *, reference: str = "") -> Json:
        """The resource, or {}. Duplicates that a race left behind are deleted, unless a person has touched them."""
        if reference and own.is_on(known := self.read(reference)):
            return known
        matches = [each for each in self.search(own.resource_type, {"identifier": own.token}) if own.is_on(each)]
        matches.sort(key=lambda each: (_is_spare(each), text(each, "meta.lastUpdated"), text(each, "id")))
        for spare in filter(_is_spare, matches[1:]):
            self._client.delete(reference_to(spare))  # a server refuses if it is referred to, and then it stays
        return matches[0] if matches else {}

    def search(self, resource_type: str, params: Mapping[str, str]) -> tuple[Json, ...]:
        found = self._client.search(resource_type, params)
        if found.gaps:  # what was missed would be made twice
            raise ServerUnavailable(f"The search for {resource_type} was not whole: {found.gaps[0]}. Try again.")
        return found.resources

    def read(self, reference: str) -> Json:
        reply = self._client.get(reference)
        return reply.resource if reply.ok else {}

    def _create(self, own: Identity, resource: Json) -> tuple[Json, bool]:
        """The resource that now exists, and whether it is the one just sent."""
        if self._takes_our_ids:
            path = path_of(own.resource_type, own.derived_id)
            if unindexed := self.read(path):  # a search can lag behind a write
                return unindexed, False
            named = {**resource, "id": own.derived_id}
            reply = self._client.put(path, named)
            if reply.ok:
                return _as_stored(named, reply), True
            if reply.status in _CONFLICTS and (rival := self.read(path)):
                return rival, False
            self._takes_our_ids = False
        reply = self._client.post(own.resource_type, resource, headers={"If-None-Exist": own.query})
        if reply.status in (400, 405, 412, 422) and not self.find(own):  # conditional create is optional
            reply = self._client.post(own.resource_type, resource)
        # Another writer may have passed the same check in the same moment.
        if kept := self.find(own):
            return kept, reply.status == 201 and text(kept, "id") == created_id(reply)
        return {**resource, "id": created_id(accepted(reply, f"create a {own.resource_type}"))}, True


def reference_to(resource: Json) -> str:
    return path_of(resource["resourceType"], resource["id"]) if resource else ""


def created_id(reply: Reply) -> str:
    """The answer to a create may have no body."""
    return reply.headers.get("Location", "").partition("/_history")[0].rpartition("/")[2] or text(reply.resource, "id")


def _as_stored(sent: Json, reply: Reply) -> Json:
    """With the version and time that the server gave it, if it says."""
    is_echo = reference_to(sent) == f"{reply.resource.get('resourceType')}/{reply.resource.get('id')}"
    return sent | {"meta": reply.resource["meta"]} if is_echo and "meta" in reply.resource else sent


def _if_match(resource: Json) -> dict[str, str]:
    version = text(resource, "meta.versionId")
    return {"If-Match": f'W/"{version}"'} if version else {}


def _is_spare(resource: Json) -> bool:
    return resource["resourceType"] in ("List", "Patient") or Standing.of(resource).is_machines
