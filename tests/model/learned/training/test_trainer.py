import numpy as np
import pytest
import torch

from model.learned.training import trainer
from model.learned.training.labels import MET, NOT_MET, UNKNOWN, UNLABELLED
from model.learned.training.loss import compose_loss
from model.learned.training.scoring import figures, predict
from model.learned.training.trainer import Plan, train
from tests.model.learned.training.lessons import lessons

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def examples(encoder, vocabulary):
    return lessons(encoder, vocabulary)


def learned(examples, encoder, plan, **options):
    return predict(train(examples, encoder, plan, device=CPU, **options), examples, encoder)


def test_training_learns_negated_criteria_too(examples, encoder):
    negated = slice(4, None)
    assert figures(learned(examples, encoder, Plan(40))[negated], examples.labels[negated]).auroc > 0.9


def test_the_published_network_learns_from_the_patient(examples, encoder):
    probabilities = learned(examples, encoder, Plan(1, "published"))
    assert not np.allclose(probabilities, probabilities[:, :1], rtol=0, atol=1e-7)


def interrupt(examples, encoder, plan, state, monkeypatch):
    def stop(done, _):
        if done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "SAVE_EVERY", 2)
    with pytest.raises(KeyboardInterrupt):
        train(examples, encoder, plan, device=CPU, state=state, on_step=stop)


def test_a_resumed_run_ends_as_an_unbroken_one(examples, encoder, tmp_path, monkeypatch):
    interrupt(examples, encoder, Plan(5), tmp_path / "state", monkeypatch)
    steps = []
    resumed = learned(examples, encoder, Plan(5), state=tmp_path / "state", on_step=lambda done, _: steps.append(done))
    assert steps == [3, 4, 5]
    assert np.array_equal(resumed, learned(examples, encoder, Plan(5)))


def test_another_run_does_not_take_up_the_saved_one(examples, encoder, tmp_path, monkeypatch):
    interrupt(examples, encoder, Plan(3), tmp_path / "state", monkeypatch)
    steps = []
    learned(examples, encoder, Plan(3, seed=1), state=tmp_path / "state", on_step=lambda done, _: steps.append(done))
    assert steps == [1, 2, 3]


@pytest.mark.parametrize(
    ("label", "cosine", "added"),
    [(MET, 0.6, 0.4), (NOT_MET, 0.8, 0.5), (NOT_MET, 0.2, 0), (UNKNOWN, 0.8, 0), (UNLABELLED, 0.8, 0)],
)
def test_the_cosine_term_pulls_what_is_met_and_pushes_what_is_not(label, cosine, added):
    retrieved = torch.tensor([[[cosine, (1 - cosine**2) ** 0.5]]])
    match = {"logits": torch.zeros(1, 1, 3), "queries": torch.tensor([[1.0, 0.0]]), "retrieved": retrieved}
    classing = 0 if label == UNLABELLED else -np.log(1 / 3) - 2 * np.log(2 / 3)
    assert float(compose_loss(match, torch.tensor([[label]]))) == pytest.approx(classing + added, abs=1e-5)
