import pytest

from fhir_adapters.resources.references import binary_id
from model.chart import Part
from tests.fhir_adapters.resources.records import attachment, chart_of, document, record

SCAN = attachment(b"\x89PNG", "image/png")
REPLACES = [{"code": "replaces", "target": {"reference": "DocumentReference/old"}}]
OLD = document("Old.", id="old", status="superseded")


def report(**fields):
    return record("DiagnosticReport", **{"status": "final", "effectiveDateTime": "2024-01-10", **fields})


def read(*resources):
    chart = chart_of(*resources)
    return sorted(note.text for note in chart.notes), [gap.part for gap in chart.gaps]


@pytest.mark.parametrize(
    ("resources", "texts", "gaps"),
    [
        ([OLD], ["Old."], []),
        ([OLD, document("New.", relatesTo=REPLACES)], ["New."], []),
        ([OLD, document("New.", relatesTo=REPLACES, docStatus="preliminary")], ["New.", "Old."], []),
        ([OLD, document(SCAN, relatesTo=REPLACES)], ["Old."], [Part.NOTES]),
        ([document(SCAN, status="superseded")], [], []),
    ],
)
def test_a_superseded_note_goes_only_if_its_replacement_can_be_read(resources, texts, gaps):
    assert read(*resources) == (texts, gaps)


def test_drafts_and_superseded_notes_are_flagged():
    notes = chart_of(OLD, document("Draft.", docStatus="preliminary")).notes
    assert {note.text: note.flag for note in notes} == {"Old.": "superseded", "Draft.": "preliminary"}


def test_the_best_rendition_that_can_be_read_is_taken():
    lost = {"contentType": "text/plain", "url": "Binary/gone"}
    renditions = [SCAN, attachment(r"{\rtf1 RTF}", "text/rtf"), attachment("<p>HTML</p>", "text/html"), lost]
    assert read(document(*renditions)) == (["HTML"], [])


@pytest.mark.parametrize("url", ["Binary/b", "https://ehr.example/Binary/b/_history/1", "https://ehr.example/doc?n=1"])
def test_a_link_is_read_from_its_binary(url):
    binary = {"resourceType": "Binary", "id": binary_id(url), **attachment("Hello.", "application/octet-stream")}
    assert read(document({"contentType": "text/plain", "url": url}), binary) == (["Hello."], [])


@pytest.mark.parametrize(
    ("resources", "texts", "gaps"),
    [
        ([report()], [], []),
        ([report(conclusion="No mass.")], ["No mass."], []),
        ([report(conclusion="No mass.", presentedForm=[SCAN])], ["No mass."], [Part.NOTES]),
        ([report(conclusion="No mass.", presentedForm=[attachment("CT. No mass.")])], ["CT. No mass."], []),
        ([report(presentedForm=[attachment("CT.\r\n")]), document("CT.")], ["CT."], []),
        ([report(conclusion="No mass.", presentedForm=[attachment("CT.")]), document("CT.")], ["CT.", "No mass."], []),
        ([report(conclusion="Normal."), document("Normal.", date="2020-01-01")], ["Normal.", "Normal."], []),
    ],
)
def test_a_reports_text_is_a_note_once(resources, texts, gaps):
    assert read(*resources) == (texts, gaps)


def test_a_note_filed_years_later_keeps_the_date_of_its_care():
    (note,) = chart_of(document("Seen today.", context={"period": {"end": "2015-03-04"}})).notes
    assert str(note.when) == "2015-03-04"
