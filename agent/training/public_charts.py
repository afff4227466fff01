"""Public notes as charts of one note each, screened for the criteria that were labelled on them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

from agent.training.verdicts import Label
from model.chart import Chart, Note, Patient, Sex
from model.dates import When
from model.screener import Asked, Screener
from model.study import Study

DAY = date(2024, 7, 1)

_AGE = re.compile(r"\b(\d{1,2})[- ](?:years?[- ]old|y\.?o\b)", re.IGNORECASE)
_OF_SEX: dict[Sex, re.Pattern[str]] = {
    "female": re.compile(r"\b(?:she|her|female|woman|lady|girl)\b", re.IGNORECASE),
    "male": re.compile(r"\b(?:he|his|male|man|gentleman|boy)\b", re.IGNORECASE),
}


def chart_of(id: str, text: str) -> Chart:
    """With the age and sex that the note gives."""
    age, counts = _AGE.search(text), {sex: len(words.findall(text)) for sex, words in _OF_SEX.items()}
    born = When.day(date(DAY.year - int(age[1]), 2, 1)) if age else None
    sex = next((sex for sex, count in counts.items() if count > 0.7 * sum(counts.values())), None)
    return Chart(Patient(id, born, sex), notes=(Note(f"DocumentReference/{id}", When.day(DAY), text),))


def labelled_pairs(
    labels: Sequence[Label], notes: Mapping[str, str]
) -> Iterator[tuple[Chart, dict[Study, list[Label]]]]:
    """Each study is cut down to the criteria that were labelled for that chart."""
    grouped: dict[str, dict[str, list[Label]]] = defaultdict(lambda: defaultdict(list))
    for label in labels:
        grouped[label.note][label.study.id].append(label)
    for note, by_study in grouped.items():
        cut = {replace(own[0].study, criteria=tuple(each.criterion for each in own)): own for own in by_study.values()}
        yield chart_of(note, notes[note]), cut


def open_labels(labels: Sequence[Label], notes: Mapping[str, str], screener: Screener) -> Iterator[tuple[Label, Asked]]:
    """Those that the rules leave to the second reader."""
    for chart, studies in labelled_pairs(labels, notes):
        for own, asked in zip(studies.values(), screener.inquiries(chart, list(studies), DAY), strict=True):
            yield from ((own[index], each) for index, each in asked.items())
