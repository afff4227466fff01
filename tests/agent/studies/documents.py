"""Protocols as Word and PDF files."""

import io

import docx
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

_STYLES = {"!": "Title", "#": "Heading 1", "##": "Heading 2", "1": "List Number", "-": "List Bullet 2"}


def word(*paragraphs):
    """Each may begin with a sign for its style. Word's own numbering is used, so no number is in the text."""
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Invented Pharma, not for copying"
    for paragraph in paragraphs:
        sign, _, rest = paragraph.partition(" ")
        document.add_paragraph(*((rest, _STYLES[sign]) if sign in _STYLES else (paragraph,)))
    return document


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def pdf(*pages):
    """A page is its text. Indents are drawn as positions, and not as spaces."""
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {NameObject("/F"): DictionaryObject({NameObject(key): NameObject(name) for key, name in font.items()})}
    for text in pages:
        page, stream = writer.add_blank_page(612, 792), DecodedStreamObject()
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject(fonts)})
        lefts = [(72 + 6 * (len(line) - len(line.lstrip())), line.strip()) for line in text.splitlines()]
        drawn = (
            f"BT /F 11 Tf {x} {760 - 14 * y} Td <{line.encode().hex()}> Tj ET" for y, (x, line) in enumerate(lefts)
        )
        stream.set_data("\n".join(drawn).encode())
        page.replace_contents(stream)
    writer.write(file := io.BytesIO())
    return file.getvalue()
