import tarfile
from datetime import date

import pytest

from fhir_adapters.attachments.text import attachment_text
from fhir_adapters.resources.problems import PartlyRead
from model.chart import Kind, Note
from model.dates import When
from model.reading.notes.reader import read_note

SNOMED = 'codeSystem="2.16.840.1.113883.6.96"'


def document(*sections):
    body = "".join(f"<component><section>{each}</section></component>" for each in sections)
    wrapped = f"<component><structuredBody>{body}</structuredBody></component>"
    return f'<ClinicalDocument xmlns="urn:hl7-org:v3">{wrapped}</ClinicalDocument>'.encode()


def section(code, text="", *entries, title="Of our own naming"):
    coded = "".join(f"<entry>{each}</entry>" for each in entries)
    return f'<code code="{code}"/><title>{title}</title><text>{text}</text>{coded}'


def problem(value, *, attributes="", times="", concern="active"):
    observation = f"<observation {attributes}><effectiveTime>{times}</effectiveTime><value {value}/></observation>"
    return (
        f'<act><statusCode code="{concern}"/><entryRelationship typeCode="SUBJ">{observation}</entryRelationship></act>'
    )


def drug(name, *, attributes="", status="active", time="<effectiveTime/>"):
    product = f'<manufacturedProduct><manufacturedMaterial><code displayName="{name}"/></manufacturedMaterial>'
    inside = f'<statusCode code="{status}"/>{time}<consumable>{product}</manufacturedProduct></consumable>'
    return f"<substanceAdministration {attributes}>{inside}</substanceAdministration>"


@pytest.fixture
def findings_of(vocabulary):
    def find(data):
        note = Note("DocumentReference/1", When.day(date(2024, 1, 10)), attachment_text(data, "application/xml"))
        return read_note(note, vocabulary).findings

    return find


def summary(finding):
    context = finding.context
    state = "allergy" if finding.kind is Kind.ALLERGY else "ended" if context.ended else context.assertion.value
    number = finding.quantity and f"{finding.quantity.number:g}"
    return " ".join(filter(None, (finding.concept.name, number, state, context.when and str(context.when))))


GOUT = 'displayName="Gout (disorder)"'
COURSE = '<effectiveTime><low value="20190102"/><high value="{}"/></effectiveTime>'
ALLERGEN = '<participant typeCode="CSM"><participantRole><playingEntity><name>Naproxen</name></playingEntity>'
RESULT = '<code displayName="Hemoglobin"/><effectiveTime value="202303041015-0500"/><value value="8.2" unit="g/dL"/>'
OF_RELATIVE = f"<subject><relatedSubject/></subject><component><observation><value {GOUT}/></observation></component>"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (section("48765-2", "<list><item>Naproxen</item></list>"), "naproxen allergy"),
        (section("10157-6", "<paragraph>Gout</paragraph>"), "gout other_person"),
        (section("11369-6", "Hepatitis A"), "hepatitis A vaccine affirmed"),
        (section("10157-6") + f"<component><section>{section('', 'Gout')}</section></component>", "gout other_person"),
        (section("11450-4", "", problem(GOUT, times='<low value="20150302"/>')), "gout affirmed 2015-03-02"),
        (section("11450-4", "", problem(GOUT, attributes='negationInd="true"')), "gout negated"),
        (section("11450-4", "", problem(GOUT, times='<high value="2016"/>')), "gout ended"),
        (section("11450-4", "", problem(GOUT, concern="completed")), "gout ended"),
        (section("11450-4", "", problem(GOUT, concern="nullified")), ""),
        (section("11450-4", "", problem(f'code="38341003" {SNOMED}')), "hypertension affirmed"),
        (
            section("46240-8", "", f"<encounter><entryRelationship>{problem(GOUT)}</entryRelationship></encounter>"),
            "gout affirmed",
        ),
        (section("11450-4", "Gout", problem(GOUT)), "gout affirmed"),
        (section("11450-4", "Asthma", problem(GOUT)), "asthma affirmed; gout affirmed"),
        (section("10160-0", "", drug("Warfarin", time=COURSE.format("20200304"))), "warfarin ended 2020-03-04"),
        (section("10160-0", "", drug("Warfarin", time=COURSE.format("20250101"))), "warfarin affirmed 2019-01-02"),
        (section("10160-0", "", drug("Warfarin", status="aborted")), "warfarin ended"),
        (section("10160-0", "", drug("Warfarin", attributes='negationInd="true"')), "warfarin negated"),
        (section("18776-5", "", drug("Warfarin", attributes='moodCode="INT"')), "warfarin planned"),
        (
            section("48765-2", "", f"<observation>{ALLERGEN}</participantRole></participant></observation>"),
            "naproxen allergy",
        ),
        (section("30954-2", "", f"<observation>{RESULT}</observation>"), "hemoglobin 8.2 affirmed 2023-03-04"),
        (section("30954-2", "", f'<observation moodCode="GOL">{RESULT}</observation>'), ""),
        (section("0000-0", "", f"<organizer>{OF_RELATIVE}</organizer>"), "gout other_person"),
    ],
)
def test_a_section_is_read_by_its_code_and_its_entries(findings_of, written, expected):
    assert "; ".join(map(summary, findings_of(document(written)))) == expected


def test_a_section_ends_at_the_next(findings_of):
    found = findings_of(document(section("48765-2", "Naproxen"), section("0000-0", "Warfarin")))
    assert list(map(summary, found)) == ["naproxen allergy", "warfarin affirmed"]


def test_a_cell_of_several_lines_stays_on_its_row(findings_of):
    row = "<tr><td>Sodium [135-145 mmol/L]</td><td>128 mmol/L<br/>*LOW*<br/>(07/10/2023 22:25)</td></tr>"
    found = findings_of(document(section("30954-2", f"<table>{row}</table>")))
    assert list(map(summary, found)) == ["sodium 128 affirmed 2023-07-10"]


def test_an_entry_that_nothing_explains_is_a_gap():
    with pytest.raises(PartlyRead, match="no code that we know") as part:
        attachment_text(document(section("11450-4", "", problem(GOUT), problem(f'code="1" {SNOMED}'))), "text/xml")
    assert "Gout" in part.value.text


def test_no_vendors_allergens_or_vaccines_are_drugs_or_diseases(shared, vocabulary):
    checked = 0
    with tarfile.open(shared / "data/text/ccda-samples.tar.gz") as archive:
        for member in (each for each in archive if each.name.endswith(".xml")):
            for text in attachment_text(archive.extractfile(member).read(), "text/xml").split("\n\n"):
                wrong = {"# Allergies": Kind.DRUG, "# Immunizations": Kind.DIAGNOSIS}.get(text.partition("\n")[0])
                findings = read_note(Note("DocumentReference/1", None, text), vocabulary).findings if wrong else ()
                checked += len(findings)
                assert [each.concept.name for each in findings if each.kind is wrong] == [], member.name
    assert checked > 50
