"""Protocols in Word, in PDF, and as text copied from their pages."""

import io
import random
import textwrap
import zipfile

import pytest
from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from agent.studies.read import read_study_file
from agent.studies.text import read_text
from model.errors import InputError
from tests.agent.studies.documents import pdf, saved, word


def split(study):
    return [("+" if each.section == "inclusion" else "-") + each.text for each in study.criteria]


def read(name, content):
    (study,) = read_study_file(name, content)
    return study


def test_a_whole_word_protocol_gives_its_title_and_the_full_section_with_its_nesting():
    document = word(
        *("! Urate lowering in gout", "Sponsor: Invented Pharma", "# Synopsis", "Key inclusion criteria:", "1 Gout"),
        *("Key exclusion criteria:", "1 Cancer", "# Background", "Gout hurts.", "# Who may take part"),
        *("## Inclusion criteria", "Participants must meet all of the following criteria:", "1 Gout for a year"),
        *("1 One of the following:", "- Tophi", "- Two flares", "1 Gives consent"),
        *("## Exclusion criteria", "1 Cancer within 5 years", "## Meals and alcohol", "1 No beer is allowed."),
    )
    study = read("UL-7.docx", saved(document))
    assert (study.id, study.title) == ("UL-7", "Urate lowering in gout")
    assert split(study) == [
        *("+Gout for a year", "+One of the following:\n- Tophi\n- Two flares", "+Gives consent"),
        "-Cancer within 5 years",
    ]


def test_word_is_read_as_it_looks_with_its_changes_accepted():
    document = word("## Inclusion criteria", "1 Platelets ", "1 Age ", "1 BMI ")
    platelets, age, bmi = document.paragraphs[1:]
    sign = OxmlElement("w:sym", {qn("w:font"): "Symbol", qn("w:char"): "F0B3"})
    platelets.add_run()._r.append(sign)
    platelets.add_run(" 100 × 10")
    platelets.add_run("9").font.superscript = True
    platelets.add_run("/L")
    age.add_run(">").font.underline = True
    age.add_run(" 21").font.strike = True
    for tag, words in (("w:del", " 20"), ("w:ins", " 18")):
        age._p.append(change := OxmlElement(tag))
        change.append(age.add_run(words)._r)
    bmi.add_run("below 40")
    bmi.add_run("2").font.superscript = True
    assert split(read("s.docx", saved(document))) == ["+Platelets ≥ 100 × 10^9/L", "+Age >= 18", "+BMI below 40"]


@pytest.mark.parametrize(
    ("before", "rows", "expected"),
    [
        (
            (),
            [("Inclusion criteria", "Exclusion criteria"), ("Gout", "Cancer"), ("Adults", "")],
            ["+Gout", "+Adults", "-Cancer"],
        ),
        (("## Inclusion criteria",), [("1", "Gout", "Yes ☐ No ☐"), ("2", "Adults", "☐")], ["+Gout", "+Adults"]),
        ((), [("Objectives", "To see"), ("Inclusion criteria", "Gout"), ("Sample size", "40")], ["+Gout"]),
        (
            ("## Inclusion criteria", "1 Adequate organ function:"),
            [("Hemoglobin", "≥ 9 g/dL"), ("ALT", "≤ 3 × ULN")],
            ["+Adequate organ function:\n- Hemoglobin: ≥ 9 g/dL\n- ALT: ≤ 3 × ULN"],
        ),
    ],
)
def test_criteria_are_read_from_tables(before, rows, expected):
    document = word(*before)
    for row, cells in zip(document.add_table(len(rows), len(rows[0])).rows, rows, strict=True):
        for cell, text in zip(row.cells, cells, strict=True):
            cell.text = text
    assert split(read("s.docx", saved(document))) == expected


PAGES = (
    """Protocol title: A trial of urate lowering in adults who have had gout for a
year or more
Table of contents
5.1 Inclusion Criteria ........ 2
5.2 Exclusion Criteria ........ 3""",
    """5 STUDY POPULATION
No waivers are given.
5.1 Inclusion Criteria
1. A diagnosis of gout that was made at least one year ago by the rules of the
    American College of Rheumatology
2. One of the following:
    - Tophi
    - Two flares
3. Treated for high blood pressure, or with an earlier diagnosis of essential hyper-""",
    """    tension that needs no treatment
5.2 Exclusion Criteria
1. Any cancer that was diagnosed or treated within the 5 years before screening.
    Basal cell carcinoma is allowed.
2. Dialysis
5.3 Meals and Alcohol
1. No beer is allowed.""",
)
EXPECTED = [
    "+A diagnosis of gout that was made at least one year ago by the rules of the American College of Rheumatology",
    "+One of the following:\n- Tophi\n- Two flares",
    "+Treated for high blood pressure, or with an earlier diagnosis of essential hypertension that needs no treatment",
    "-Any cancer that was diagnosed or treated within the 5 years before screening. Basal cell carcinoma is allowed.",
    "-Dialysis",
]


