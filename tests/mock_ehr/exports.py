"""The mock's Bulk Data export."""

import uuid
from dataclasses import dataclass
from datetime import UTC, datetime

import orjson

from tests.mock_ehr.records import Records, owner
from tests.mock_ehr.web import Request, Response, outcome

_LINES_A_FILE = 40


@dataclass
class _Job:
    manifest: dict
    files: dict[str, bytes]
    polls_left: int


class Exports:
    def __init__(self, records: Records, url: str, *, types: set[str] | None, duplicates: bool):
        self.jobs: dict[str, _Job] = {}
        self.started = 0
        self.polls = 1  # answered "not yet"
        self.retry_after = "0"
        self.errors: list[dict] = []
        self.file_url = url  # files that are anywhere else need no token
        self._records, self._url, self._types, self._duplicates = records, url, types, duplicates

    def start(self, request: Request) -> Response:
        types = request.param("_type").split(",")
        if request.headers.get("Prefer") != "respond-async" or len(request.query["_type"]) > 1:
            return Response(400, outcome("invalid"))
        if self._types is not None and not set(types) <= self._types:
            return Response(400, outcome("not-supported"))
        if self.jobs:
            return Response(429, outcome("throttled"), {"Retry-After": "18000"})
        members = None
        if request.path.startswith("Group/"):
            if not (group := self._records.get(request.path.removesuffix("/$export"))):
                return Response(404, outcome("not-found"))
            members = {member["entity"]["reference"].removeprefix("Patient/") for member in group.get("member", [])}
        job_id = uuid.uuid4().hex
        self.jobs[job_id] = self._run(job_id, types, members, request.param("_since"))
        self.started += 1
        return Response(202, headers={"Content-Location": f"{self._url}/jobs/{job_id}"})

    def answer(self, request: Request) -> Response:
        _, job_id, *file = request.path.split("/")
        if not (job := self.jobs.get(job_id)):
            return Response(404, outcome("not-found"))
        if request.method == "DELETE":
            del self.jobs[job_id]
            return Response(202)
        if file:
            return Response(200, job.files[file[0]], {"Content-Type": "application/fhir+ndjson"})
        job.polls_left -= 1
        return (
            Response(202, headers={"Retry-After": self.retry_after})
            if job.polls_left >= 0
            else Response(200, job.manifest)
        )

    def _run(self, job_id: str, types: list[str], members: set[str] | None, since: str) -> _Job:
        manifest = {"transactionTime": datetime.now(UTC).isoformat(), "requiresAccessToken": self.file_url == self._url}
        files: dict[str, bytes] = {}

        def add(section: str, kind: str, resources: list[dict]) -> None:
            for start in range(0, len(resources), _LINES_A_FILE):
                name = f"{len(files)}.ndjson"
                files[name] = b"".join(orjson.dumps(r) + b"\n" for r in resources[start : start + _LINES_A_FILE])
                manifest.setdefault(section, []).append({"type": kind, "url": f"{self.file_url}/jobs/{job_id}/{name}"})

        manifest["output"] = []
        for kind in types:
            found = self._records.find(kind, {"_lastUpdated": [f"gt{since}"]} if since else {})
            found = [resource for resource in found if members is None or owner(resource) in members]
            add("output", kind, found + found[:3] if self._duplicates else found)
        add("error", "OperationOutcome", self.errors)
        gone = [reference for reference, when in self._records.deleted.items() if since and when > since]
        entries = [{"request": {"method": "DELETE", "url": reference}} for reference in gone]
        add("deleted", "Bundle", [{"resourceType": "Bundle", "type": "transaction", "entry": entries}] if gone else [])
        return _Job(manifest, files, self.polls)
