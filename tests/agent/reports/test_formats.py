import csv
import io
import json
from contextlib import closing
from dataclasses import replace
from datetime import date

import pytest
from bs4 import BeautifulSoup

from agent.reports.html import write_html
from agent.reports.jsonl import write_jsonl
from agent.reports.report import Report
from agent.reports.spreadsheet import write_csv
from agent.reports.terminal import write_table
from model.chart import Gap, Part
from model.screening import Basis, ComposeSignal, Evidence, Outcome, PhraseSignal
from tests.fhir_adapters.writeback.samples import CANDIDATE, EXCLUDED, HAS_GOUT, ON_DIALYSIS, QUOTE, STUDY


def written(write, *screenings, study=STUDY, everything=False):
    file = io.StringIO()
    with closing(Report([study], as_of=CANDIDATE.as_of, everything=everything)) as report:
        for screening in screenings:
            report.add([screening])
        write(report, file)
    return file.getvalue()


def lines(*screenings, **options):
    return [json.loads(line) for line in written(write_jsonl, *screenings, **options).splitlines()]


def everywhere(text):
    judgment = replace(HAS_GOUT, text=text, explanation=text, basis=Basis.MODEL, evidence=(Evidence(text, quote=text),))
    return replace(CANDIDATE, patient=text, summary=text, criteria=(judgment,), gaps=(Gap(Part.NOTES, text),))


@pytest.mark.parametrize(("everything", "patients"), [(False, ["best", "p1"]), (True, ["best", "p1", "out"])])
def test_the_best_come_first_and_the_unlisted_only_on_request(everything, patients):
    others = replace(EXCLUDED, patient="out", score=0.1), replace(CANDIDATE, patient="best", score=0.9)
    assert [line["patient"] for line in lines(CANDIDATE, *others, everything=everything)] == patients


def test_a_merged_patient_is_reported_once():
    assert len(lines(CANDIDATE, CANDIDATE)) == 1


def test_a_criterion_has_its_evidence_and_unrounded_signals():
    judgment = replace(HAS_GOUT, compose=ComposeSignal(0.123456789, 0.5, 0.376543211), phrase=PhraseSignal(0.0))
    (criterion,) = lines(replace(CANDIDATE, criteria=(judgment,)))[0]["criteria"]
    assert criterion["signals"] == {
        "compose": {"met": 0.123456789, "not_met": 0.5, "unknown": 0.376543211},
        "phrase": 0,
    }
    assert criterion["evidence"] == [
        {"resource": "Condition/c1", "date": "2020"},
        {"resource": "DocumentReference/n1", "date": None, "quote": QUOTE, "start": 0},
    ]


def test_the_blocker_is_the_criterion_that_clears_last():
    day = date(2025, 9, 9)
    criteria = replace(ON_DIALYSIS, clears_on=date(2025, 8, 9)), replace(ON_DIALYSIS, text="Surgery", clears_on=day)
    (line,) = lines(replace(CANDIDATE, outcome=Outcome.ELIGIBLE_LATER, eligible_on=day, criteria=criteria))
    assert (line["blocker"], line["eligible_on"]) == ("Surgery", "2025-09-09")


def test_the_matching_score_is_among_the_listed_alone():
    def near(screening, patient, cosine):
        return replace(screening, patient=patient, criteria=(replace(HAS_GOUT, phrase=PhraseSignal(0.5, (cosine,))),))

    found = lines(near(CANDIDATE, "a", 0.8), near(CANDIDATE, "b", 0.4), near(EXCLUDED, "c", 1.0), everything=True)
    assert [line["matching_score"] for line in found] == [pytest.approx(2), 0, None]


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", " =1"])
def test_a_formula_stays_text_in_csv(formula):
    (row,) = csv.DictReader(io.StringIO(written(write_csv, everywhere(formula))))
    assert {row[name].replace(" ", "") for name in ("patient", "summary", "to_check")} == {f"'{formula.strip()}"}


def test_markup_stays_text_in_html():
    markup = '"><img src=x>'
    page = BeautifulSoup(written(write_html, everywhere(markup), study=replace(STUDY, title=markup)), "lxml")
    assert page.select("img, script, link, [src]") == []
    assert page.q.text == page.h2.text == markup


def test_markup_and_escape_codes_stay_text_in_a_terminal():
    table = written(write_table, everywhere("[/red]\x1b[2J"), study=replace(STUDY, title="[bold]x"))
    assert "[/red]" in table
    assert "[bold]x" in table
    assert "\x1b" not in table
