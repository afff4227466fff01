"""Medplum's FHIR router, for tests that need a server that we did not write."""

import json
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

import pytest
import requests

FOLDER = Path(__file__).resolve().parents[1] / "sandbox"


def node(script: str) -> list[str]:
    if not shutil.which("node") or not (FOLDER / "node_modules").is_dir():
        pytest.skip("the sandbox needs node, and `make sandbox/node_modules`")
    return ["node", "--experimental-websocket", "--no-warnings", str(FOLDER / script)]


def ndjson(resources: Iterable[dict]) -> str:
    return "".join(json.dumps(resource) + "\n" for resource in resources)


def validation_problems(resources: Iterable[dict]) -> list[str]:
    """According to npm's `fhir` package."""
    done = subprocess.run(node("validate.js"), input=ndjson(resources), capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


class Sandbox:
    """It validates whatever is written to it, but not what it starts with."""

    def __init__(self, resources: Iterable[dict] = ()):
        self._process = subprocess.Popen(node("server.js"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        with self._process.stdin as charts:
            charts.write(ndjson(resources))
        self.url = self._process.stdout.readline().strip()
        assert self.url, "the sandbox did not start"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()

    def all(self, kind: str, **params: str) -> list[dict]:
        bundle = self._send("GET", kind, params={"_count": "1000", **params})
        return [entry["resource"] for entry in bundle.get("entry", [])]

    def put(self, resource: dict) -> dict:
        return self._send("PUT", f"{resource['resourceType']}/{resource['id']}", json=resource)

    def transact(self, bundle: dict) -> dict:
        return self._send("POST", "", json=bundle)

    def _send(self, method: str, path: str, **options) -> dict:
        response = requests.request(method, f"{self.url}/{path}", timeout=60, **options)
        assert response.ok, response.text
        return response.json()


@pytest.fixture(scope="session")
def sandbox():
    """One server, empty at first, for the whole session: give your studies and patients ids of their own."""
    with Sandbox() as server:
        yield server
