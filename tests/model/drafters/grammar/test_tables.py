"""The grammar's tables agree with each other and with the vocabulary."""

from collections import Counter

import pytest

from model.drafters.grammar.cues import listed, table, word_list
from tests.model.drafters.grammar.reading import parsed


def test_every_concept_that_a_table_names_exists(vocabulary):
    measured_by = table("idioms.toml")["measured_by"]
    keys = ("disease", "family", "impairment")
    diseases = [site[key] for site in table("sites.toml").values() for key in keys if key in site]
    diseases += table("idioms.toml")["portions"]
    ids = [*table("cues.toml")["concept"], *table("cues.toml")["absent"]]
    ids += [f"observation:{name}" for name in measured_by.values()]
    ids += [f"diagnosis:{name}" for name in [*diseases, *measured_by, *table("idioms.toml")["definitions"]]]
    assert [id for id in ids if not vocabulary.get(id)] == []


def test_no_words_have_two_roles():
    entries = [entry if isinstance(entry, dict) else {"": entry} for entry in table("cues.toml").values()]
    phrases = [phrase for entry in entries for words in entry.values() for phrase in set(listed(words))]
    for name in ("degrees.toml", "details.toml", "sites.toml"):
        phrases += [phrase for entry in table(name).values() for phrase in listed(entry["words"])]
    headings = listed(table("cues.toml")["heading"])  # "renal" is a site too
    assert [phrase for phrase, count in Counter(phrases).items() if count > 1 + (phrase in headings)] == []


@pytest.mark.parametrize("definition", table("idioms.toml")["definitions"].values())
def test_each_definition_is_understood(definition, vocabulary):
    assert parsed(f"+ {definition}", vocabulary).understood


def test_each_narrower_name_is_one_that_the_vocabulary_files_under_another(vocabulary):
    named = {name: vocabulary.named(name) for name in word_list("narrower names")}
    assert [name for name, concepts in named.items() if not concepts or concepts[0].name == name] == []