@pytest.mark.parametrize(
    "footer", ["{}", "Page {} of 3", "Confidential   Page {} of 3", "Protocol UL-7 Version 2.0   {}"]
)
def test_a_pdf_loses_its_furniture_and_has_its_lines_rejoined(footer):
    pages = (f"Invented Pharma Ltd\n{page}\n{footer.format(number)}" for number, page in enumerate(PAGES, 1))
    study = read("UL-7.pdf", pdf(*pages))
    assert split(study) == EXPECTED
    assert study.title == "A trial of urate lowering in adults who have had gout for a year or more"


@pytest.mark.parametrize(
    "between",
    ["Page {} of 3\n\nInvented Pharma Ltd", "\n- {} -\nCONFIDENTIAL\nProtocol UL-7, Amendment 2, 4 May 2024\n"],
)
def test_text_copied_from_those_pages_reads_the_same_though_it_has_lost_its_indents(between):
    copied = "".join(f"{page}\n{between.format(number)}\n" for number, page in enumerate(PAGES, 1))
    assert split(read_text("\r\n".join(line.strip() for line in copied.split("\n")), id="s")) == EXPECTED


def test_a_pdf_keeps_a_line_that_ends_two_pages_and_reads_bare_numbers_and_powers():
    item = "1 Platelets of at least 100 x 109/L, in a sample that was taken in the week\n   before screening"
    study = read("s.pdf", pdf(f"Inclusion criteria\n{item}", f"Exclusion criteria\n{item.replace('at least', 'over')}"))
    assert split(study) == [
        f"{sign}Platelets of {limit} 100 x 10^9/L, in a sample that was taken in the week before screening"
        for sign, limit in (("+", "at least"), ("-", "over"))
    ]


def test_wherever_lines_and_pages_break_the_criteria_are_the_same():
    items = [text[1:] for text in EXPECTED if "\n" not in text]
    items.append(
        "Measurable disease by RECIST Version 1.1 and a platelet count of at least 100 x 10^9/L within 14 days"
    )
    for seed in range(60):
        chance = random.Random(seed)
        lines = [line for n, item in enumerate(items, 1) for line in textwrap.wrap(f"{n}. {item}", 60 + seed // 2)]
        lines.insert(chance.randrange(len(lines)), "Confidential\nPage 4 of 9")
        assert [each.text for each in read_text("\n".join(["Inclusion criteria", *lines]), id="s").criteria] == items, (
            seed
        )


def test_criteria_that_only_look_like_furniture_or_a_new_section_stay():
    items = [
        "Gout",
        "Took part in Protocol UL-6",
        "Study treatment",
        "Read page 2 of 3 of the form",
        "Adults",
        "HIV POSITIVE",
    ]
    text = "5.1 Inclusion criteria\n" + "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))
    assert [each.text for each in read_text(text, id="s").criteria] == items


def test_in_a_list_with_no_markers_only_a_line_that_breaks_off_is_joined():
    first, second = (
        "Gout that a doctor diagnosed a year or more ago",
        "Has been taking allopurinol every day for at least",
    )
    study = read_text(f"Inclusion criteria:\n{first}\n18 years or older\n{second}\n3 months", id="s")
    assert split(study) == [f"+{first}", "+18 years or older", f"+{second} 3 months"]


def test_a_document_that_cannot_be_used_says_why():
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 21_000_000)
    for name, content, advice in (
        ("s.docx", bomb.getvalue(), "too large once unpacked"),
        ("s.docx", saved(word("Dear colleague,", "1 Lunch is at noon.")), "no heading such as 'Inclusion criteria'"),
        ("s.pdf", pdf(*[""] * 501), "more than 500 pages"),
        ("s.pdf", pdf(""), "may be a scan"),
    ):
        with pytest.raises(InputError, match=advice):
            read_study_file(name, content)
