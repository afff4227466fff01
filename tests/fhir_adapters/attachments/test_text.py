import base64
import contextlib
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, NumberObject

from fhir_adapters import limits
from fhir_adapters.attachments.text import attachment_text
from fhir_adapters.resources.problems import Unreadable
from model.chart import Part
from tests.fhir_adapters.resources.records import attachment, chart_of, document


def pdf(*lines):
    writer = PdfWriter()
    page = writer.add_blank_page(300, 300)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F"): DictionaryObject({NameObject(key): NameObject(name) for key, name in font.items()})}
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
    stream = DecodedStreamObject()
    stream.set_data(f"BT /F 12 Tf 20 280 Td {' '.join(f'({line}) Tj 0 -20 Td' for line in lines)} ET".encode())
    page.replace_contents(stream)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def with_picture(text, *, width, height):
    """A page of text, then one with this text and a picture."""
    writer = PdfWriter(clone_from=io.BytesIO(pdf("No fever.")))
    page = writer.add_page(PdfReader(io.BytesIO(pdf(text))).pages[0])
    picture = DecodedStreamObject()
    picture[NameObject("/Subtype")] = NameObject("/Image")
    picture.update({NameObject("/Width"): NumberObject(width), NameObject("/Height"): NumberObject(height)})
    page["/Resources"][NameObject("/XObject")] = DictionaryObject({NameObject("/I"): writer._add_object(picture)})
    writer.write(file := io.BytesIO())
    return attachment(file.getvalue(), "application/pdf")


def cda(body):
    header = '<ClinicalDocument xmlns="urn:hl7-org:v3"><title>Header</title>'
    return f"{header}<component>{body}</component></ClinicalDocument>".encode()


SECTION = (
    "<structuredBody><component><section><title>Plan:</title><text><list><item>No <content>fever</content>."
    '<content revised="delete">Wrong.</content></item></list></text><entry><text>Coded</text></entry>'
    "</section></component></structuredBody>"
)
EMBEDDED = '<nonXMLBody><text mediaType="application/pdf" representation="B64">{}</text></nonXMLBody>'
SAMPLES = [
    (b"\xef\xbb\xbfPlan:\nNo fever.", "text/plain"),
    ("Plan:\nNo fever.".encode("utf-16"), 'Text/Plain; charset="UTF-16"'),
    (b"<style>p{}</style><h2>Plan:</h2><p>No\n <b>fev</b>er.<!-- x --><del>Wrong.</del></p>", "text/html"),
    (b'<?xml version="1.0" encoding="UTF-8"?><html><pre>Plan:\nNo fever.</pre></html>', "application/xhtml+xml"),
    (rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\b Plan:\b0\par No fever.}", "text/rtf"),
    (pdf("Plan:", "No fever."), "application/pdf"),
    (cda(SECTION), "application/xml"),
    (cda(EMBEDDED.format(base64.b64encode(pdf("Plan:", "No fever.")).decode())), "text/xml"),
]


@pytest.mark.parametrize(("data", "content_type"), SAMPLES, ids=[each for _, each in SAMPLES])
def test_each_format_keeps_its_lines(data, content_type):
    assert attachment_text(data, content_type).removeprefix("# ").splitlines() == ["Plan:", "No fever."]


def test_a_table_row_stays_on_one_line():
    row = b"<tr><td><p>ANC</p></td><td><p>1.2 x10<sup>9</sup>/L</p></td></tr>"
    assert attachment_text(b"<table>" + row * 2 + b"</table>", "text/html").splitlines() == ["ANC | 1.2 x10^9/L"] * 2


@pytest.mark.parametrize("kind", ["text/plain", "text/html"])
@pytest.mark.parametrize(("charset", "named"), [("cp1252", "; charset=windows-1252"), ("utf-8", "")])
def test_charset(kind, charset, named):
    assert attachment_text("5 µg".encode(charset), kind + named) == "5 µg"


@pytest.mark.parametrize(
    ("data", "content_type", "reason"),
    [
        (pdf(), "application/pdf", "scan"),
        (b"%PDF-1.4 broken", "application/pdf", "not valid"),
        (b"II*", "image/tiff", "image"),
        (b"5 \xb5g", "text/plain", "charset"),
        (b'<!DOCTYPE d [<!ENTITY e "x">]>' + cda(SECTION.replace("fever", "&e;")), "text/xml", "not valid"),
        (b"x" * (limits.NOTE_CHARACTERS + 1), "text/plain", "longer than"),
    ],
    ids=["scan", "broken", "image", "charset", "entity", "long"],
)
def test_what_cannot_be_read_says_why(data, content_type, reason):
    with pytest.raises(Unreadable, match=reason):
        attachment_text(data, content_type)


@given(st.sampled_from(SAMPLES), st.integers(0, 600), st.binary(max_size=6))
def test_a_damaged_file_gives_text_or_a_reason(sample, at, junk):
    data, content_type = sample
    with contextlib.suppress(Unreadable):
        assert attachment_text(data[:at] + junk + data[at + 3 :], content_type).strip()


@pytest.mark.parametrize("stamp", ["", "Fax from the clinic, page 2"])
def test_a_scanned_page_is_a_gap_and_the_other_pages_are_read(stamp):
    chart = chart_of(document(with_picture(stamp, width=1728, height=2200)))
    assert chart.notes[0].text.startswith("No fever.")
    assert [(gap.part, "scanned pages (1 of 2)" in gap.reason) for gap in chart.gaps] == [(Part.NOTES, True)]


def test_a_logo_is_no_scan():
    assert chart_of(document(with_picture("Signed.", width=400, height=120))).gaps == ()


def test_a_whole_rendition_is_preferred_to_a_partly_scanned_one():
    partly = with_picture("", width=1728, height=2200)
    chart = chart_of(document(partly, attachment(pdf("Whole."), "application/pdf")))
    assert (chart.notes[0].text.strip(), chart.gaps) == ("Whole.", ())


@pytest.mark.parametrize(
    ("data", "content_type"),
    [
        (rb"{\rtf1 No fever.{\pict\pngblip " + (b"0f" * 64 + b"\r\n") * 30 + b"}}", "text/rtf"),
        (b'<p>No fever.<img src="data:image/png;base64,' + b"AA+/" * 1000 + b'"></p>', "text/html"),
    ],
    ids=["RTF", "HTML"],
)
def test_pictures_do_not_count_toward_the_limit_on_markup(monkeypatch, data, content_type):
    monkeypatch.setattr(limits, "MARKUP_BYTES", 100)
    assert attachment_text(data, content_type) == "No fever."


@pytest.mark.parametrize("sample", [2, 4, 5, 6], ids=["HTML", "RTF", "PDF", "C-CDA"])
def test_too_much_markup_is_refused(monkeypatch, sample):
    monkeypatch.setattr(limits, "MARKUP_BYTES", 20)
    monkeypatch.setattr(limits, "XML_TAGS", 5)
    with pytest.raises(Unreadable, match=r"larger than|more than 5 tags"):
        attachment_text(*SAMPLES[sample])
