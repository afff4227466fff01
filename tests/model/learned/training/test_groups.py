from collections import Counter

import pytest
import torch

from model.learned.compose.batches import batch_tokens
from model.learned.compose.network import as_tensors
from model.learned.compose.wording import read_wordings
from model.learned.training.associations import THRESHOLD, Lesson, train_associations
from model.learned.training.groups import label, read_groups, read_rows
from model.learned.training.labels import MET, NOT_MET, UNLABELLED, read_person
from model.learned.training.pairing import pair_labelled
from tests.model.learned.compose.charts import reading


def test_each_label_is_whole_and_names_known_groups(vocabulary):
    rows, groups = list(read_rows("criteria.tsv")), read_groups(vocabulary)
    assert max(Counter(row["digest"] for row in rows).values()) == 1
    assert {row["having"] for row in rows} == {"meets", "fails"}
    assert {name for row in rows for name in row["groups"].split("|")} <= set(groups)
    assert all(len(group.shows) > 2 and group.near_misses for group in groups.values())
    assert [id for group in groups.values() for id in group.classes if not vocabulary.get(id)] == []


@pytest.mark.parametrize(("meets", "having", "lacking"), [(True, MET, NOT_MET), (False, NOT_MET, MET)])
def test_a_label_decides_who_has_a_record_and_leaves_what_is_only_mentioned(
    encoder, vocabulary, meets, having, lacking
):
    group = read_groups(vocabulary)["conditions that hinder absorption"]
    criterion = label("trouble with tablets, other than asthma", [group], vocabulary, meets=meets)
    charts = (reading(vocabulary, [name]) for name in ("celiac disease", "hemorrhoids", "gout", "asthma"))
    examples = pair_labelled([criterion], [read_person(chart, vocabulary) for chart in charts], encoder, vocabulary)
    assert examples.labels.tolist() == [[having, lacking, lacking, UNLABELLED]]
    assert examples.hard == [[1]]


def test_associations_tie_a_criterion_to_names_that_it_does_not_hold(encoder, vocabulary):
    wordings = read_wordings(["severe pain", "the patient"], encoder, vocabulary)
    names = {name: frozenset([name]) for name in ("gout", "asthma", "stroke")}
    lessons = [Lesson(wordings[0], names["gout"]), Lesson(wordings[1], names["asthma"] | names["stroke"])]
    layers = train_associations(lessons, names, encoder, steps=120, seed=0)
    batch = as_tensors(batch_tokens(wordings))
    answers = layers.answers(torch.tensor(encoder.sentences(list(names))))
    associated = layers.asks(batch["tokens"], batch["token_runs"]) @ answers.T > THRESHOLD
    assert associated.tolist() == [[True, False, False], [False, True, True]]
