import json
import re
from dataclasses import replace

import pytest

from fhir_adapters.settings import ServerSettings
from model.errors import InputError
from tests.fhir_adapters.writeback.samples import (
    CANDIDATE,
    EXCLUDED,
    changed_on,
    everything,
    only,
    publish,
    publisher_to,
)
from tests.mock_ehr import MockEhr

PATIENT = {"resourceType": "Patient", "id": "p1"}
GOUT = {"resourceType": "Condition", "id": "c1", "subject": {"reference": "Patient/p1"}}


def dangling(server):
    references = re.findall(r'"reference": "([^"]+)"', json.dumps(everything(server)))
    return [reference for reference in references if not server.records.get(reference)]


def test_a_separate_server_gets_a_bare_stub_and_no_dangling_reference(ehr):
    publish(ehr, CANDIDATE, source="/exports/monday")
    assert only(ehr, "Patient").keys() == {"resourceType", "id", "meta", "identifier"}
    assert dangling(ehr) == []
    assert "Condition/c1" in json.dumps(only(ehr))
    assert "monday" not in json.dumps(everything(ehr))


def test_somebody_else_with_the_same_id_is_not_listed(ehr):
    ehr.put(PATIENT)
    publish(ehr, CANDIDATE, source="/exports")
    assert only(ehr)["individual"]["reference"] != "Patient/p1"


def test_two_sources_patients_never_mix(ehr):
    publish(ehr, CANDIDATE, source="/one")
    publish(ehr, EXCLUDED, source="/other")
    assert only(ehr)["status"] == "candidate"


def test_a_status_on_a_separate_server_comes_back_under_the_sources_id(ehr):
    publish(ehr, replace(CANDIDATE, patient="e$a,b|c"), source="/exports")
    ehr.put(only(ehr) | {"status": "eligible"})
    with publisher_to(ehr, source="/exports") as publisher:
        assert changed_on(publisher) == {"e$a,b|c": "eligible"}


def test_a_servers_own_export_is_written_to_its_own_patients(ehr):
    ehr.put(PATIENT)
    ehr.put(GOUT)
    assert publish(ehr, CANDIDATE, source="/exports") == publish(ehr, CANDIDATE)
    assert (only(ehr)["individual"], len(ehr.all("Patient"))) == ({"reference": "Patient/p1"}, 1)


def test_the_ehr_never_gets_a_stub(ehr):
    with pytest.raises(InputError, match="does not hold"):
        publish(ehr, CANDIDATE, source="/demo", ehr=ServerSettings(url=ehr.url))
    assert ehr.all("Patient") == []


@pytest.mark.parametrize("same_server", [True, False])
def test_the_ehrs_token_goes_only_to_the_ehr(ehr, same_server):
    with MockEhr([]) as other:
        target = ehr if same_server else other
        publish(target, CANDIDATE, source=ehr.url, ehr=ServerSettings(token="secret"))
        assert {"Authorization" in request.headers for request in target.requests} == {same_server}
