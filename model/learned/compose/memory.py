"""The patient's side (eq. 6, 7): a slot for each kind of code and level of its taxonomy, rewritten at each visit."""

from torch import Tensor, nn

from model.learned.compose.design import SLOT_SIZE
from model.learned.compose.records import KINDS, LEVELS

SLOTS = len(KINDS) * LEVELS


class Memory(nn.Module):
    """Eq. 7 with its loop unrolled: a slot is the sum of what each visit added, times what all later ones kept."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gates = nn.Linear(width, 2 * SLOT_SIZE)

    def forward(self, updates: Tensor, owners: Tensor, last_updates: Tensor) -> Tensor:
        """[charts, SLOTS, SLOT_SIZE]"""
        erase, add = self.gates(updates).float().split(SLOT_SIZE, dim=2)  # [updates, LEVELS, SLOT_SIZE]
        log_kept = (-erase).sigmoid().clamp(min=1e-6).log().cumsum(dim=0)
        left = add.tanh() * (log_kept[last_updates] - log_kept).clamp(min=-30).exp()
        return (owners @ left.flatten(1)).reshape(-1, SLOTS, SLOT_SIZE)
