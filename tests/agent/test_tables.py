from contextlib import suppress

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.files import grids, tables
from model.errors import InputError


@pytest.fixture
def saved(tmp_path):
    def save(content, name="list.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "content",
    [
        "p1\np2",
        "\ufeffp1\r\n\r\n p2\xa0\r\np1\r\n",
        "p1\rp2\r",
        "p1\r\np2\r\n".encode("utf-16"),
        "Name;Patient ID\r\nZoë\xa0;p1\xa0\r\nO’Neil;p2\r\n".encode("cp1252"),
        '# clinic list\nPatient/p1\n"p2"\n',
        "Clinic list, March\n\np1,,\np2,,\n",
        "Patient ID\np1\np2\n",
        "Patient,FHIR id\nAnn,p1\nBo,p2\n",
        "```csv\nid\n\u202ap1\u202c\np2\x00\n```\n",
        "Clinic list;;\n;;\nName;FHIR_ID;Room\nA, B;p1;1,5\nC;p2;2\n;;\n",
    ],
)
def test_id_lists(saved, content):
    assert tables.read_ids(saved(content)) == ["p1", "p2"]


@pytest.mark.parametrize(
    "content",
    [
        "patient\tstudy\tlabel\np1\ts1\tx\np2\ts1\t\n",
        "Study , Patient\r\ns1 , p1\r\ns1, p2\r\ns1,p1",
        "sep=;\nPairs to check\n\nPATIENT;STUDY\np1;s1\n;\nPATIENT;STUDY\np2;s1\n",
    ],
)
def test_pair_tables(saved, content):
    assert tables.read_pairs(saved(content)) == [("p1", "s1"), ("p2", "s1")]


@pytest.mark.parametrize("cell", ["00123", '"00123"', '="00123"', "'00123"])
def test_an_mrn_keeps_its_zeros(saved, cell):
    assert tables.read_mrns(saved(f"Name,MRN\nA,{cell}\n")) == ["00123"]


def test_a_workbooks_numbers_are_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Clinic"], [], ["Name", "Medical Record Number"], ["A", "007"], ["B", 123], ["C", 45.0]):
        sheet.append(row)
    sheet["B5"].number_format = "000000"
    book.save(tmp_path / "mrns.xlsx")
    assert tables.read_mrns(tmp_path / "mrns.xlsx") == ["007", "000123", "45"]


def test_an_mrn_that_was_saved_as_a_decimal_is_whole_again(saved):
    assert tables.read_mrns(saved("MRN\n4567.0\n45.07\n")) == ["4567", "45.07"]


def test_an_mrn_with_a_prefix_is_no_title(saved):
    assert tables.read_mrns(saved("Clinic 4\nMR 001234\n5678\n")) == ["MR 001234", "5678"]


def test_different_lists_on_two_sheets_are_refused(tmp_path):
    book = openpyxl.Workbook()
    for sheet, mrn in ((book.active, "1"), (book.create_sheet(), "2")):
        sheet.append(["MRN"])
        sheet.append([mrn])
    book.save(tmp_path / "mrns.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        tables.read_mrns(tmp_path / "mrns.xlsx")


def test_an_optional_column_may_be_absent(saved):
    rows = tables.read_table(saved("Title\nCode\nK1\n"), {"code": ["code"]}, optional={"unit": ["unit"]})
    assert rows == [tables.Row(3, {"code": "K1", "unit": ""})]


@pytest.mark.parametrize(
    ("read", "name", "content", "message"),
    [
        (tables.read_ids, "a.txt", "\n", "lists nothing"),
        (tables.read_ids, "a.txt", "p1,p2\n", "several values on line 1"),
        (tables.read_ids, "a.txt", "p1\nTotal: 1\n", "Line 2 .* is not a FHIR id"),
        (tables.read_ids, "a.txt", b"PK\x03\x04", "not text"),
        (tables.read_pairs, "a.csv", "p1,s1\n", "no header with the columns 'patient' and 'study'"),
        (tables.read_pairs, "a.csv", "patient,study\np1,\n", "no study on line 2"),
        (tables.read_mrns, "a.csv", "MRN\n1.23E+11\n", "rounded the number on line 2"),
        (tables.read_mrns, "a.csv", 'MRN,Name\n1,"A\n2,B\n3,C\n', "cannot be read as a table"),
        (tables.read_mrns, "a.xlsx", "MRN\n1\n", "not a readable workbook"),
        pytest.param(tables.read_ids, "a.csv", "p," * 60_000, "a line of over", id="wide"),
        (tables.read_mrns, "a.xls", "", "Save it as .xlsx"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(saved, read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(content, name))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS"])
def test_a_table_past_a_limit_is_refused(saved, monkeypatch, limit):
    monkeypatch.setattr(grids, limit, 2)
    with pytest.raises(InputError, match="Split it"):
        tables.read_ids(saved("p1\np2\np3\n"))


@pytest.fixture(scope="module")
def workbook(tmp_path_factory):
    book = openpyxl.Workbook()
    for value in ("MRN", "007", "008"):
        book.active.append([value])
    book.save(path := tmp_path_factory.mktemp("tables") / "mrns.xlsx")
    return path


@given(st.integers(0, 5000), st.binary(min_size=1, max_size=4))
def test_a_damaged_workbook_is_read_whole_or_refused(workbook, at, junk):
    content, damaged = workbook.read_bytes(), workbook.with_stem("damaged")
    damaged.write_bytes(content[:at] + junk + content[at + len(junk) :])
    with suppress(InputError):
        assert tables.read_mrns(damaged) == ["007", "008"]
