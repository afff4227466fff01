"""The opt-out list, as offices keep it."""

import csv
import io
from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.files.opt_out_list import read_opt_out_list
from agent.runs.opt_outs import load_privacy
from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings
from model.errors import InputError

A, B = "00482913", "00771204"
BYSTANDERS = ["1", "2", "3", "12", "2024", "20240105", "5550142", "00482914"]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        """Text, bytes, or a workbook's rows by sheet."""
        if not isinstance(content, dict):
            (path := tmp_path / "list.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
            return path
        book = openpyxl.Workbook(write_only=True)
        for name, rows in content.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name == "Archive" else "visible"
            for row in rows:
                sheet.append(row)
        book.save(path := tmp_path / "list.xlsx")
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}\n",
        f"MRN\r\n{A}\r\n{int(B)}.0\r\n",
        f"Id;Name;MRN\n1;Ann;{A}\n2;Bo;{B}\n",
        f"patient,mrn\n{A},{B}\n",
        f"FHIR id,MRN\n{A},\n,{B}\n",
        f"Patient,FHIR id\nAnn Lee,Patient/{A}\nBo,https://ehr.example/fhir/Patient/{B}\n",
        f"ID,Name,Medical Record #,Date,Phone\n1,Ann,{A},2024-01-05,555-0142\n3,Bo,{B},1/5/2024,\n",
        f"Name,MRN,Old MRN,MRN verified\nAnn,{A},{B},yes\n",
        f"Name,PAT_MRN_ID,Notes\nAnn,{A},also under MRN {B}; call 555-0142\n",
        *(f'Name,MRN\nAnn,"{A}{between}{B}"\n' for between in (", ", ",", ";", " ", "/", "\n", " and ", " was ")),
        f"MRN\n{A},{B}\n",
        "Name;MRN\nAnn;482\xa0913\nBo;\uff17\uff17\uff11\uff12\uff10\uff14\n",
        f"{A} (per phone call, 5 Jan 2024)\nMRN: {B} - letter of 2024-01-05 with 2 pages\n",
        f"Research opt-outs 2024\n\n1. {A}\n# {B}\n",
        f"Opt-outs by MRN, January 2024\nName,Chart No.\nAnn,{A}\nBo,00-77-12-04\nTotal: 2,\n",
        f"{A}\nMRN\n{B}\n",
        f"Name,MRN\nAnn,{A}\n\nMRN,Name,Date\n{B},Bo,\n",
        f"| Name | MRN |\n|---|---|\n| Ann | {A} |\n| Bo | {B} |\n",
        f"Name\tMRN\r\nZoë\t{A}\r\nBo\t{B}\r\n".encode("utf-16"),
        f"Name;MRN\r\nZoë O’Neil;{A}\xa0\r\nBo;{B}\r\n".encode("cp1252"),
        {"2023": [["MRN"], [A]], "2024": [["Name", "Medical record number"], ["Bo", int(B)]]},
        {"Read me": [["Add each patient who asks."]], "Now": [["MRN"], [A]], "Archive": [[B]]},
    ],
)
def test_a_list_withholds_those_whom_it_names_and_nobody_else(saved, content):
    privacy = load_privacy(PrivacySettings(opt_out_list=saved(content)))
    assert [each for each in (A, B, *BYSTANDERS) if privacy.lists([each])] == [A, B]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"Patient,MRN\nAnn Lee,{A}\nBo Li,\n", "no id or MRN on line 3"),
        (f"ID,Name,MRN\n1,Ann,{A}\n2,Bo,unknown\n", "no id or MRN on line 3"),
        (f"Name,MRN\nAnn,{A}\nBo,#N/A\n", "no id or MRN on line 3"),
        (f"Name,MRN\nAnn,{A}\nBo,#DIV/0!\n", "no id or MRN on line 3"),
        (f"Name,MRN\nAnn,{A}\nBo,2024-01-05\n", "no id or MRN on line 3"),
        (f"Name,MRN,Notes\nAnn,{A},\nBo,,MRN to follow\n", "no id or MRN on line 3"),
        (f"{A}\nBo Li\n", "no id or MRN on line 2"),
        (f"ID,Name,Ref\n1,Ann,{A}\n2,Bo,{B}\n", "look like row numbers"),
        (f"Name,Ref\nAnn,{A}\n", "no id or MRN among the headings"),
        (f"1,Ann,{A}\n", "several values on line 1"),
        (f"Name,MRN\nLee, Ann,{A}\n", "more cells on line 2"),
        ("MRN\n4.8E+11\n", "rounded the number on line 2"),
        ("MRN\n", "lists nothing"),
        ({"A": [["MRN"], [A]], "B": [["Name"], ["Bo Li"]]}, "line 1 of the sheet B"),
    ],
)
def test_a_list_that_cannot_be_surely_read_stops_the_run(saved, content, message):
    with pytest.raises(OptOutsUnreadable, match=message):
        load_privacy(PrivacySettings(opt_out_list=saved(content)))


@pytest.mark.parametrize("header", ["", "MRN\n", "Name,MRN\n"])
@pytest.mark.parametrize(
    ("typed", "held"),
    [
        ("MRN-0042", "MRN-0042"),
        ("MRN-0042 (by phone)", "42"),
        ("MRN7", "MRN7"),
        ("MRN 0042", "MRN0042"),
        ("MRN 0042", "42"),
        ("MR 001234", "mr-001234"),
        ("ab-1-jan-22x", "ab-1-jan-22x"),
        ("7", "007"),
        ("ann", "ann"),
    ],
)
def test_an_identifier_is_matched_in_each_way_that_it_may_be_meant(saved, header, typed, held):
    content = header + "Ann," * header.count(",") + f"{typed}\n"
    assert load_privacy(PrivacySettings(opt_out_list=saved(content))).lists([held])


def test_a_missing_list_stops_the_run(tmp_path):
    with pytest.raises(OptOutsUnreadable, match=r"gone\.csv"):
        load_privacy(PrivacySettings(opt_out_list=tmp_path / "gone.csv"))


CELLS = st.sampled_from(["", "Ann", "Bo Li", "Total", "MRN due", "7", A, f"{B} (phone)", "1/5/2024", "# x", "a,b", "?"])


@given(st.lists(st.lists(CELLS, min_size=2, max_size=2).filter(any), max_size=5), st.sampled_from(",;\t"))
def test_each_row_under_the_header_is_an_entry_or_the_list_is_refused(tmp_path_factory, rows, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([["Name", "MRN"], ["Cy", "00123456"], *rows])
    (path := tmp_path_factory.mktemp("list") / "list.csv").write_text(text.getvalue())
    with suppress(InputError):
        entries = read_opt_out_list(path)
        assert [entry.place for entry in entries] == [f"line {line}" for line in range(2, len(rows) + 3)]
        assert all(B in entry.identifiers for entry, row in zip(entries[1:], rows, strict=True) if B in row[1])
