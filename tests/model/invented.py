"""Small invented charts and studies. The patient is a woman born on 1965-06-01, and records are five days old."""

from dataclasses import replace
from datetime import date, timedelta

from model.chart import Chart, Coding, Fact, Kind, Note, Patient, Quantity, Status, Visit
from model.dates import When
from model.judges.rules.calendar import Calendar
from model.judges.rules.case import Case
from model.judges.rules.judge import judge_criteria
from model.judges.rules.records import Records
from model.plan.compile import compile_plan
from model.policy import Policy
from model.reading.chart import read_chart
from model.study import Criterion, Section, Study

TODAY = date(2024, 1, 15)


def ago(days):
    return When.day(TODAY - timedelta(days=days))


def _fact(kind, text, days, status, **fields):
    return Fact(kind, "", text, status=Status(status), **{"when": ago(days), "recorded": ago(days), **fields})


def dx(text, days=5, status="active", **fields):
    return _fact(Kind.DIAGNOSIS, text, days, status, **fields)


def icd(code, days=5, status="active", **fields):
    return dx("", days, status, codings=(Coding("http://hl7.org/fhir/sid/icd-10-cm", code),), **fields)


def rx(text, days=5, status="active", **fields):
    return _fact(Kind.DRUG, text, days, status, **fields)


def done(text, days=5, status="ended"):
    return _fact(Kind.PROCEDURE, text, days, status)


def allergy(text, status="active"):
    return _fact(Kind.ALLERGY, text, 5, status)


def lab(text, number, unit="", days=5, **limits):
    return _fact(Kind.OBSERVATION, text, days, "unstated", quantity=Quantity(number, unit, **limits))


def result(text, answer, days=5):
    return _fact(Kind.OBSERVATION, text, days, "unstated", answer=answer)


def note(text, days=5, flag=None):
    return Note("", ago(days), text, flag=flag)


def chart(*records, born="1965-06-01", sex="female", gaps=(), **patient):
    numbered = [replace(record, resource=f"Record/{i}") for i, record in enumerate(records)]
    facts = sorted((record for record in numbered if isinstance(record, Fact)), key=lambda fact: fact.dated)
    notes = sorted((record for record in numbered if isinstance(record, Note)), key=lambda note: note.when)
    birth = born and (When.year(int(born)) if len(born) == 4 else When.day(date.fromisoformat(born)))
    visits = tuple(Visit(None, fact.dated, (fact,)) for fact in facts)
    return Chart(Patient("p", birth, sex, **patient), visits, tuple(notes), tuple(gaps))


def study(include=(), exclude=(), id="s", **fields):
    criteria = [Criterion(Section.INCLUSION, text) for text in include]
    return Study(id, criteria=(*criteria, *(Criterion(Section.EXCLUSION, text) for text in exclude)), **fields)


def case_of(chart, vocabulary, as_of=TODAY, own=()):
    reading = read_chart(chart, vocabulary, as_of)
    own_diseases = tuple(vocabulary[f"diagnosis:{name}"] for name in own)
    return Case(reading.chart, Records(reading, vocabulary), vocabulary, Calendar(as_of, as_of), Policy(), own_diseases)


def judged(study, chart, vocabulary, as_of=TODAY, own=()):
    return judge_criteria(compile_plan(study, vocabulary).rules, case_of(chart, vocabulary, as_of, own))
