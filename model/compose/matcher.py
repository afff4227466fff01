"""A trained COMPOSE at work on one chart and one study at a time, so that no result depends on another patient."""

from collections.abc import Sequence

import torch

from model.compose.batches import batch_charts, batch_criteria, read_wordings
from model.compose.checkpoint import Checkpoint
from model.compose.design import DESIGNS
from model.compose.network import Compose, CriterionSide, PatientSide
from model.compose.records import Records
from model.encoder.encoder import Encoder
from model.errors import InputError
from model.screening import ComposeSignal
from model.terminology.vocabulary import Vocabulary

CITED_NAMES = 3
LEAST_CITED = 0.05  # attention below this is no reason to point at a record


def load_network(checkpoint: Checkpoint, encoder: Encoder) -> Compose:
    network = Compose(DESIGNS[checkpoint.provenance.design], encoder.width)
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in checkpoint.weights().items()})
    except RuntimeError:
        raise InputError(
            f"The weights in {checkpoint.path} do not fit this release's network. Train it again."
        ) from None
    return network.eval()


class Matcher:
    """The network is small beside its encoder, so it runs on the CPU even where there is a GPU."""

    def __init__(self, checkpoint: Checkpoint, encoder: Encoder, vocabulary: Vocabulary) -> None:
        torch.set_num_threads(1)  # sums split over threads differ in their last bit, and these are too small to gain
        self._network = load_network(checkpoint, encoder)
        self._encoder = encoder
        self._vocabulary = vocabulary

    @torch.inference_mode()
    def encode_criteria(self, texts: Sequence[str]) -> CriterionSide:
        wordings = read_wordings(texts, self._encoder, self._vocabulary)
        return self._network.encode_criteria(batch_criteria(wordings, self._encoder))

    @torch.inference_mode()
    def encode_chart(self, records: Records) -> PatientSide:
        return self._network.encode_charts(batch_charts([records], self._encoder))

    @torch.inference_mode()
    def signals(self, criteria: CriterionSide, patient: PatientSide, resources: Sequence[str]) -> list[ComposeSignal]:
        match = self._network.match(criteria, patient)
        verdicts = match.logits[:, 0].double().softmax(dim=-1).tolist()
        cited: list[tuple[tuple[str, float], ...]] = [()] * len(verdicts)
        if match.name_attention is not None and resources:
            weights, names = match.name_attention[:, 0].topk(min(CITED_NAMES, len(resources)))
            cited = [_cite(*top, resources) for top in zip(names.tolist(), weights.tolist(), strict=True)]
        return [
            ComposeSignal(met, not_met, unknown, tuple(slots), records)
            for (met, not_met, unknown), slots, records in zip(
                verdicts, match.slot_attention[:, 0].tolist(), cited, strict=True
            )
        ]


def _cite(names: list[int], weights: list[float], resources: Sequence[str]) -> tuple[tuple[str, float], ...]:
    totals: dict[str, float] = {}
    for name, weight in zip(names, weights, strict=True):
        if weight >= LEAST_CITED:
            totals[resources[name]] = totals.get(resources[name], 0) + weight
    return tuple(sorted(totals.items(), key=lambda total: -total[1]))
