"""The conditions table and the small tables beside it hold together."""

from collections import defaultdict

import pytest

from model.chart import Kind
from model.terminology import icd
from model.terminology.codes import System
from model.terminology.datafiles import read_rows, values
from model.terminology.tables import TABLES
from model.terminology.words import phrase_key

ROWS = read_rows("conditions")


@pytest.mark.parametrize("table", TABLES.values())
def test_names_are_sorted_and_unique(table):
    names = [row["name"] for row in read_rows(table)]
    assert names == sorted(set(names), key=str.casefold)


@pytest.mark.parametrize("table", TABLES.values())
@pytest.mark.parametrize("column", ["parents", "rivals"])
def test_every_link_leads_to_a_row(table, column):
    rows = read_rows(table)
    assert {name for row in rows for name in values(row[column])} <= {row["name"] for row in rows}


def test_a_name_of_two_conditions_has_cues():
    owners = defaultdict(set)
    for row in ROWS:
        for name in (row["name"], *values(row["synonyms"])):
            owners[phrase_key(name)].add(row["name"])
    shared = {(key, f"diagnosis:{name}") for key, names in owners.items() if len(names) > 1 for name in names}
    senses = {(phrase_key(word), row["concept"]) for row in read_rows("ambiguous") for word in values(row["written"])}
    assert shared <= senses


def test_an_abbreviation_of_two_conditions_has_cues():
    owners = defaultdict(list)
    for row in ROWS:
        for abbreviation in values(row["abbreviations"]):
            owners[abbreviation].append(f"diagnosis:{row['name']}")
    shared = {(abbreviation, id) for abbreviation, ids in owners.items() if len(ids) > 1 for id in ids}
    assert shared <= {(written, row["concept"]) for row in read_rows("ambiguous") for written in values(row["written"])}


def test_an_ambiguous_word_is_a_name_of_its_concept(vocabulary):
    senses = [(written, row["concept"]) for row in read_rows("ambiguous") for written in values(row["written"])]
    assert [(written, id) for written, id in senses if vocabulary[id] not in vocabulary.named(written)] == []


def test_every_icd_code_exists():
    codes = [code for row in ROWS for code in values(row["codes"]) if ":" not in code and "-" not in code]
    assert [code for code in codes if not icd.describe(Kind.DIAGNOSIS, System.ICD10, code)] == []


@pytest.mark.parametrize("table", ["ambiguous", "status_codes"])
def test_side_tables_name_real_concepts(vocabulary, table):
    assert [row["concept"] for row in read_rows(table) if not vocabulary.get(row["concept"])] == []


def test_nothing_is_its_own_rival(vocabulary):
    assert [concept.id for concept in vocabulary if concept.rivals & concept.ancestors] == []


@pytest.mark.parametrize(
    ("child", "parent", "expected"),
    [
        ("lung adenocarcinoma", "solid tumor", True),
        ("laryngeal squamous cell carcinoma", "head and neck squamous cell carcinoma", True),
        ("diabetic macular edema", "diabetic retinopathy", True),
        ("peripheral artery disease", "atherosclerotic cardiovascular disease", True),
        ("hip fracture", "femur fracture", True),
        ("secondary immunodeficiency", "AIDS", False),
        ("Pseudomonas infection", "Burkholderia infection", False),
        ("atypical parkinsonism", "Parkinson disease", False),
        ("brain metastases", "metastatic cancer", True),
        ("brain metastases", "brain tumor", False),
        ("transient ischemic attack", "stroke", False),
        ("gestational diabetes", "diabetes mellitus", False),
        ("hypertension", "cardiovascular disease", False),
        ("latent tuberculosis", "tuberculosis", False),
    ],
)
def test_parents_are_strict(vocabulary, child, parent, expected):
    assert vocabulary[f"diagnosis:{child}"].is_a(vocabulary[f"diagnosis:{parent}"]) is expected


def test_sex_and_rivals_pass_down(vocabulary):
    assert vocabulary["diagnosis:metastatic prostate cancer"].sex == "male"
    assert "diagnosis:small cell lung cancer" in vocabulary["diagnosis:lung adenocarcinoma"].rivals
