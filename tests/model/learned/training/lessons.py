"""A task small enough to learn in a test: who has which of four diagnoses."""

from itertools import combinations

from model.learned.training.labels import read_person
from model.learned.training.pairing import pair_up
from model.learned.training.statements import Statement
from model.plan.tree import Has, Not
from tests.model.learned.compose.charts import reading

DISEASES = ("asthma", "gout", "stroke", "heart failure")


def lessons(encoder, vocabulary):
    rules = {name: Has(vocabulary.find(name)[0].concepts[0]) for name in DISEASES}
    statements = [Statement(f"history of {name}", rule) for name, rule in rules.items()]
    statements += [Statement(f"no {name}", Not(rule)) for name, rule in rules.items()]
    charts = (reading(vocabulary, names) for count in (1, 2) for names in combinations(DISEASES, count))
    return pair_up(statements, [read_person(chart, vocabulary) for chart in charts], encoder, vocabulary)
