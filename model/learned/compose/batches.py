"""Criteria and charts as the named arrays that the network takes. BERT is frozen, so eq. 1 and 5 are worked out here.

Criteria, and a chart's updates, differ much in length. So they lie end to end, and a table of indexes says which are
whose.
"""

from collections.abc import Sequence

import numpy as np

from model.learned.compose.design import KERNELS
from model.learned.compose.records import KINDS, LEVELS, TRAITS, Records
from model.learned.compose.wording import Wording
from model.learned.encoder.encoder import Encoder

Arrays = dict[str, np.ndarray]

_GAP = max(KERNELS) // 2  # empty places after each criterion, so that no convolution sees the next


def batch_criteria(wordings: Sequence[Wording], encoder: Encoder) -> Arrays:
    phrases, phrase_runs = _distinct([wording.phrases for wording in wordings], encoder)
    terms, term_runs = _distinct([wording.terms for wording in wordings], encoder)
    return batch_tokens(wordings) | {
        "phrases": phrases,  # [phrases, width]
        "phrase_runs": phrase_runs,  # [criteria, most phrases]
        "terms": terms,  # [terms, width]
        "term_runs": term_runs,  # [criteria, most terms]
    }


def batch_tokens(wordings: Sequence[Wording]) -> Arrays:
    lengths = np.array([len(wording.tokens) for wording in wordings])
    starts, steps = (lengths + _GAP).cumsum() - lengths - _GAP, np.arange(lengths.max())
    runs, padding = starts[:, None] + np.minimum(steps, lengths[:, None] - 1), steps >= lengths[:, None]
    tokens = np.zeros((runs.max() + 1, wordings[0].tokens.shape[1]), dtype=np.float32)
    real = np.zeros(len(tokens), dtype=np.float32)
    tokens[runs[~padding]], real[runs] = np.concatenate([wording.tokens for wording in wordings]), 1
    return {
        "tokens": tokens,  # [places, width]
        "real": real,  # [places]: 0 in a gap
        "token_runs": runs,  # [criteria, most tokens]: the places of each, then its last again
        "token_padding": padding,  # [criteria, most tokens]: those repeats
    }


def batch_charts(charts: Sequence[Records], encoder: Encoder, *, stored: bool = False) -> Arrays:
    """An update is one visit's codes of one kind. The first belongs to nobody, so that no array is empty."""
    rows = {"": 0}  # padding points here
    names = np.zeros((len(charts), max(1, *(len(chart.names) for chart in charts))), dtype=np.int64)
    traits = np.zeros((*names.shape, TRAITS), dtype=np.float32)
    codes, owners = [np.zeros((1, LEVELS), dtype=np.int64)], [-1]
    for index, chart in enumerate(charts):
        names[index, : len(chart.names)] = [rows.setdefault(name, len(rows)) for name in chart.names]
        traits[index, : len(chart.names)] = chart.traits
        for kind in range(len(KINDS)):
            updates = [names[index, visit[kind]] for visit in chart.visits if len(visit[kind])]
            codes += updates
            owners += [index * len(KINDS) + kind] * len(updates)
    pooled = (encoder.stored if stored else encoder.pooled)(list(rows))
    return {
        "sentences": pooled[:, 0].copy(),  # [texts, width], of the distinct names of all the charts
        "names": names,  # [charts, most names], indexes into those
        "traits": traits,  # [charts, most names, TRAITS], all zero for padding
        "updates": np.stack([pooled[paths, 1].max(axis=0) for paths in codes]),  # [updates, LEVELS, width]
        "owners": (np.arange(len(charts) * len(KINDS))[:, None] == owners).astype(np.float32),  # [.., updates]
        "last_updates": np.searchsorted(owners, owners, side="right") - 1,  # [updates]: the last of the same owner
        "demographics": np.stack([chart.demographics for chart in charts]),  # [charts, DEMOGRAPHICS]
    }


def _distinct(groups: Sequence[tuple[str, ...]], encoder: Encoder) -> tuple[np.ndarray, np.ndarray]:
    """Each text's vector after a row of zeros, and each group's rows. A group is padded with its own first row."""
    rows = {text: row for row, text in enumerate(dict.fromkeys(text for group in groups for text in group), 1)}
    runs = np.zeros((len(groups), max(1, *map(len, groups))), dtype=np.int64)
    for run, group in zip(runs, groups, strict=True):
        if group:
            run[:] = rows[group[0]]
            run[: len(group)] = [rows[text] for text in group]
    return np.vstack([np.zeros((1, encoder.width), dtype=np.float32), encoder.sentences(list(rows))]), runs
