import re
from datetime import date

import pytest
from fhir.resources.R4B import get_fhir_model_class

from agent.demo import PATIENTS, SEED
from agent.demo.catalog import assays, illnesses, ingredient_of, table
from agent.demo.charts import generate_patient
from fhir_adapters.resources.chart import build_chart

AS_OF = date(2024, 2, 29)


@pytest.fixture(scope="module")
def patients():
    return [generate_patient(SEED, number, AS_OF) for number in range(PATIENTS)]


@pytest.fixture(scope="module")
def charts(patients):
    return [build_chart(resources[0]["id"], resources) for resources in patients]


def test_a_seed_fixes_the_patient(patients):
    assert generate_patient(SEED, 5, AS_OF) == patients[5]
    assert generate_patient(SEED + 1, 5, AS_OF)[0]["birthDate"] != patients[5][0]["birthDate"]


def test_leaving_out_notes_changes_nothing_else(patients):
    coded = [resource for resource in patients[5] if resource["resourceType"] != "DocumentReference"]
    assert generate_patient(SEED, 5, AS_OF, notes=False) == coded != patients[5]


def test_resources_are_valid_fhir(patients):
    resources = [resource for each in patients[:12] for resource in each]
    parsed = [get_fhir_model_class(resource["resourceType"]).model_validate(resource) for resource in resources]
    assert len({type(each) for each in parsed}) == 9


def test_ids_are_unique_and_suit_any_server(patients):
    ids = [resource["id"] for each in patients for resource in each]
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"[a-z][a-z0-9-]{1,63}", id) for id in ids)


def test_charts_are_read_with_no_gap(charts):
    assert {chart.gaps + chart.notices for chart in charts} == {()}


def test_nothing_happens_before_birth_or_after_death_or_the_screening_date(charts):
    for chart in charts:
        last = chart.patient.died.latest if chart.patient.died else AS_OF
        days = [when.latest for fact in chart.facts for when in (fact.dated, fact.ended) if when]
        assert chart.patient.born.latest <= min(days) <= max(days) <= last <= AS_OF


def test_a_few_patients_have_died(charts):
    assert 2 <= sum(chart.patient.deceased for chart in charts) <= 12


def test_no_note_repeats_another(charts):
    texts = [note.text for chart in charts for note in chart.notes]
    assert len(set(texts)) == len(texts) > 2 * PATIENTS


def test_an_illness_names_only_known_tests_and_the_illnesses_above_it():
    earlier = set()
    for name, illness in illnesses().items():
        assert {*illness.given, *illness.unless} <= earlier, name
        assert illness.labs.keys() <= assays().keys(), name
        earlier.add(name)


def test_every_fact_but_an_allergy_has_a_code(charts):
    assert {fact.kind for chart in charts for fact in chart.facts if not fact.codings} == {"allergy"}


def test_each_drug_and_procedure_that_can_be_drawn_has_its_code_and_no_code_is_spare():
    drugs = {name for illness in illnesses().values() for line in illness.drugs for name in line.any}
    procedures = {name for illness in illnesses().values() for line in illness.procedures for name in line.any}
    assert set(map(ingredient_of, drugs)) == set(map(tuple, table("codes")["drugs"].values()))
    assert procedures == table("codes")["procedures"].keys()
