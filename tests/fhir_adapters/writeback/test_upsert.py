from concurrent.futures import ThreadPoolExecutor

import pytest

from fhir_adapters.settings import ServerSettings
from fhir_adapters.writeback.extensions import recorded
from fhir_adapters.writeback.probe import check_write
from fhir_adapters.writeback.settings import WriteSettings
from model.errors import TrialsieveError
from tests.fhir_adapters.writeback.samples import CANDIDATE, EXCLUDED, everything, only, publish
from tests.mock_ehr.web import Response, outcome


def choosing_its_own_ids(ehr, *, conditional_create=True):
    def intercept(request):
        if request.method == "PUT" and not ehr.records.get(request.path):
            return Response(405, outcome("not-supported"))
        if "If-None-Exist" in request.headers and not conditional_create:
            return Response(400, outcome("not-supported"))
        return None

    ehr.intercept = intercept


@pytest.mark.parametrize("server", ["takes our ids", "conditional create", "plain create"])
def test_writers_at_the_same_moment_leave_one_of_each(ehr, server):
    if server != "takes our ids":
        choosing_its_own_ids(ehr, conditional_create=server == "conditional create")
    ehr.records.create_delay = 0.05
    with ThreadPoolExecutor() as pool:
        references = set(pool.map(lambda _: publish(ehr, CANDIDATE), range(3)))

    assert [each["resourceType"] for each in everything(ehr)] == ["ResearchStudy", "ResearchSubject", "List"]
    assert references == {f"ResearchSubject/{only(ehr)['id']}"}


@pytest.mark.parametrize("status", [409, 412])
def test_a_conflict_is_reread_so_the_persons_change_wins(ehr, status):
    publish(ehr, CANDIDATE)

    def person_writes_first(request):
        if request.method != "PUT":
            return None
        assert request.headers["If-Match"] == 'W/"1"'
        ehr.intercept = lambda _: None
        ehr.put(only(ehr) | {"status": "on-study"})
        return Response(status, outcome("conflict"))

    ehr.intercept = person_writes_first
    publish(ehr, EXCLUDED)
    assert (only(ehr)["status"], recorded(only(ehr), "outcome")) == ("on-study", "excluded")


def test_a_search_that_lags_overwrites_nothing(ehr):
    publish(ehr, CANDIDATE)
    ehr.put(only(ehr) | {"status": "on-study"})
    empty = Response(200, {"resourceType": "Bundle", "type": "searchset"})
    ehr.intercept = lambda request: empty if (request.method, request.path) == ("GET", "ResearchSubject") else None
    publish(ehr, CANDIDATE)
    assert only(ehr)["status"] == "on-study"


def test_a_create_whose_answer_was_lost_is_not_repeated(ehr):
    def lose_the_answer(request):
        if request.path.startswith("ResearchSubject") and request.method != "GET":
            if request.method == "PUT":
                return Response(405, outcome("not-supported"))
            ehr.put(request.json | {"id": f"made-{len(ehr.requests)}"})
            return Response(504, outcome("timeout"))
        return None

    ehr.intercept = lose_the_answer
    with pytest.raises(TrialsieveError):
        publish(ehr, CANDIDATE)
    assert publish(ehr, CANDIDATE) == f"ResearchSubject/{only(ehr)['id']}"


def test_a_server_that_refuses_writes_is_named(ehr):
    ehr.intercept = lambda request: None if request.method == "GET" else Response(403, outcome("forbidden"))
    with pytest.raises(TrialsieveError, match=r"refused to create a ResearchStudy \(HTTP 403"):
        publish(ehr, CANDIDATE)
    with pytest.raises(TrialsieveError, match="does not let us create"):
        check_write(WriteSettings(url=ehr.url), ServerSettings())


def test_the_probe_removes_what_a_lax_server_accepts(ehr):
    assert "allows writing" in check_write(WriteSettings(url=ehr.url), ServerSettings())
    assert everything(ehr) == []
