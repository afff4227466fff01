"""Which records show a criterion that does not name them: Crohn's disease, for "a condition that hinders absorption".

BERT's cosines cannot say this, since it is no likeness: heart failure and cirrhosis are both "serious illness", and
must stay far from each other. So the criterion and the name each have layers of their own.
"""

from torch import Tensor, nn

_HIDDEN = 384
_SIZE = 128
_SCALE = 10  # brings a unit vector's numbers near to those of a token


class Associations(nn.Module):
    """An association is the product of `asks` and `answers`. Before training, every one is zero."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.words = nn.Linear(width, _HIDDEN)
        self.criterion = zeroed(nn.Linear(_HIDDEN, _SIZE))
        self.name = nn.Sequential(nn.Linear(width, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _SIZE))

    def asks(self, tokens: Tensor, token_runs: Tensor) -> Tensor:
        """[criteria, size]. A maximum over words, so that a list asks for each of its items."""
        return self.criterion(self.words(tokens)[token_runs].amax(dim=1).relu())

    def answers(self, sentences: Tensor) -> Tensor:
        """[texts, size]"""
        return self.name(_SCALE * sentences)


def zeroed(layer: nn.Linear) -> nn.Linear:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
