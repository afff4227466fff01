"""The readers of the leaves that have modules of their own: see `Special` in `model/plan/tree.py`."""

from collections.abc import Callable

from model.plan.tree import Leaf
from model.plan.tumour_leaves import read_tumour_leaf
from model.terminology.vocabulary import Vocabulary

# Each is given all the words of one leaf, and gives None if they are not its own.
READERS: tuple[Callable[[str, Vocabulary], Leaf | None], ...] = (read_tumour_leaf,)
