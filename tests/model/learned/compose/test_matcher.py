import multiprocessing
import subprocess
import sys

import numpy as np
import pytest

from model.chart import Kind
from model.learned.compose import graphs
from model.learned.compose.checkpoint import Checkpoint
from model.learned.compose.design import DESIGNS, OPTIONAL_LAYERS
from model.learned.compose.export import export_graphs
from model.learned.compose.matcher import Matcher
from model.learned.compose.network import TorchStages
from model.learned.compose.records import chart_records
from model.learned.training.trainer import Plan, write_checkpoint
from tests.model.learned.compose.charts import fact, reading
from tests.model.learned.compose.networks import shaken

CRITERIA = ["gout", "no history of stroke, or asthma; takes warfarin", "severe pain", "the patient", ""]
VISITS = [[], [["gout"]], [["asthma", "stroke"], [fact("warfarin", Kind.DRUG)], ["gout"]]]


def trained(design, encoder, folder):
    return write_checkpoint(folder / "trained", shaken(design, encoder), Plan(0, design), encoder, data="", tables="")


def signals(matcher, texts, vocabulary, charts=VISITS):
    criteria = matcher.encode_criteria(texts)
    sides = (matcher.encode_chart(chart_records(reading(vocabulary, *visits), vocabulary)) for visits in charts)
    return [signal for side in sides for signal in matcher.signals(criteria, side)]


def assert_graphs_give_what_torch_gives(checkpoint, texts, encoder, vocabulary):
    matcher = Matcher(checkpoint, encoder, vocabulary)
    exported = signals(matcher, texts, vocabulary)
    matcher.stages = TorchStages(checkpoint, encoder.width, "cpu")
    for one, other in zip(exported, signals(matcher, texts, vocabulary), strict=True):
        verdicts = np.log([(each.met, each.not_met, each.unknown) for each in (one, other)])
        assert np.allclose(*verdicts, atol=2e-3)
        assert one.slots == pytest.approx(other.slots, abs=1e-4)
        assert dict(one.records) == pytest.approx(dict(other.records), abs=1e-3)


@pytest.mark.parametrize("texts", [CRITERIA, ["the patient"]])
@pytest.mark.parametrize("design", DESIGNS)
def test_the_shipped_graphs_give_what_torch_gives(design, texts, encoder, vocabulary, tmp_path):
    assert_graphs_give_what_torch_gives(trained(design, encoder, tmp_path), texts, encoder, vocabulary)


def test_graphs_exported_afresh_give_what_torch_gives(encoder, vocabulary, tmp_path, monkeypatch):
    export_graphs(tmp_path, encoder, vocabulary)
    monkeypatch.setattr(graphs, "GRAPHS", tmp_path)
    assert_graphs_give_what_torch_gives(trained("ours", encoder, tmp_path), CRITERIA, encoder, vocabulary)


def test_a_checkpoint_of_the_first_release_gives_what_it_gives_with_no_associations(encoder, vocabulary, tmp_path):
    whole = trained("ours", encoder, tmp_path)
    kept = {name: array for name, array in whole.weights().items() if not name.startswith(OPTIONAL_LAYERS)}
    older = Checkpoint.write(tmp_path / "older", kept, whole.provenance)
    assert_graphs_give_what_torch_gives(older, CRITERIA, encoder, vocabulary)
    silent = {name: 0 * array for name, array in whole.weights().items() if "associations.criterion" in name}
    silenced = Checkpoint.write(tmp_path / "silenced", whole.weights() | silent, whole.provenance)
    results = [signals(Matcher(each, encoder, vocabulary), CRITERIA, vocabulary) for each in (older, silenced, whole)]
    assert results[0] == results[1] != results[2]


def test_a_result_is_the_same_bits_whatever_was_screened_before_and_in_a_fork(encoder, vocabulary, tmp_path):
    checkpoint = trained("ours", encoder, tmp_path)
    alone = signals(Matcher(checkpoint, encoder, vocabulary), CRITERIA, vocabulary, VISITS[-1:])
    matcher = Matcher(checkpoint, encoder, vocabulary)
    assert signals(matcher, CRITERIA, vocabulary)[-len(CRITERIA) :] == alone
    forks = multiprocessing.get_context("fork")
    results = forks.Queue()
    fork = forks.Process(target=lambda: results.put(signals(matcher, CRITERIA, vocabulary, VISITS[-1:])), daemon=True)
    fork.start()
    assert results.get(timeout=60) == alone
    fork.join()


@pytest.mark.parametrize(
    ("criterion", "shows", "misses"),
    [
        ("Any condition affecting drug absorption", fact("celiac disease"), fact("hemorrhoids")),
        (
            "Subjects in whom an MRI is contraindicated",
            fact("pacemaker", Kind.PROCEDURE),
            fact("brain MRI", Kind.PROCEDURE),
        ),
        ("Immunocompromised subjects", fact("tacrolimus", Kind.DRUG), fact("cetirizine", Kind.DRUG)),
    ],
)
def test_the_shipped_checkpoint_cites_records_that_a_criterion_does_not_name(models, criterion, shows, misses):
    [signal] = signals(models.matcher, [criterion], models.vocabulary, [[[shows, misses, "gout", "myopia"]]])
    assert signal.records[0][0] == shows.resource


def test_comparing_a_pair_does_not_import_torch(models):
    script = (
        "import sys; from model.learned.models import *; from model.terminology.vocabulary import load_vocabulary;"
        "from tests.model.learned.compose.charts import reading;"
        "models = load_models(ModelSettings(device='cpu'), load_vocabulary());"
        "chart = models.encode_chart(reading(models.vocabulary, ['Gout']));"
        "print(len(models.compare(chart, models.encode_criteria(['Gout']))), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1", "False"]
