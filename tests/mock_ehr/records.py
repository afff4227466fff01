"""The mock's resources: storing, matching and writing them."""

import threading
import time
import uuid
from collections import defaultdict
from datetime import UTC, datetime

import orjson

from tests.mock_ehr.web import Request, Response, outcome, parse_request


def owner(resource: dict) -> str:
    """The id of the patient that a resource is about, or ""."""
    if resource["resourceType"] == "Patient":
        return resource["id"]
    links = [resource.get(name, {}) for name in ("subject", "patient", "individual")]
    links += [part.get("actor", {}) for part in resource.get("participant", [])]
    named = [link.get("reference", "") for link in links if isinstance(link, dict)]
    return next((link.removeprefix("Patient/") for link in named if link.startswith("Patient/")), "")


def _in_range(moment: str, bound: str) -> bool:
    prefix, limit = bound[:2], bound[2:].removesuffix("Z")
    moment = moment[: len(limit)]
    return (
        bool(moment)
        and {"ge": moment >= limit, "gt": moment >= limit, "le": moment <= limit, "lt": moment < limit}[prefix]
    )


def _matches(resource: dict, name: str, wanted: str) -> bool:
    """A parameter that is not known matches everything, as on many real servers."""
    options = set(wanted.split(","))
    match name:
        case "_id":
            return resource["id"] in options
        case "status" | "intent":
            return resource.get(name) in options
        case "category":
            return any(c.get("code") in options for kind in resource.get(name, []) for c in kind.get("coding", []))
        case "identifier":
            known = [(entry.get("system", ""), entry.get("value")) for entry in resource.get(name, [])]
            return any(options & {value, f"{system}|{value}", f"{system}|"} for system, value in known)
        case "study" | "individual":
            link = resource.get(name, {}).get("reference", "")
            return bool(options & {link, link.partition("/")[2]})
        case "link":
            return any(link["other"]["reference"] in options for link in resource.get("link", []))
        case "date":
            period = resource.get("period", resource)
            end = period.get("end") or ("9999" if resource.get("status") == "in-progress" else period.get("start", ""))
            return _in_range(end if wanted.startswith("g") else period.get("start", ""), wanted)
        case "_lastUpdated":
            return _in_range(resource["meta"]["lastUpdated"], wanted)
    return True


class Records:
    def __init__(self):
        self.deleted: dict[str, str] = {}  # reference: when
        self.create_delay = 0.0  # between looking for a match and creating, so that two at once both succeed
        self._by_type: dict[str, dict[str, dict]] = defaultdict(dict)
        self._by_owner: dict[tuple[str, str], dict[str, dict]] = defaultdict(dict)
        self._lock = threading.RLock()

    def get(self, reference: str) -> dict | None:
        kind, _, resource_id = reference.partition("/")
        return self._by_type[kind].get(resource_id)

    def put(self, resource: dict, *, updated: str = "") -> dict:
        kind, resource_id = resource["resourceType"], resource["id"]
        with self._lock:
            old = self.get(f"{kind}/{resource_id}")
            version = int(old["meta"]["versionId"]) + 1 if old else 1
            meta = {"versionId": str(version), "lastUpdated": updated or datetime.now(UTC).isoformat()}
            stored = resource | {"meta": resource.get("meta", {}) | meta}
            if old:
                del self._by_owner[kind, owner(old)][resource_id]
            self._by_type[kind][resource_id] = self._by_owner[kind, owner(stored)][resource_id] = stored
            self.deleted.pop(f"{kind}/{resource_id}", None)
        return stored

    def delete(self, reference: str) -> None:
        with self._lock:
            if old := self.get(reference):
                del self._by_type[old["resourceType"]][old["id"]]
                del self._by_owner[old["resourceType"], owner(old)][old["id"]]
                self.deleted[reference] = datetime.now(UTC).isoformat()

    def find(self, kind: str, query: dict[str, list[str]]) -> list[dict]:
        with self._lock:
            patient = query.get("patient", [""])[0].removeprefix("Patient/")
            pool = list((self._by_owner[kind, patient] if patient else self._by_type[kind]).values())
        return [r for r in pool if all(_matches(r, name, value) for name, values in query.items() for value in values)]

    def write(self, request: Request) -> Response:
        if request.method == "DELETE":
            self.delete(request.path)
            return Response(204)
        if not request.path:
            return self._transaction(request.json)
        if request.method == "POST":
            return self._create(request)
        with self._lock:
            old = self.get(request.path)
            expected = request.headers.get("If-Match")
            if expected and (not old or expected != _etag(old)):
                return Response(412, outcome("conflict"))
            return _stored(200 if old else 201, self.put(request.json | {"id": request.path.partition("/")[2]}))

    def _create(self, request: Request) -> Response:
        if condition := request.headers.get("If-None-Exist"):
            matches = self.find(request.path, parse_request("GET", f"?{condition}", {}, b"").query)
            if matches:
                return _stored(200, matches[0]) if len(matches) == 1 else Response(412, outcome("multiple-matches"))
            time.sleep(self.create_delay)
        return _stored(201, self.put(request.json | {"id": str(uuid.uuid4())}))

    def _transaction(self, bundle: dict) -> Response:
        """In order, and with no rollback."""
        entries, located = [], {}
        for entry in bundle.get("entry", []):
            asked, body = entry["request"], orjson.dumps(entry.get("resource", {}))
            for full_url, reference in located.items():
                body = body.replace(orjson.dumps(full_url), orjson.dumps(reference))
            headers = {"If-None-Exist": asked.get("ifNoneExist"), "If-Match": asked.get("ifMatch")}
            done = self.write(parse_request(asked["method"], asked["url"], headers, body))
            if done.status >= 400 and bundle["type"] == "transaction":
                return done
            result = {"status": str(done.status)}
            if location := done.headers.get("Location"):
                result |= {"location": location, "etag": done.headers["ETag"]}
                located[entry.get("fullUrl", location)] = location.partition("/_history")[0]
            entries.append({"response": result} | ({"resource": done.body} if location else {}))
        return Response(200, {"resourceType": "Bundle", "type": f"{bundle['type']}-response", "entry": entries})


def _etag(resource: dict) -> str:
    return f'W/"{resource["meta"]["versionId"]}"'


def _stored(status: int, resource: dict) -> Response:
    location = f"{resource['resourceType']}/{resource['id']}/_history/{resource['meta']['versionId']}"
    return Response(status, resource, {"ETag": _etag(resource), "Location": location})
