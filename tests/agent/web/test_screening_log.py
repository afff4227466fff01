import csv
import io
from dataclasses import replace

import pytest
from openpyxl import load_workbook

from agent.store.tables.results import StaffStatus
from model.dates import When
from tests.agent.web.clinic import FORMULA, NAMES, STROKE_KEY, text
from tests.fhir_adapters.server.invented import patient


def export(clinic, kind, *, identified):
    desk = clinic.desk("kim")
    desk.send_form(f"{clinic.path('ann')}/status", version=0, status="ineligible", reason="@Moved to Tulsa\x07")
    content = desk.send_form("/studies/BP/export", format=kind, identified=identified).content
    if kind == "csv":
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    header, *rows = load_workbook(io.BytesIO(content)).active
    assert not any(cell.data_type == "f" for row in rows for cell in row)
    return [{title.value: cell.value for title, cell in zip(header, row, strict=True)} for row in rows]


def test_a_formula_stays_text_in_csv(clinic):
    rows = {row["FHIR id"]: row for row in export(clinic, "csv", identified=True)}
    assert set(rows) == {"ann", "bea", "cal", "dot", "eve"}
    assert rows["cal"]["Name"].startswith(f"'{FORMULA}") and rows["ann"]["Reason"].startswith("'@")
    assert (rows["bea"]["Name"], rows["cal"]["Ruled out by"]) == (NAMES["bea"], "criterion 4")


def test_a_formula_stays_text_in_xlsx_and_an_mrn_keeps_its_zeros(clinic):
    rows = {row["FHIR id"]: row for row in export(clinic, "xlsx", identified=True)}
    assert (rows["cal"]["Name"], rows["cal"]["MRN"], rows["ann"]["Status"]) == (NAMES["cal"], "00771002", "ineligible")


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_the_deidentified_log_has_no_name_number_date_free_text_or_great_age(clinic, kind):
    rows = export(clinic, kind, identified=False)
    cells = " ".join(str(cell) for row in rows for cell in row.values())
    assert len(rows) == 5 and "90 or older" in cells and "ineligible" in cells
    assert not [w for w in ("Zabriskie", "7710", "Tulsa", "95", f"{clinic.today.year}-", " ann ", "kim") if w in cells]
    assert [row.detail for row in clinic.audit(action="exported")] == [f"de-identified {kind}"]


def test_a_correction_is_not_called_a_record_and_a_birth_year_is_not_given_a_day(clinic):
    clinic.desk("kim").send_form(f"{clinic.path('cal')}/correction", version=0, criterion=STROKE_KEY, verdict="not_met")
    clinic.change_chart("cal", patient=replace(clinic.chart("cal").patient, born=When.year(1950)))
    cal = next(row for row in export(clinic, "csv", identified=True) if row["FHIR id"] == "cal")
    *_, lab, _, stroke = cal.values()
    assert (cal["Born"], lab, stroke) == ("1950", "in favour, on record", "in favour, by staff's correction")


def test_an_enrolled_patient_who_dies_stays_in_the_log(ward):
    hospital, clinic = ward()
    hospital.set_status("ann", StaffStatus.ENROLLED)
    hospital.add(patient("ann", deceasedBoolean=True))
    hospital.run(as_of=None)
    desk = clinic.desk("ada")
    content = desk.send_form("/studies/BP/export", format="csv", identified=True).content
    rows = {row["FHIR id"]: row for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))}
    assert (rows["ann"]["MRN"], rows["ann"]["Status"]) == ("00ann", "enrolled")
    assert "Deceased" in text(desk.page(clinic.path("ann")))
