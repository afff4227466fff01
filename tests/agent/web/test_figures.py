"""What the pages work out from a chart."""

import pytest

from agent.web.figures.excerpt import find_excerpt
from agent.web.figures.records import list_records
from agent.web.figures.search import search_chart
from model.chart import Chart, Fact, Kind, Note, Patient, Status, Visit
from model.dates import When
from model.screening import Evidence

NOTE = "DocumentReference/n"
FACTS = (
    Fact(Kind.DRUG, "MedicationRequest/1", "Lipitor 20 mg", when=When.year(2019)),
    Fact(Kind.DRUG, "MedicationRequest/2", "Lipitor 20 mg", when=When.year(2021)),
    Fact(Kind.DIAGNOSIS, "Condition/1", "Asthma", status=Status.REFUTED),
)
TEXT = "Meds\naspirin\nNo stroke. Had an MI, then a heart\nattack. Walks 2 mi (3 km). NT-proBNP is due. Ménière."
CHART = Chart(Patient("p"), (Visit(None, None, FACTS),), (Note(NOTE, When.year(2020), TEXT),))


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("statin", ["Lipitor 20 mg", "Lipitor 20 mg"]),
        ("Myocardial infarction", ["MI", "heart\nattack"]),
        ("ASPIR", ["aspir"]),
        ("asthma", ["Asthma (refuted)"]),
        ("(3 km", ["(3 km"]),
        ("ke", []),
        ("BNP", ["BNP"]),
        ("meniere", ["Ménière"]),
        (".*", []),
        (" ", []),
    ],
)
def test_a_search_finds_the_starts_of_words_their_synonyms_and_the_records_under_them(vocabulary, words, found):
    assert [each.quote or each.label for each in search_chart(CHART, words, vocabulary)] == found


def test_each_record_is_listed_once_with_its_latest_date_and_its_status(vocabulary):
    assert {each.heading: each.latest for each in list_records(CHART, vocabulary)} == {
        "Diagnoses": (("Asthma (refuted)", None),),
        "Drugs": (("Lipitor 20 mg", When.year(2021)),),
    }


def test_a_quote_is_not_marked_in_a_note_that_has_changed():
    assert find_excerpt(CHART, Evidence(NOTE, quote="No stroke.", start=13)).before == "Meds · aspirin · "
    assert find_excerpt(CHART, Evidence(NOTE, quote="Had stroke", start=13)) is None
