"""The mock itself, and how each mode differs from an open server."""

import base64
import random
import ssl
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

from fhir_adapters.server.keys import Algorithm, generate_key, public_key_set
from fhir_adapters.settings import EhrSettings
from tests.mock_ehr.exports import Exports
from tests.mock_ehr.records import Records
from tests.mock_ehr.sign_in import CLIENT_ID, SignIn
from tests.mock_ehr.web import Request, Response, WebServer, outcome

MRN_SYSTEM = "http://hospital.example/mrn"
_LOADED_AT = "2020-01-01T00:00:00+00:00"
_EXPORTED = {"Patient", "Encounter", "Condition", "MedicationRequest", "Procedure", "Observation"}
_EXPORTED |= {"AllergyIntolerance", "DocumentReference", "DiagnosticReport"}
_EXPORTED |= {"Device", "MedicationDispense", "ServiceRequest"}

_key = cache(generate_key)


@dataclass(frozen=True, kw_only=True)
class _Mode:
    algorithm: Algorithm | None = None  # None: an open server that takes writes and lists its patients
    scope_version: int = 1
    largest_page: int = 1000
    lacks: frozenset[str] = frozenset()
    requires: dict[str, tuple[str, int]] = field(default_factory=dict)  # type: (parameter, status without it)
    like_epic: bool = False  # routine warnings, a total for each page, and no lastUpdated
    raw_binaries: bool = False  # when Accept names the content type
    duplicates: bool = False  # in exported files


_MODES = {
    "open": _Mode(),
    "epic": _Mode(
        algorithm=Algorithm.RS384,
        largest_page=10,
        lacks=frozenset({"MedicationStatement"}),
        requires={"Observation": ("category", 400)},
        like_epic=True,
    ),
    "oracle": _Mode(
        algorithm=Algorithm.ES384,
        scope_version=2,
        largest_page=10,
        lacks=frozenset({"MedicationStatement"}),
        requires={"Appointment": ("date", 400)},
        raw_binaries=True,
        duplicates=True,
    ),
    "athena": _Mode(algorithm=Algorithm.ES384, largest_page=10, requires={"MedicationRequest": ("intent", 403)}),
}


