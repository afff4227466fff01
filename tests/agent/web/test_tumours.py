"""The history of a patient's tumours, at the top of their page."""

from datetime import date

from model.chart import Note
from model.dates import When
from tests.agent.web.clinic import MARKUP, text

HISTORY = f"""Oncology History
3/2019 Stage IIIB sigmoid adenocarcinoma, MSS, KRAS G12D, BRAF wild type {MARKUP}.
4/6/2019 - 9/21/2019 Adjuvant FOLFOX x12.
2/2021 Recurrence with liver and lung metastases.
3/1/2021 - 1/10/2022 1L FOLFIRI/bev, stopped for progression.
2/7/2022 Started 2L Lonsurf.

Plan: continue Lonsurf. Options at progression include regorafenib.
"""


def with_history(clinic, *others):
    note = Note("DocumentReference/onc", When.day(date(2022, 6, 1)), HISTORY, "Oncology")
    clinic.change_chart("bea", notes=(note, *others))


def test_the_page_opens_with_the_history_and_each_part_leads_to_its_quote(clinic):
    with_history(clinic)
    desk = clinic.desk("vic")
    page = desk.page(clinic.path("bea"))
    (panel,) = page.find_class("tumour")
    assert "summary" in panel.getnext().classes and not page.xpath("//*[@id='injected']")
    assert text(panel.find("h2")).startswith("colon cancer")
    rows = {text(title): [text(each) for each in title.getnext().iter("li")] for title in panel.iter("dt")}
    assert rows["Stage"] == ["stage IIIB", "now metastatic"] and rows["Spread"] == ["liver", "lung"]
    assert rows["Markers"] == ["MSS or pMMR", "KRAS G12D mutation"] and rows["Tested, absent"] == ["BRAF"]
    assert [[text(cell) for cell in row][:3] for row in panel.xpath(".//tbody/tr")] == [
        ["Adjuvant", "FOLFOX", "completed"],
        ["1", "FOLFIRI + bevacizumab", "progression"],
        ["2", "trifluridine-tipiracil", "ongoing"],
    ]
    starts = [float(x.rstrip("%")) for x in panel.xpath(".//rect/@x")]
    assert len(starts) == 3 and starts == sorted(set(starts))
    note = desk.page(panel.xpath(".//a[.='FOLFIRI + bevacizumab']/@href")[0])
    assert "1L FOLFIRI/bev" in note.get_element_by_id("quote").text


def test_the_diagnosis_is_read_behind_many_later_notes(clinic):
    later = [Note(f"DocumentReference/{n}", When.day(date(2023, 1, 1)), "Colon cancer: well.") for n in range(110)]
    with_history(clinic, *later)
    (panel,) = clinic.desk("vic").page(clinic.path("bea")).find_class("tumour")
    assert "stage IIIB" in text(panel) and "leaves out up to 11 notes" in text(panel)


def test_a_chart_without_cancer_has_no_history(clinic):
    assert not clinic.desk("vic").page(clinic.path("ann")).find_class("tumour")
