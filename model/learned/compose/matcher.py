"""A trained COMPOSE at work on one chart and one study at a time, so that no result depends on another patient.

This is the forward pass of `network.py` again, in NumPy: importing torch would cost a screen seconds, and a worker
hundreds of megabytes. A test holds the two to the same output.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from model.learned.compose.checkpoint import Checkpoint
from model.learned.compose.design import DESIGNS, GAIN, KERNELS, LEAST_LIKENESS, NOTHING, SAME_TERM, SLOT_SIZE
from model.learned.compose.layers import Layers, gelu, run_maxima, sigmoid, softmax, unit
from model.learned.compose.records import KINDS, LEVELS, Records
from model.learned.compose.wording import Wording, read_wordings
from model.learned.encoder.encoder import Encoder
from model.screening import ComposeSignal
from model.terminology.vocabulary import Vocabulary

CITED_NAMES = 3
LEAST_CITED = 0.05  # attention below this is no reason to point at a record


@dataclass(frozen=True, slots=True, eq=False)
class Probes:
    queries: np.ndarray  # [criteria, width]
    phrases: np.ndarray  # [all phrases, width]
    phrase_runs: np.ndarray  # [criteria, most phrases]: the rows of each, then -1
    terms: np.ndarray  # [all terms, width]
    term_runs: np.ndarray
    trait_weights: np.ndarray  # [criteria, TRAITS]
    verdict_weights: np.ndarray  # [criteria, 3, readout]


@dataclass(frozen=True, slots=True, eq=False)
class CriteriaSide:
    queries: np.ndarray  # [criteria, SLOT_SIZE]
    halves: np.ndarray  # [criteria, SLOT_SIZE]
    probes: Probes | None


@dataclass(frozen=True, slots=True, eq=False)
class ChartSide:
    records: Records
    slots: np.ndarray  # [SLOTS, SLOT_SIZE]
    half: np.ndarray  # [SLOT_SIZE]
    sentences: np.ndarray  # [names, width]
    keys: np.ndarray  # [names, width]


class Matcher:
    """The network is small beside its encoder, so it runs on the CPU even where there is a GPU."""

    def __init__(self, checkpoint: Checkpoint, encoder: Encoder, vocabulary: Vocabulary) -> None:
        self._reads_codes = DESIGNS[checkpoint.provenance.design].reads_codes
        self._layers = Layers(checkpoint)
        self._encoder = encoder
        self._vocabulary = vocabulary

    def encode_criteria(self, texts: Sequence[str]) -> CriteriaSide:
        """Eq. 1 to 3, and the criterion's share of eq. 8 and 10."""
        layers, wordings = self._layers, read_wordings(texts, self._encoder, self._vocabulary)
        lengths = np.array([len(wording.tokens) for wording in wordings])
        tokens = np.concatenate([wording.tokens for wording in wordings]).astype(np.float32)
        owners, starts = np.arange(len(wordings)).repeat(lengths), lengths.cumsum() - lengths
        x = np.hstack(
            [layers.convolve(f"criterion.kernels.{kernel}", tokens, owners) for kernel in range(len(KERNELS))]
        )
        gate, transformed = np.hsplit(layers.convolve("criterion.highway", x, owners), 2)
        features = x + sigmoid(gate) * (transformed - x)
        embeddings = np.stack([criterion.max(axis=0) for criterion in np.split(features, starts[1:])])
        probes = None
        if self._reads_codes:
            salience = np.split(layers.linear("codes.salience", features)[:, 0], starts[1:])
            queries = [
                softmax(weights) @ part for weights, part in zip(salience, np.split(tokens, starts[1:]), strict=True)
            ]
            probes = self._probes(wordings, np.stack(queries), embeddings)
        return CriteriaSide(layers.mlp("query", embeddings), layers.linear("criterion_half", embeddings), probes)

    def encode_chart(self, records: Records) -> ChartSide:
        """Eq. 4 to 7."""
        pooled = self._encoder.stored(records.names)
        sentences, peaks = pooled[:, 0].copy(), pooled[:, 1]
        slots = np.zeros((len(KINDS), LEVELS, SLOT_SIZE), dtype=np.float32)
        if updates := [(kind, paths) for visit in records.visits for kind, paths in enumerate(visit) if len(paths)]:
            visits = np.concatenate([peaks[paths].max(axis=0) for _, paths in updates])
            gates = self._layers.linear("patient.gates", visits).reshape(len(updates), LEVELS, 2, SLOT_SIZE)
            for (kind, _), kept, added in zip(updates, sigmoid(-gates[:, :, 0]), np.tanh(gates[:, :, 1]), strict=True):
                slots[kind] = slots[kind] * kept + added
        half = self._layers.mlp("demographics", records.demographics)
        keys = self._keys(sentences) if self._reads_codes else sentences
        return ChartSide(records, slots.reshape(-1, SLOT_SIZE), half, sentences, keys)

    def signals(self, criteria: CriteriaSide, chart: ChartSide) -> list[ComposeSignal]:
        """Eq. 8 to 10."""
        slot_attention = softmax(criteria.queries @ chart.slots.T)
        joined = np.maximum(criteria.halves + chart.half, 0)
        logits = self._layers.linear("verdict", np.hstack([slot_attention @ chart.slots, joined]))
        cited: list[tuple[tuple[str, float], ...]] = [()] * len(logits)
        if criteria.probes:
            found, attention = self._read_codes(criteria.probes, chart)
            logits += found
            for row in np.flatnonzero(attention.max(axis=1, initial=0) >= LEAST_CITED).tolist():
                cited[row] = _cite(attention[row], chart.records.resources)
        verdicts = softmax(logits.astype(np.float64)).tolist()
        return [
            ComposeSignal(met, not_met, unknown, tuple(slots), records)
            for (met, not_met, unknown), slots, records in zip(verdicts, slot_attention.tolist(), cited, strict=True)
        ]

    def _keys(self, sentences: np.ndarray) -> np.ndarray:
        return unit(sentences + self._layers.mlp("codes.shift", sentences, gelu))

    def _probes(self, wordings: Sequence[Wording], queries: np.ndarray, embeddings: np.ndarray) -> Probes:
        phrases, phrase_runs = self._runs([wording.phrases for wording in wordings])
        return Probes(
            self._keys(unit(queries)),
            self._keys(phrases),
            phrase_runs,
            *self._runs([wording.terms for wording in wordings]),
            self._layers.linear("codes.trait_weights", embeddings),
            self._layers.linear("codes.verdict_weights", embeddings).reshape(len(wordings), 3, -1),
        )

    def _runs(self, groups: Sequence[tuple[str, ...]]) -> tuple[np.ndarray, np.ndarray]:
        rows = {text: row for row, text in enumerate(dict.fromkeys(text for group in groups for text in group))}
        runs = np.full((len(groups), max(map(len, groups))), -1)
        for run, group in zip(runs, groups, strict=True):
            run[: len(group)] = [rows[text] for text in group]
        return self._encoder.sentences(list(rows)), runs

    def _read_codes(self, probes: Probes, chart: ChartSide) -> tuple[np.ndarray, np.ndarray]:
        """As `CodeRead`: logits [criteria, 3], and attention [criteria, names]."""
        traits = chart.records.traits
        query = probes.queries @ chart.keys.T
        phrase = run_maxima(probes.phrases @ chart.keys.T, probes.phrase_runs)
        term = run_maxima(probes.terms @ chart.sentences.T, probes.term_runs)
        same_term = np.maximum(term - SAME_TERM, 0) / (1 - SAME_TERM)
        likeness = np.stack([query, phrase, term, same_term], axis=-1).reshape(-1, 4)
        learned = self._layers.mlp("codes.likeness", likeness).reshape(query.shape)
        logits = GAIN * (query + phrase - LEAST_LIKENESS + same_term / 2 + learned) + probes.trait_weights @ traits.T
        attention = softmax(logits)
        strength = (attention * logits).sum(axis=1, keepdims=True).clip(NOTHING, None if len(traits) else NOTHING)
        attention = attention * sigmoid(strength)
        readout = np.hstack([2 * np.tanh(strength / 4), sigmoid(strength), attention @ traits])
        return (probes.verdict_weights * readout[:, None]).sum(axis=2), attention


def _cite(attention: np.ndarray, resources: Sequence[str]) -> tuple[tuple[str, float], ...]:
    names = np.flatnonzero(attention >= LEAST_CITED)
    weighed = sorted(zip(attention[names].tolist(), names.tolist(), strict=True), reverse=True)
    totals: dict[str, float] = {}
    for weight, name in weighed[:CITED_NAMES]:
        totals[resources[name]] = totals.get(resources[name], 0) + weight
    return tuple(sorted(totals.items(), key=lambda total: -total[1]))
