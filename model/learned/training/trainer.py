"""Trains COMPOSE. A step's block follows from the seed and the step's number, so a resumed run ends as a whole one."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from model.learned.compose.associations import Associations
from model.learned.compose.batches import batch_charts, batch_criteria
from model.learned.compose.checkpoint import Checkpoint, Provenance
from model.learned.compose.network import Compose, as_tensors, load_network
from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import write_whole
from model.learned.training.examples import Examples
from model.learned.training.loss import compose_loss

LEARNING_RATE = 1e-3
SAVE_EVERY = 50

OnStep = Callable[[int, int], None]  # steps done, and steps in all


@dataclass(frozen=True, slots=True)
class Plan:
    steps: int
    design: str = "ours"
    seed: int = 0
    start: Checkpoint | None = None  # to go on from, gently, in place of random weights


def train(
    examples: Examples,
    encoder: Encoder,
    plan: Plan,
    *,
    device: torch.device,
    associations: Associations | None = None,
    state: Path | None = None,
    on_step: OnStep | None = None,
) -> Compose:
    """Progress is kept in `state`, and taken up from there if it is of this same run."""
    torch.manual_seed(plan.seed)
    network = load_network(plan.start, encoder.width) if plan.start else Compose(plan.design, encoder.width)
    if associations and network.codes:
        network.codes.associations.load_state_dict(associations.state_dict())
    optimizer = torch.optim.Adam(network.to(device).train().parameters(), fused=True)
    rate = LEARNING_RATE / 5 if plan.start else LEARNING_RATE
    identity = (plan.steps, plan.design, plan.seed, plan.start and plan.start.version, encoder.version)
    run = hashlib.sha256(f"{identity} {examples.digest()}".encode()).hexdigest() if state else ""
    done = _resume(state, run, network, optimizer) if state else 0
    for step in range(done, plan.steps):
        block = examples.draw(np.random.default_rng([plan.seed, step]))
        match = network(
            as_tensors(batch_criteria(block.wordings, encoder) | batch_charts(block.charts, encoder), device)
        )
        optimizer.param_groups[0]["lr"] = rate * min(1, (step + 1) / 10, 2 * (1 - step / plan.steps))
        optimizer.zero_grad()
        compose_loss(match, torch.tensor(block.labels, device=device)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        if state and (step + 1) % SAVE_EVERY == 0:
            _save(state, run, step + 1, network, optimizer)
        if on_step:
            on_step(step + 1, plan.steps)
    if state:
        state.unlink(missing_ok=True)
    return network.cpu().eval()


def write_checkpoint(
    path: Path, network: Compose, plan: Plan, encoder: Encoder, *, data: str, tables: str, calibrator: str = ""
) -> Checkpoint:
    data = f"{data}; {plan.steps} steps, seed {plan.seed}" + (f", from {plan.start.version}" if plan.start else "")
    provenance = Provenance(
        plan.design, encoder.files.name, encoder.files.fingerprint, data, tables, calibrator=calibrator
    )
    return Checkpoint.write(path, {name: tensor.numpy() for name, tensor in network.state_dict().items()}, provenance)


def _save(path: Path, run: str, step: int, network: Compose, optimizer: torch.optim.Optimizer) -> None:
    content = io.BytesIO()
    torch.save(
        {"run": run, "step": step, "network": network.state_dict(), "optimizer": optimizer.state_dict()}, content
    )
    write_whole(path, content.getvalue())


def _resume(path: Path, run: str, network: Compose, optimizer: torch.optim.Optimizer) -> int:
    saved = torch.load(path, map_location="cpu", weights_only=True) if path.is_file() else {}
    if saved.get("run") != run:
        return 0
    network.load_state_dict(saved["network"])
    optimizer.load_state_dict(saved["optimizer"])
    return saved["step"]