class MockEhr:
    def __init__(
        self,
        resources: Iterable[dict] = (),
        *,
        mode: str = "open",
        latency: float = 0.0,
        failure_rate: float = 0.0,
        seed: int = 0,
        tls: ssl.SSLContext | None = None,
        port: int = 0,
    ):
        self.latency = latency
        self.failure_rate = failure_rate  # the share of requests answered 500, 502 or 503, and not acted on
        self.throttle_rate = 0.0  # the share answered 429
        self.down = False
        self.intercept: Callable[[Request], Response | None] = lambda request: None
        self.requests: list[Request] = []
        self.records = Records()
        for resource in resources:
            self.records.put(resource, updated=_LOADED_AT)
        self.put, self.delete = self.records.put, self.records.delete
        self._mode = _MODES[mode]
        self._random = random.Random(seed)
        self._folder = tempfile.TemporaryDirectory()
        self._server = WebServer(self._answer, tls=tls, port=port)
        self.origin = self._server.origin
        self.url = f"{self.origin}/fhir"
        self.sign_in = SignIn(f"{self.origin}/token", self._mode.scope_version)
        types = _EXPORTED | {"MedicationAdministration", "MedicationStatement"} - self._mode.lacks
        self.exports = Exports(
            self.records, self.url, types=types if self._mode.algorithm else None, duplicates=self._mode.duplicates
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.intercept = lambda request: Response(0)  # for connections that are still open
        self._server.stop()
        self._folder.cleanup()

    def all(self, kind: str) -> list[dict]:
        return self.records.find(kind, {})

    def settings(self, **overrides) -> EhrSettings:
        """Settings that work on this server, with a key that it knows and next to no backoff."""
        values = {"url": self.url, "backoff_seconds": 0.001}
        if self._mode.algorithm and "client_id" not in overrides:
            key, path = _key(self._mode.algorithm), Path(self._folder.name) / "key.pem"
            path.write_bytes(key.as_pem(private=True))
            self.sign_in.keys = public_key_set(key)["keys"]
            values |= {"client_id": CLIENT_ID, "private_key": path}
        return EhrSettings(**values | overrides)

    def _answer(self, request: Request) -> Response:
        self.requests.append(request)
        time.sleep(self.latency)
        if response := self.intercept(request):
            return response
        if self.down or self._random.random() < self.failure_rate:
            return Response(self._random.choice([500, 502, 503]), outcome("transient"))
        if self._random.random() < self.throttle_rate:
            return Response(429, outcome("throttled"), {"Retry-After": "0"})
        match request.path:
            case "metadata":
                return Response(200, {"resourceType": "CapabilityStatement", "fhirVersion": "4.0.1"})
            case ".well-known/smart-configuration":
                return Response(200, self.sign_in.configuration())
            case "token":
                return self.sign_in.grant(request)
        return self._refuse(request) or self.serve(request)

    def _refuse(self, request: Request) -> Response | None:
        if not self._mode.algorithm:
            return None
        kind, allowed = request.path.partition("/")[0], self.sign_in.allowed_types(request)
        if allowed is None:
            return Response(401, outcome("expired"))
        if kind == "jobs" or (request.path.startswith("Group/") and request.path.endswith("$export")):
            return None
        if kind in self._mode.lacks:
            return Response(404, outcome("not-supported"))
        if request.method != "GET":
            return Response(405, outcome("not-supported"))
        if kind not in allowed:
            return Response(403, outcome("forbidden"))
        if request.path.endswith("$export"):
            return Response(400, outcome("not-supported"))
        if "/" not in request.path and not {"patient", "identifier", "_id"} & set(request.query):
            return Response(400, outcome("required"))
        needed, status = self._mode.requires.get(request.path, ("", 0))
        if needed and needed not in request.query:
            return Response(status, outcome("required" if status == 400 else "forbidden"))
        return None

    def serve(self, request: Request) -> Response:
        """The answer that a signed-in request gets when nothing fails."""
        if request.path.endswith("$export"):
            return self.exports.start(request)
        if request.path.startswith("jobs/"):
            return self.exports.answer(request)
        if request.method != "GET":
            return self.records.write(request)
        return self._read(request) if "/" in request.path else self._search(request)

    def _read(self, request: Request) -> Response:
        if not (resource := self.records.get(request.path)):
            return Response(410 if request.path in self.records.deleted else 404, outcome("not-found"))
        if self._mode.raw_binaries and request.path.startswith("Binary/") and "fhir" not in request.headers["Accept"]:
            return Response(200, base64.b64decode(resource["data"]), {"Content-Type": resource["contentType"]})
        return Response(200, self._shown(resource), {"ETag": f'W/"{resource["meta"]["versionId"]}"'})

    def _search(self, request: Request) -> Response:
        ignored = {"_lastUpdated"} if self._mode.like_epic else set()
        found = self.records.find(request.path, {k: v for k, v in request.query.items() if k not in ignored})
        start, size = (
            int(request.param("_offset", "0")),
            min(int(request.param("_count", "20")), self._mode.largest_page),
        )
        page = [self._shown(resource) for resource in found[start : start + size]]
        bundle = {"resourceType": "Bundle", "type": "searchset", "total": len(page if self._mode.like_epic else found)}
        if start + size < len(found):
            query = urlencode(request.query | {"_offset": [start + size]}, doseq=True)
            bundle["link"] = [{"relation": "next", "url": f"{self.url}/{request.path}?{query}"}]
        if self._mode.like_epic:
            page.append(outcome("processing", severity="warning", vendor_code="4119" if page else "4101"))
        return Response(200, bundle | {"entry": [{"resource": resource} for resource in page]})

    def _shown(self, resource: dict) -> dict:
        if not self._mode.like_epic:
            return resource
        return resource | {"meta": {k: v for k, v in resource["meta"].items() if k != "lastUpdated"}}
