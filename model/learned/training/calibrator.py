"""Fits the calibrator of the second reader's answers, afresh or on from the one in use."""

import math
from collections.abc import Sequence

import torch

from model.judges.score.logistic import Features, Logistic
from model.judges.suggestions import Calibrator
from model.screening import Verdict

Example = tuple[Features, Verdict]

_RIDGE = 0.5  # the cost of a weight's squared distance from where it started, against one example's log loss


def fit_calibrator(examples: Sequence[Example], start: Calibrator | None = None) -> Calibrator:
    """A few examples move `start` a little, and many replace it."""
    names = list(examples[0][0])
    inputs = torch.tensor([[1.0, *(features[name] for name in names)] for features, _ in examples], dtype=torch.float64)
    verdicts = torch.tensor([list(Verdict).index(verdict) for _, verdict in examples])
    sides = (start.met, start.not_met) if start else (Logistic(0, {}),) * 2
    first = inputs.new_tensor([[side.bias, *(side.weights.get(name, 0) for name in names)] for side in sides])
    weights = first.clone().requires_grad_()  # [met and not met, 1 + features]
    optimiser = torch.optim.LBFGS([weights], max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = torch.nn.functional.pad(inputs @ weights.T, (0, 1))
        total = torch.nn.functional.cross_entropy(logits, verdicts, reduction="sum")
        total = total + _RIDGE * (weights - first).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    rows = weights.detach().round(decimals=4).tolist()
    return Calibrator(*(Logistic(bias, dict(zip(names, rest, strict=True))) for bias, *rest in rows))


def agreement(calibrator: Calibrator, examples: Sequence[Example]) -> float:
    """The share of examples whose verdict it finds likeliest."""
    chances = ((calibrator(features), verdict) for features, verdict in examples)
    return (
        sum(each[verdict] == max(each.values()) for each, verdict in chances) / len(examples) if examples else math.nan
    )
