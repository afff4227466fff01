"""A network in which every layer counts."""

import torch

from model.learned.compose.network import Compose


@torch.no_grad()
def shaken(design, encoder):
    """Some layers start at zero, and would hide a fault."""
    torch.manual_seed(0)
    network = Compose(design, encoder.width)
    for parameter in network.parameters():
        parameter += 0.02 * torch.randn_like(parameter)
    return network
