"""COMPOSE (Gao, Xiao, Glass and Sun, KDD 2020): a criterion attends to a patient's memory (eq. 8 to 10).

The two sides are encoded apart and only meet in `match`, so a study or a chart is encoded once, and a block of
criteria by charts costs little more than its rows and columns. Each of the three stages takes and gives named
tensors, which is also how `export.py` writes them for the CPU.
"""

import torch
from torch import nn

from model.learned.compose.batches import Arrays
from model.learned.compose.checkpoint import Checkpoint
from model.learned.compose.codes import CodeRead, Tensors
from model.learned.compose.criterion import SIZE, Highway
from model.learned.compose.design import OPTIONAL_LAYERS, SLOT_SIZE, Stage
from model.learned.compose.memory import Memory
from model.learned.compose.records import DEMOGRAPHICS


class Compose(nn.Module):
    def __init__(self, design: str, width: int) -> None:
        super().__init__()
        self.criterion = Highway(width)
        self.patient = Memory(width)
        self.query = nn.Sequential(nn.Linear(SIZE, SLOT_SIZE), nn.ReLU(), nn.Linear(SLOT_SIZE, SLOT_SIZE))
        self.criterion_half = nn.Linear(SIZE, SLOT_SIZE)
        self.demographics = nn.Sequential(
            nn.Linear(DEMOGRAPHICS, SLOT_SIZE), nn.ReLU(), nn.Linear(SLOT_SIZE, SLOT_SIZE)
        )
        self.verdict = nn.Linear(2 * SLOT_SIZE, 3)
        self.codes = CodeRead(width) if design == "ours" else None

    def encode_criteria(self, batch: Tensors) -> Tensors:
        features = self.criterion(batch["tokens"], batch["real"])
        embeddings = features[batch["token_runs"]].amax(dim=1)  # [criteria, SIZE]
        return {
            "queries": self.query(embeddings),  # [criteria, SLOT_SIZE]: eq. 8's MLP(e)
            "criterion_halves": self.criterion_half(embeddings),  # e's share of the first layer of eq. 10's MLP
            **(self.codes.encode_criteria(batch, features, embeddings) if self.codes else {}),
        }

    def encode_charts(self, batch: Tensors) -> Tensors:
        return {
            "slots": self.patient(batch["updates"], batch["owners"], batch["last_updates"]),
            "patient_halves": self.demographics(batch["demographics"]),  # the demographics' share of that layer
            **(self.codes.encode_charts(batch) if self.codes else {}),
        }

    def match(self, sides: Tensors) -> Tensors:
        """`sides` holds both batches and their encodings. Each result is [criteria, charts, ...]."""
        slot_attention = (sides["queries"] @ sides["slots"].transpose(1, 2)).softmax(dim=2)
        retrieved = (slot_attention @ sides["slots"]).transpose(0, 1)  # eq. 9
        joined = (sides["criterion_halves"][:, None] + sides["patient_halves"]).relu()
        logits = self.verdict(torch.cat([retrieved, joined], dim=2))  # met, not met, unknown
        match = {"logits": logits, "retrieved": retrieved, "slot_attention": slot_attention.transpose(0, 1)}
        if self.codes:
            found, attention = self.codes(sides)
            match |= {"logits": logits + found, "name_attention": attention}
        return match

    def stage(self, stage: Stage, inputs: Tensors) -> Tensors:
        return {"criteria": self.encode_criteria, "charts": self.encode_charts, "match": self.match}[stage](inputs)

    def forward(self, batches: Tensors) -> Tensors:
        """From a batch of criteria and one of charts to what all three stages give."""
        encoded = self.encode_criteria(batches) | self.encode_charts(batches)
        return encoded | self.match(batches | encoded)


class TorchStages:
    """A checkpoint run by torch, as on a GPU worker. What a stage gives comes back to the host."""

    def __init__(self, checkpoint: Checkpoint, width: int, device: str) -> None:
        self.device = torch.device(device)
        self.network = load_network(checkpoint, width).to(self.device)

    @torch.inference_mode()
    def run(self, stage: Stage, inputs: Arrays) -> Arrays:
        outputs = self.network.stage(stage, as_tensors(inputs, self.device))
        return {name: tensor.cpu().numpy() for name, tensor in outputs.items()}


def as_tensors(arrays: Arrays, device: torch.device | None = None) -> Tensors:
    return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}


def load_network(checkpoint: Checkpoint, width: int) -> Compose:
    network = Compose(checkpoint.provenance.design, width)
    absent = {name: 0 * each for name, each in network.state_dict().items() if name.startswith(OPTIONAL_LAYERS)}
    try:
        network.load_state_dict(absent | as_tensors(checkpoint.weights()))
    except RuntimeError:
        raise checkpoint.misfit() from None
    return network.eval()
