"""What we write, before two validators that we did not write: Medplum's, in the sandbox, and npm's `fhir`."""

import io
import json
from dataclasses import replace
from datetime import date
from importlib.resources import files

import pytest

from fhir_adapters.settings import ServerSettings
from fhir_adapters.writeback.batch import BundleBatch
from fhir_adapters.writeback.probe import check_write
from fhir_adapters.writeback.settings import WriteSettings
from fhir_adapters.writeback.statuses import SubjectStatus
from model.chart import Gap, Part
from model.screening import Outcome
from tests.fhir_adapters.writeback.samples import CANDIDATE, EXCLUDED, HAS_GOUT, STUDY, SUPPRESSED, everything, publish
from tests.sandbox import Sandbox, validation_problems

DEFINITIONS = [json.loads(file.read_text()) for file in (files("fhir_adapters.writeback") / "definitions").iterdir()]
ODD = replace(STUDY, id="gout, phase 2 | $é", title="")


@pytest.fixture(scope="module")
def server():
    """With every kind of resource that we write."""
    awkward = replace(HAS_GOUT, text="One of:\n- gout\x0c\xa0≥ 2 <b>", explanation=" ")
    later = replace(CANDIDATE, outcome=Outcome.ELIGIBLE_LATER, eligible_on=date(2025, 9, 1), produced_by="v1")
    with Sandbox() as server:
        publish(server, replace(CANDIDATE, criteria=(awkward,), gaps=(Gap(Part.NOTES, "a scan"),)), quotes=True)
        publish(server, replace(later, patient="p2"), decision=SubjectStatus.SCREENING)
        for source, ending in (("/one", EXCLUDED), ("/other", SUPPRESSED)):
            publish(server, CANDIDATE, study=ODD, source=source)
            publish(server, ending, study=ODD, source=source)
        yield server


def bundle(study=STUDY):
    file = io.StringIO()
    batch = BundleBatch(file, [study], quotes=False)
    batch.add([replace(CANDIDATE, study=study.id), replace(EXCLUDED, study=study.id, patient="p2")])
    batch.finish()
    return json.loads(file.getvalue())


def parts(extension, path):
    for part in extension.get("extension", []):
        yield from parts(part, f"{path}.extension:{part['url']}")
    yield from (
        (f"{path}.value[x]", name.removeprefix("value").lower()) for name in extension if name.startswith("value")
    )


def test_all_that_we_write_is_valid(server):
    assert len(server.all("ResearchSubject")) == 4
    assert validation_problems([*everything(server), bundle(), *DEFINITIONS]) == []


def test_the_validator_can_fail(server):
    assert validation_problems([server.all("ResearchSubject")[0] | {"status": "maybe"}])


def test_the_definitions_describe_exactly_what_we_write(server):
    extensions = [extension for resource in everything(server) for extension in resource.get("extension", [])]
    written = {(each["url"], *part) for each in extensions for part in parts(each, "Extension")}
    elements = [(each["url"], element) for each in DEFINITIONS for element in each["differential"]["element"]]
    assert written == {(url, e["id"], e["type"][0]["code"].lower()) for url, e in elements if "type" in e}


def test_a_bundle_is_the_same_as_writing_directly(server):
    study = replace(STUDY, id="by-bundle")
    count = len(everything(server))
    for _ in range(2):
        answer = server.transact(bundle(study))
        assert {entry["response"]["status"][:2] for entry in answer["entry"]} == {"20"}
    before = everything(server)
    publish(server, replace(CANDIDATE, study=study.id), study=study)
    assert len(before) == count + 3
    assert everything(server) == before


def test_the_probe_leaves_nothing(server):
    before = everything(server)
    assert "allows writing" in check_write(WriteSettings(url=server.url), ServerSettings())
    assert everything(server) == before
