import json

import pytest

from fhir_adapters.server.errors import RequestRefused, UnusableReply
from fhir_adapters.server.outcomes import read_outcomes
from tests.fhir_adapters.server.answers import first, page
from tests.fhir_adapters.server.invented import condition, patient
from tests.mock_ehr import Response, outcome

ONE, TWO, THREE = (condition(id, "p1") for id in "123")


@pytest.fixture
def search(start, client_of):
    """Searches a server that gives these answers, and then the three Conditions."""

    def run(*answers, **settings):
        ehr = start([ONE, TWO, THREE])
        ehr.intercept = first(*answers)
        return client_of(ehr, **settings).search("Condition", {"patient": "p1"})

    return run


def ids(found):
    return "".join(resource["id"] for resource in found.resources)


def test_every_page_is_read(search):
    found = search(page_size=1)
    assert (ids(found), found.gaps) == ("123", ())


@pytest.mark.parametrize("link", ["Condition?page=2", "?page=2", "/fhir/Condition?page=2"])
def test_shifted_pages_give_each_resource_once(search, link):
    assert ids(search(page(ONE, TWO, next=link), page(TWO, THREE))) == "123"


def test_an_empty_page_is_not_the_end(search):
    assert ids(search(page(next="?page=2"), page(ONE))) == "1"


def test_an_expired_link_starts_the_search_again(search):
    found = search(page(ONE, next="?page=2"), Response(410))
    assert (ids(found), found.gaps) == ("123", ())


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        ([page(ONE, next="?page=2"), Response(410)] * 2, "a later page could not be read (HTTP 410)"),
        ([page(ONE, next="?page=2")] * 2, "the server's pages go round in a loop"),
        ([page(ONE, next=f"?page={n}") for n in range(9)], "the server's pages go round in a loop"),
        ([page(ONE, patient("p1"), total=2)], "the server sent 1 of 2 records"),
        ([page(ONE, outcome("too-costly", severity="warning"))], "the server reported an error among its results"),
        (
            [page(ONE, outcome("processing", severity="warning", vendor_code="59204"))],
            "the server withheld some records",
        ),
    ],
)
def test_a_search_that_is_not_whole_keeps_what_it_has_and_says_why(search, answers, reason):
    found = search(*answers)
    assert (ids(found), found.gaps) == ("1", (reason,))


def test_a_search_past_the_page_limit_is_cut_short(search):
    found = search(page_size=1, page_limit=2)
    assert (ids(found), found.gaps) == ("12", ("the search has more than 2 pages (page_limit)",))


def test_a_next_link_to_another_host_is_a_gap(search, start):
    other = start()
    assert "trusted_hosts" in search(page(ONE, next=f"{other.url}/Condition"), token="t").gaps[0]
    assert not other.requests


@pytest.mark.parametrize(("code", "notices"), [("4119", 1), ("4101", 0)])
def test_routine_warnings_are_no_gap(search, code, notices):
    found = search(page(outcome("processing", severity="warning", vendor_code=code), total=0))
    assert (found.gaps, len(found.notices)) == ((), notices)


def test_a_refusal_does_not_repeat_the_servers_words(search):
    with pytest.raises(RequestRefused, match="HTTP 403, forbidden") as raised:
        search(Response(403, outcome("forbidden", diagnostics="No access to Marker")))
    assert "Marker" not in str(raised.value)


def test_a_page_of_html_is_not_an_empty_result(search):
    with pytest.raises(UnusableReply):
        search(Response(200, b"<html>Sign in</html>"))


def test_epics_recorded_pages_are_whole_but_for_what_it_withheld(start, client_of, shared):
    ehr = start()
    files = [shared / f"data/fhir/vendor/epic/a0{number}-Observation-200.json" for number in range(33, 41)]
    pages = [file.read_bytes().replace(b"https://fhir.epic.com", ehr.origin.encode()) for file in files]
    ehr.intercept = first(*(Response(200, each) for each in pages))
    found = client_of(ehr).search("Observation", {})
    assert (len(found.resources), found.cut_short) == (388, ())
    assert found.withheld == ("Observation - SmartData Elements",)


def test_epics_recorded_warnings_name_each_withheld_kind(shared):
    bundle = json.loads((shared / "data/fhir/vendor/epic/b020-Procedure-200.json").read_bytes())
    remarks = read_outcomes(entry["resource"] for entry in bundle["entry"])
    assert [kind.partition(" - ")[0] for kind in remarks.withheld] == ["Procedure"] * 3
