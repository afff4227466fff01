import pytest

from fhir_adapters.files import reader
from model.chart import Part
from tests.fhir_adapters.files.saved import gaps, lines, read
from tests.fhir_adapters.resources.records import PATIENT, condition

PATIENTS = {"p.ndjson": lines(PATIENT, {**PATIENT, "id": "q"})}


def page(number, *, total=None, **links):
    named = [{"relation": name, "url": f"https://ehr.example/Condition?{query}"} for name, query in links.items()]
    head = {"resourceType": "Bundle", "type": "searchset", "total": total, "link": named}
    return lines(head | {"entry": [{"resource": condition(f"{number}-{n}")} for n in range(2)]})


def gaps_of(folder, pages):
    return gaps(read(folder, PATIENTS | {f"{number}.json": each for number, each in enumerate(pages)}))


@pytest.mark.parametrize(
    "pages",
    [
        [page(1, total=2)],
        [page(1, self="a=1", next="a=1&page=2"), page(2, self="page=2&a=1")],
        [page(1, next="page=2"), page(2)],
        [page(1, total=4, self="a=1", next="cursor=x"), page(2, total=4, self="a=1&offset=2")],
        [page(1, total=2, self="a=1", next="page=2"), page(2, total=2, self="page=2")],
    ],
    ids=["one page", "linked", "no own links", "links rewritten", "a total for each page"],
)
def test_a_search_that_was_saved_whole_has_no_gap(tmp_path, pages):
    assert gaps_of(tmp_path, pages) == {"p": [], "q": []}


@pytest.mark.parametrize(
    "pages",
    [
        [page(1, next="page=2")],
        [page(1, total=3)],
        [page(1, self="a=1", next="page=2"), page(3, self="page=3")],
        [page(1, total=6, next="page=2"), page(3, total=6)],
        [page(1, total=4, next="page=2")] * 2,
    ],
    ids=["first only", "fewer than the total", "middle by links", "middle by total", "first twice"],
)
def test_a_missing_page_is_a_gap_on_that_patient(tmp_path, pages):
    assert gaps_of(tmp_path, pages) == {"p": [Part.DIAGNOSES], "q": []}


def test_a_large_page_is_checked_too(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_WHOLE_BYTES", 200)
    assert gaps_of(tmp_path, [page(1, next="page=2")])["p"] == [Part.DIAGNOSES]
