"""Rules that name a concept set or a list of codes. A code counts whether or not the vocabulary knows it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from operator import ge, gt, le, lt

from model.chart import Fact, Kind, Quantity
from model.drafters.grammar.words import limits_in_words
from model.judges.rules.answer import Answer
from model.judges.rules.case import Case
from model.judges.rules.logic import all_hold, any_holds
from model.judges.rules.records import Records, Stance
from model.judges.rules.wording import quantity_in_words, when_in_words
from model.plan.tree import Bound, ConceptSet, Has, Measured, Rule, Tested, any_of
from model.reading.chart import CodedFact
from model.terminology.codes import System, bare, code_system
from model.terminology.concept import Concept
from model.terminology.measurements import measurement
from model.terminology.units import convert

COMPARE = {"<": lt, "<=": le, ">=": ge, ">": gt}
Judge = Callable[[Rule, Case], Answer]

_EXACT = (System.SNOMED, System.RXNORM, System.LOINC)


def judge_set(rule: Has | Measured | Tested, listed: ConceptSet, case: Case, judge: Judge) -> Answer:
    """`judge` is asked about the members by name. The coded records are put to it as a chart of their own."""
    coded = [each for each in coded_facts(case) if _has_code(listed, each.fact)]
    if not isinstance(rule, Has):
        return _latest_result(rule, listed, coded, case, judge)
    answers = [judge(any_of(replace(rule, concept=each) for each in listed.concepts), case)] if listed.concepts else []
    if listed.codes:
        answers.append(judge(*_as_one_concept(rule, listed, coded, case)))
    return max(answers, key=lambda answer: ({True: 2, None: 1, False: 0}[answer.holds], bool(answer.evidence)))


def coded_facts(case: Case) -> list[CodedFact]:
    return [coded for visit in case.records.reading.visits for coded in visit]


def is_among(asked: Concept, concepts: Iterable[Concept], fact: Fact | None = None) -> bool:
    """Whether a record of these concepts is of the concept or set that a rule names."""
    members = asked.concepts if isinstance(asked, ConceptSet) else (asked,)
    is_coded = isinstance(asked, ConceptSet) and fact is not None and _has_code(asked, fact)
    return is_coded or any(concept.is_a(member) for concept in concepts for member in members)


def with_only(facts: Iterable[CodedFact], case: Case) -> Case:
    reading = replace(case.records.reading, visits=(tuple(facts),), notes=(), tumours=())
    return replace(case, records=Records(reading, case.vocabulary))


def _has_code(listed: ConceptSet, fact: Fact) -> bool:
    given = [(code_system(coding.system), bare(coding.code)) for coding in fact.codings]
    return any(
        code == codes.low if system in _EXACT else codes.low <= code and code[: len(codes.high)] <= codes.high
        for codes in listed.codes
        for system, code in given
        # ICD-9 numbers its procedures as it does its diagnoses.
        if system == codes.system and (system != System.ICD9 or fact.kind == Kind.DIAGNOSIS)
    )


def _as_one_concept(rule: Has, listed: ConceptSet, coded: list[CodedFact], case: Case) -> tuple[Rule, Case]:
    """Each record keeps what its own concept says of how long it lasts, and becomes a kind of the list."""
    family = Concept(listed.id, listed.kind, listed.name, frozenset(), tags=frozenset({"broad"}))

    def as_member(each: CodedFact) -> CodedFact:
        kind = Kind.DRUG if each.fact.kind == Kind.ALLERGY else each.fact.kind
        concepts = each.meaning.concepts or (Concept(f"{listed.id}/{kind}", kind, each.meaning.name, frozenset()),)
        members = tuple(replace(concept, ancestors=concept.ancestors | {listed.id}) for concept in concepts)
        return replace(each, meaning=replace(each.meaning, concepts=members))

    return replace(rule, concept=family), with_only(map(as_member, coded), case)


def _latest_result(
    rule: Measured | Tested, listed: ConceptSet, coded: list[CodedFact], case: Case, judge: Judge
) -> Answer:
    """Whichever of the set's tests was done last decides."""
    unknown = Concept(listed.id, Kind.OBSERVATION, listed.name, frozenset(), case.policy.note_days)
    placed = [replace(c, meaning=replace(c.meaning, concepts=c.meaning.concepts[:1] or (unknown,))) for c in coded]
    by_code = with_only(placed, case)
    tests = [(each, case) for each in listed.concepts] + [(c.meaning.concepts[0], by_code) for c in placed]
    done = [(record.day, test, where) for test, where in tests for record in where.records.of(test)]
    if not done:
        return Answer(None, f"no {listed.name} result is recorded")
    _, test, where = max(done, key=lambda each: each[0])
    if isinstance(rule, Measured) and not measurement(test):
        return _as_it_stands(replace(rule, concept=test), where)
    return judge(replace(rule, concept=test), where)


def _as_it_stands(rule: Measured, case: Case) -> Answer:
    """A test that the vocabulary does not know has no usual unit or range, so only an exact, fresh number decides."""
    days = rule.window.length.days if rule.window else case.policy.note_days
    for record in sorted(case.records.of(rule.concept), key=lambda record: record.day, reverse=True):
        quantity, when = record.quantity, record.last
        if not (quantity and when) or quantity.comparator or quantity.up_to or record.stance != Stance.AFFIRMED:
            continue
        if (rule.window or not rule.ever) and case.calendar.expired(when.earliest, days):
            break
        holds = any_holds(all_hold(_meets(quantity, b, rule.concept) for b in bounds) for bounds in rule.limits)
        if holds or not rule.ever:
            verb = {True: "is", False: "is not", None: "may or may not be"}[holds]
            told = f"{rule.concept.name} {quantity_in_words(quantity)} {when_in_words(when)}"
            return Answer(holds, f"{told} {verb} {limits_in_words(rule.limits)}", record.citations)
    return Answer(None, f"no {rule.concept.name} result settles it")


def _meets(quantity: Quantity, bound: Bound, test: Concept) -> bool | None:
    number = convert(test, quantity.number, quantity.unit, bound.unit)
    return None if number is None else bool(COMPARE[bound.comparator](number, bound.number))
