"""The phrase ranker: its classes, its calibration, and its encoder's tuning."""

import tempfile
from collections.abc import Callable
from datetime import date
from pathlib import Path

import numpy as np

from agent.training.lines import read_lines
from agent.training.public import read_folder
from agent.training.tuning import Tuning, tune_encoder
from benchmarks.model_card.bench import Bench, markdown
from model.chart import Kind
from model.learned.models import load_models
from model.learned.phrase_ranker.classifier import CLASSES
from model.learned.phrase_ranker.similarity import phrase_signals
from model.learned.profiles import MINILM, ModelSettings
from model.learned.training.classifier import split_entities
from model.learned.training.metrics import auroc, f1_scores
from model.learned.training.splits import Split

MPNET = "sentence-transformers/all-mpnet-base-v2"
PLAIN_BERT = "google-bert/bert-base-cased"
TUNING_STEPS = 100
SHORT = 5  # characters: most such words are abbreviations


def classifier(bench: Bench) -> str:
    entities = bench.data.chia_entities()
    mentions = [(entity.text, entity.kind) for entity in entities if Split.of(entity.trial) == Split.TEST]
    written = {" ".join(text.lower().split()): text for text, _ in mentions}  # an abbreviation is known by its case
    unseen = [(written[text], kind) for text, kind in split_entities(entities)[Split.TEST].items()]
    short = [(text, kind) for text, kind in unseen if len(text) <= SHORT and " " not in text]
    alone, aided = bench.models.ranker.classifier.classify, bench.models.ranker.classify
    parts = {
        "**Unseen phrases**": (unseen, alone),
        f"Unseen: one word of up to {SHORT} characters": (short, alone),
        "Unseen: the rest": ([phrase for phrase in unseen if phrase not in short], alone),
        "Unseen, with the vocabulary asked first": (unseen, aided),
        "Every mention in the test trials, with the vocabulary asked first": (mentions, aided),
    }
    rows = [(title, len(phrases), *_f1(classify, phrases)) for title, (phrases, classify) in parts.items()]
    return markdown(("", "Phrases", "Weighted F1", *(kind.title() for kind in CLASSES)), rows)


def calibration(bench: Bench) -> str:
    folder = bench.data.folder / "judged" / "criteria"
    labels = read_lines(folder / "labels.jsonl", dict, needs="a judged criterion")
    stock = "The patient will provide informed consent"  # ends every note, and is in no real chart
    cited = np.array([any(not sentence.startswith(stock) for sentence in label["evidence"]) for label in labels])
    readings = {
        reading.chart.patient.id: reading
        for reading in read_folder(folder / "fhir", bench.vocabulary, date(2024, 1, 15))
    }
    rows = []
    for name in (MINILM, MPNET, PLAIN_BERT):
        models = load_models(ModelSettings(encoder=name), bench.vocabulary)
        charts = {patient: models.encode_chart(readings[patient]) for patient in {label["patient"] for label in labels}}
        signals = [
            phrase_signals(
                charts[label["patient"]], models.ranker.encode_criteria([label["text"]]), models.calibration
            )[0]
            for label in labels
        ]
        raw = np.array(
            [max((cosine for cosine in signal.cosines if cosine is not None), default=np.nan) for signal in signals]
        )
        calibrated = np.array([signal.similarity for signal in signals])
        sides = (
            f"{np.nanmean(values[cited]):.2f}, {np.nanmean(values[~cited]):.2f}"
            for values in (raw, calibrated, calibrated > 0.5)
        )
        rows.append((Path(name).name, models.ranker.encoder.precision, *sides, auroc(calibrated, cited)))
    return (
        f"Each cell is for the {cited.sum()} criteria with evidence, then the {(~cited).sum()} without.\n\n"
        + markdown(("Encoder", "Precision", "Mean cosine", "Mean calibrated", "Share over 0.5", "AUROC"), rows)
    )


def tuning(bench: Bench) -> str:
    text = bench.data.folder / "text"
    tests = {"STS-B test": text / "stsb" / "test.jsonl.gz", "BIOSSES": text / "biosses.jsonl"}
    job = Tuning(PLAIN_BERT, text / "stsb" / "train.jsonl.gz", None, list(tests.values()), TUNING_STEPS)
    with tempfile.TemporaryDirectory() as folder:
        measured = tune_encoder(job, Path(folder), ModelSettings(), lambda done, total: None)
    correlations = [(title, *measured[path]) for title, path in tests.items()]
    return markdown(("Spearman correlation", "Before", f"After {TUNING_STEPS} steps"), correlations)


def _f1(classify: Callable[[list[str]], np.ndarray], phrases: list[tuple[str, Kind]]) -> list[float]:
    """Weighted, then of each class."""
    true = np.array([CLASSES.index(kind) for _, kind in phrases])
    scores = f1_scores(classify([text for text, _ in phrases]), true, len(CLASSES))
    return [float(np.average(scores, weights=np.bincount(true))), *scores]
