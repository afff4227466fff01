"""Condition, AllergyIntolerance, and the coded conclusions of a DiagnosticReport."""

import re
from dataclasses import replace

from fhir_adapters.resources.context import Context, Entry
from fhir_adapters.resources.elements import Amount, Concept, Element, Period, Range, Reference, named, parse
from fhir_adapters.resources.paths import texts
from fhir_adapters.resources.problems import Skipped
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.statuses import read_problem_status, standing
from fhir_adapters.resources.times import moment, read_date, within
from model.chart import Fact, Kind, Status, Visit
from model.dates import When

# SNOMED CT's "no known allergy" (any, drug, food, environmental, latex) and "patient not asked".
_NO_ALLERGY_CODES = {"716186003", "160244002", "409137002", "429625007", "428607008", "716184000", "1631000175102"}
_NO_ALLERGY_WORDS = re.compile(r"no known\b|no (?:\w+ )?allerg|nk[df]?a$|none$|none known|not on file", re.IGNORECASE)


class _Reaction(Element, frozen=True):
    substance: Concept = Concept()


class _Problem(Element, frozen=True):
    """The fields of both types, which have most in common."""

    code: Concept = Concept()
    clinical_status: Concept = Concept()
    verification_status: Concept = Concept()
    encounter: Reference = Reference()
    recorded_date: str = ""
    onset_date_time: str = ""
    onset_period: Period = Period()
    onset_age: Amount = Amount()
    onset_range: Range = Range()
    onset_string: str = ""
    abatement_date_time: str = ""
    abatement_period: Period = Period()
    abatement_age: Amount = Amount()
    abatement_range: Range = Range()
    abatement_string: str = ""
    reaction: tuple[_Reaction, ...] = ()

    def onset(self, born: When | None) -> When | None:
        return moment(
            on=self.onset_date_time,
            period=self.onset_period,
            age=self.onset_age,
            ages=self.onset_range,
            words=self.onset_string,
            born=born,
        )

    def abatement(self, born: When | None) -> When | None:
        return moment(
            on=self.abatement_date_time,
            period=self.abatement_period,
            age=self.abatement_age,
            ages=self.abatement_range,
            words=self.abatement_string,
            born=born,
        )


class _Report(Element, frozen=True):
    status: str = ""
    encounter: Reference = Reference()
    effective_date_time: str = ""
    effective_period: Period = Period()
    issued: str = ""
    conclusion_code: tuple[Concept, ...] = ()


def read_conclusions(key: str, resource: Json, context: Context) -> Entry:
    """The day of the study is the day on which each was seen, and no onset."""
    record = parse(resource, _Report)
    status = Status.DOUBTED if standing(record.status) in ("preliminary", "partial") else Status.UNSTATED
    visit = context.visit(record.encounter)
    seen = read_date(record.effective_date_time) or within(record.effective_period) or read_date(record.issued)
    facts = [
        Fact(Kind.DIAGNOSIS, key, text, codings, status, recorded=seen or visit.when, setting=visit.setting)
        for text, codings in dict.fromkeys(map(named, record.conclusion_code))
    ]
    return Entry(facts, visit, record.effective_date_time or record.issued)


def read_condition(key: str, resource: Json, context: Context) -> Entry:
    record = parse(resource, _Problem)
    visit = context.visit(record.encounter)
    if visit.resource is None:
        visit = context.visit_of_diagnosis.get(key, visit)
    return _entry(Kind.DIAGNOSIS, key, record, [record.code], visit=visit, born=context.patient.born)


def read_allergy(key: str, resource: Json, context: Context) -> Entry:
    record = parse(resource, _Problem)
    if record.code.terms & _NO_ALLERGY_CODES or _NO_ALLERGY_WORDS.match(record.code.name):
        raise Skipped("it says that no allergy is known")
    substances = [each for each in (record.code, *(r.substance for r in record.reaction)) if any(named(each))]
    visit = context.visit(record.encounter)
    entry = _entry(Kind.ALLERGY, key, record, substances, visit=visit, born=context.patient.born)
    if (categories := set(texts(resource, "category"))) and categories <= {"food", "environment"}:
        entry.facts = [replace(fact, not_a_drug=True) for fact in entry.facts]
    return entry


def _entry(
    kind: Kind, key: str, record: _Problem, concepts: list[Concept], *, visit: Visit, born: When | None
) -> Entry:
    status = read_problem_status(clinical=record.clinical_status, verification=record.verification_status)
    ended = record.abatement(born)
    if status is Status.UNSTATED and (ended or record.abatement_string):
        status = Status.ENDED
    when, recorded = record.onset(born), read_date(record.recorded_date) or visit.when
    facts = [
        Fact(kind, key, text, codings, status, when=when, recorded=recorded, ended=ended, setting=visit.setting)
        for text, codings in dict.fromkeys(map(named, concepts))
    ]
    return Entry(facts, visit, record.onset_date_time or record.recorded_date)
