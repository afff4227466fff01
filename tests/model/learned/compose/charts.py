"""Small charts for the models' tests."""

from datetime import date

from model.chart import Chart, Fact, Kind, Note, Patient, Status, Visit
from model.dates import When
from model.reading.chart import read_chart

TODAY = date(2024, 6, 1)


def fact(text, kind=Kind.DIAGNOSIS, status=Status.ACTIVE):
    return Fact(kind, f"Record/{text}", text, status=status)


def reading(vocabulary, *visits, note="", born=1960, sex="female"):
    """Each visit is a list of facts, or of the names of diagnoses."""
    dated = tuple(
        Visit(None, When.year(2000 + number), tuple(fact(f) if isinstance(f, str) else f for f in facts))
        for number, facts in enumerate(visits)
    )
    notes = (Note("DocumentReference/n", When.day(TODAY), note),) if note else ()
    return read_chart(Chart(Patient("p", born and When.year(born), sex), dated, notes), vocabulary, TODAY)
