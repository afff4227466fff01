"""Trains the second reader: a small BERT with one linear layer on its first token, and its adapter for criteria."""

import json
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file

from model.learned.encoder.files import POOLING, EncoderFiles
from model.learned.encoder.transformer import load_transformer
from model.learned.second_reader.reader import HEAD
from model.learned.training.devices import fast_precision
from model.learned.training.trainer import OnStep
from model.screening import Says, Verdict

_BATCH = 32
_BATCHES_SORTED_TOGETHER = 30  # so that a batch holds texts of like length, and little padding
_WARM_UP = 0.06
_SMOOTHING = 0.03  # some labels are wrong, and without this the network grows sure of them
_LAYER_DECAY = 0.9  # each lower layer learns this much more slowly
_RANK = 24


@dataclass(frozen=True, slots=True)
class Lesson:
    question: str
    answers: frozenset[Says] | frozenset[Verdict]  # one of these is right


@dataclass(frozen=True, slots=True)
class Schedule:
    epochs: int = 3
    rate: float = 2e-4
    word_dropout: float = 0.05
    seed: int = 0


class Network(torch.nn.Module):
    def __init__(self, base: EncoderFiles, answers: type[Says | Verdict]) -> None:
        super().__init__()
        self.base, self.answers = base, answers
        self.bert = load_transformer(base)
        self.bert.pooler = None
        self.bert.embeddings.word_embeddings.requires_grad_(False)
        self.bert.set_attn_implementation("eager")  # on a CPU, the fused kernel's backward pass is far slower
        for layer in self.bert.encoder.layer:
            layer.attention.self.dropout.p = 0.0
        self.head = torch.nn.Linear(self.bert.config.hidden_size, len(answers))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """From [texts, tokens], padded with 0, to [texts, answers]."""
        return self.head(self.bert(ids, attention_mask=ids != 0).last_hidden_state[:, 0]).float()


class _Adapted(torch.nn.Module):
    """A frozen linear layer, and a low-rank change to it that starts as none."""

    def __init__(self, frozen: torch.nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = torch.nn.Parameter(torch.randn(_RANK, frozen.in_features) / math.sqrt(frozen.in_features))
        self.up = torch.nn.Parameter(torch.zeros(frozen.out_features, _RANK))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.frozen(x) + x @ self.down.T @ self.up.T


def train_reader(
    lessons: Sequence[Lesson], base: EncoderFiles, schedule: Schedule, *, device: torch.device, on_step: OnStep
) -> Network:
    """On names in notes. Every layer learns."""
    torch.manual_seed(schedule.seed)
    return _trained(Network(base, Says), lessons, schedule, device, on_step)


def train_adapter(
    lessons: Sequence[Lesson], reader: EncoderFiles, schedule: Schedule, *, device: torch.device, on_step: OnStep
) -> Network:
    """On criteria. The reader's own weights stay as they are, so what it makes of names does too."""
    torch.manual_seed(schedule.seed)
    network = Network(reader, Verdict)
    for name, module in list(network.bert.requires_grad_(False).named_modules()):
        if isinstance(module, torch.nn.Linear):
            network.bert.set_submodule(name, _Adapted(module))
        elif isinstance(module, torch.nn.Dropout):
            module.p = 0.0  # so few weights learn that it would only cost time
    return _trained(network, lessons, schedule, device, on_step)


def _trained(
    network: Network, lessons: Sequence[Lesson], schedule: Schedule, device: torch.device, on_step: OnStep
) -> Network:
    base = network.to(device).train().base
    texts = [torch.tensor(each.ids) for each in base.tokenizer.encode_batch([each.question for each in lessons])]
    right = torch.tensor([[each in lesson.answers for each in network.answers] for lesson in lessons])
    batches = list(_batches([len(text) for text in texts], schedule))
    optimiser = torch.optim.AdamW(_rates(network, schedule.rate), weight_decay=0.01, fused=True)
    slope = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / math.ceil(_WARM_UP * len(batches)), 1 - step / len(batches))
    )
    for step, batch in enumerate(batches, 1):
        ids = _with_words_dropped(_padded([texts[i] for i in batch]), base, schedule.word_dropout)
        with fast_precision(device):
            chances = network(ids.to(device)).log_softmax(dim=1)  # [texts, answers]
        of_right = chances.masked_fill(~right[batch].to(device), -math.inf).logsumexp(dim=1)
        loss = -((1 - _SMOOTHING) * of_right.mean() + _SMOOTHING * chances.mean())
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        slope.step()
        on_step(step, len(batches))
    return network.cpu().eval()


def write_reader(network: Network, folder: Path, *, data: str) -> None:
    """As a model folder that any encoder's runtime can load, in half precision."""
    base = network.base
    (folder / POOLING).parent.mkdir(parents=True, exist_ok=True)
    (folder / POOLING).write_text(json.dumps({"pooling_mode_cls_token": True}) + "\n")
    config = base.config | {"_name_or_path": base.name, "trained_on": data}
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
    base.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    _write(network.bert.state_dict(), network, folder / "model.safetensors")


def write_adapter(network: Network, path: Path) -> None:
    _write({name: each for name, each in network.bert.named_parameters() if each.requires_grad}, network, path)


def _write(weights: Mapping[str, torch.Tensor], network: Network, path: Path) -> None:
    head = {f"{HEAD}.{name}": each for name, each in network.head.state_dict().items()}
    save_file({name: each.detach().half().contiguous() for name, each in {**weights, **head}.items()}, path)


def _batches(lengths: Sequence[int], schedule: Schedule) -> Iterator[list[int]]:
    chance, many = random.Random(schedule.seed), _BATCH * _BATCHES_SORTED_TOGETHER
    for _ in range(schedule.epochs):
        order = chance.sample(range(len(lengths)), len(lengths))
        runs = (sorted(order[start : start + many], key=lengths.__getitem__) for start in range(0, len(order), many))
        batches = [run[start : start + _BATCH] for run in runs for start in range(0, len(run), _BATCH)]
        yield from chance.sample(batches, len(batches))


def _padded(texts: list[torch.Tensor]) -> torch.Tensor:
    """[texts, tokens]. Each new length costs a CPU newly compiled kernels, so there are few."""
    ids = torch.nn.utils.rnn.pad_sequence(texts, batch_first=True)
    return torch.nn.functional.pad(ids, (0, -ids.shape[1] % 4))


def _rates(network: Network, rate: float) -> list[dict[str, object]]:
    from_top = [network.head, *reversed(network.bert.encoder.layer), network.bert.embeddings]
    return [
        {"params": [each for each in part.parameters() if each.requires_grad], "lr": rate * _LAYER_DECAY**depth}
        for depth, part in enumerate(from_top)
    ]


def _with_words_dropped(ids: torch.Tensor, base: EncoderFiles, share: float) -> torch.Tensor:
    """Punctuation, the marks and the commonest words, which come first in the vocabulary, always stay."""
    is_dropped = (torch.rand(ids.shape) < share) & (ids > 2500)
    return ids.masked_fill(is_dropped, base.tokenizer.encode("[MASK]", add_special_tokens=False).ids[0])
