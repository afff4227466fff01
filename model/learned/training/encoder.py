"""Fine-tunes a BERT for the phrase ranker: first on graded similarity (STS-B), then on entailment (such as MedNLI).

Both sentences pass through the same BERT, so that what is trained is the very vector that the ranker compares.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from model.learned.encoder.fetch import copy_files
from model.learned.encoder.files import EncoderFiles
from model.learned.encoder.transformer import load_transformer, sentence_vectors, token_states
from model.learned.training.devices import fast_precision
from model.learned.training.metrics import rank_correlation
from model.learned.training.trainer import OnStep

BATCH = 16
LEARNING_RATE = 5e-5
TOP_SCORE = 5  # of STS-B
RELATIONS = ("entailment", "neutral", "contradiction")


@dataclass(frozen=True, slots=True)
class SentencePair:
    first: str
    second: str
    label: float  # a similarity up to TOP_SCORE, or an index into RELATIONS


class EncoderTuning:
    def __init__(self, files: EncoderFiles, *, device: torch.device, seed: int) -> None:
        torch.manual_seed(seed)
        self._files = files
        self._device = device
        self._random = np.random.default_rng(seed)
        self._transformer = load_transformer(files).to(device)

    def fit_similarity(self, pairs: Sequence[SentencePair], *, steps: int, on_step: OnStep) -> None:
        def loss(first: Tensor, second: Tensor, labels: Tensor) -> Tensor:
            return nn.functional.mse_loss(torch.cosine_similarity(first, second), labels / TOP_SCORE)

        self._fit(pairs, loss, [], steps, on_step)

    def fit_entailment(self, pairs: Sequence[SentencePair], *, steps: int, on_step: OnStep) -> None:
        head = nn.Linear(3 * self._files.config["hidden_size"], len(RELATIONS)).to(self._device)

        def loss(first: Tensor, second: Tensor, labels: Tensor) -> Tensor:
            return nn.functional.cross_entropy(
                head(torch.cat([first, second, (first - second).abs()], 1)), labels.long()
            )

        self._fit(pairs, loss, list(head.parameters()), steps, on_step)

    @torch.no_grad()
    def correlation(self, pairs: Sequence[SentencePair]) -> float:
        """Spearman's, between the cosines and the labels."""
        self._transformer.eval()
        pairs = sorted(pairs, key=_length)
        cosines = [torch.cosine_similarity(*self._embed(pairs[at : at + BATCH])) for at in range(0, len(pairs), BATCH)]
        return rank_correlation(torch.cat(cosines).cpu().numpy(), np.array([pair.label for pair in pairs]))

    def save(self, folder: Path) -> None:
        """With the first model's tokenizer and pooling, so that it is read as it was trained."""
        copy_files(self._files, folder, weights=False)
        self._transformer.save_pretrained(folder)

    def _fit(
        self,
        pairs: Sequence[SentencePair],
        loss: Callable[[Tensor, Tensor, Tensor], Tensor],
        head: list[nn.Parameter],
        steps: int,
        on_step: OnStep,
    ) -> None:
        optimizer = torch.optim.AdamW([*self._transformer.train().parameters(), *head], fused=True)
        batches: list[list[SentencePair]] = []
        for step in range(steps):
            batches = batches or self._epoch(pairs)
            batch = batches.pop()
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(10 * (step + 1) / steps, 1 - step / steps)
            optimizer.zero_grad()
            labels = torch.tensor([pair.label for pair in batch], dtype=torch.float32, device=self._device)
            loss(*self._embed(batch), labels).backward()
            optimizer.step()
            on_step(step + 1, steps)

    def _epoch(self, pairs: Sequence[SentencePair]) -> list[list[SentencePair]]:
        """Batches of roughly equal lengths, which need little padding, in random order."""
        ordered = sorted(pairs, key=lambda pair: _length(pair) * self._random.uniform(0.8, 1.2))
        return [ordered[at : at + BATCH] for at in self._random.permutation(range(0, len(ordered), BATCH))]

    def _embed(self, pairs: Sequence[SentencePair]) -> tuple[Tensor, Tensor]:
        texts = [pair.first for pair in pairs] + [pair.second for pair in pairs]
        rows = [torch.tensor(self._files.tokenizer.encode(text).ids) for text in texts]
        padding = self._files.config.get("pad_token_id") or 0
        ids = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding).to(self._device)
        with fast_precision(self._device):
            states = token_states(self._transformer, ids, ids != padding, self._files.skipped_layers)
        vectors = sentence_vectors(states.float(), ids != padding, first_token=self._files.pools_first_token)
        return vectors[: len(pairs)], vectors[len(pairs) :]


def _length(pair: SentencePair) -> int:
    return max(len(pair.first), len(pair.second))
