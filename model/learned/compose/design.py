"""The two configurations of COMPOSE, and the three stages in which either is run."""

from typing import Literal

# Ours adds the read over codes to the published network.
DESIGNS = ("ours", "published")

Stage = Literal["criteria", "charts", "match"]

# Layers that checkpoints of release 0.1.0 lack. At zero they add nothing, so such a checkpoint gives what it gave.
OPTIONAL_LAYERS = ("codes.associations.", "codes.trust.")

KERNELS = (1, 3, 5, 7)
SLOT_SIZE = 320
