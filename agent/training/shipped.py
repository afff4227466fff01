"""Rebuilds the weights that come with Trialsieve."""

from dataclasses import replace
from pathlib import Path

from agent.training.corpus import Corpus
from agent.training.course import prepare_course
from agent.training.mentions import lessons_for
from agent.training.public import PublicData
from agent.training.public_charts import open_labels
from agent.training.verdicts import LabelledCriteria
from model.learned.compose.checkpoint import SHIPPED, Checkpoint
from model.learned.compose.export import export_graphs
from model.learned.compose.graphs import GRAPHS
from model.learned.encoder.cache import Encoders
from model.learned.encoder.files import EncoderFiles, cache_folder, find_encoder
from model.learned.phrase_ranker import classifier
from model.learned.profiles import MINILM, ModelSettings
from model.learned.second_reader import reader
from model.learned.training.associations import train_associations
from model.learned.training.calibrator import fit_calibrator
from model.learned.training.classifier import split_entities, train_classifier, vocabulary_phrases
from model.learned.training.devices import training_device
from model.learned.training.second_reader import Schedule, train_adapter, train_reader, write_adapter, write_reader
from model.learned.training.splits import Split
from model.learned.training.trainer import OnStep, Plan, train, write_checkpoint
from model.screener import load_screener
from model.terminology.vocabulary import load_vocabulary


def rebuild_classifier(data: PublicData, settings: ModelSettings, *, seed: int) -> str:
    """Gives what it was trained on, in words."""
    encoder, vocabulary = Encoders(settings).named(MINILM), load_vocabulary()
    chia = split_entities(data.chia_entities())
    names = vocabulary_phrases(vocabulary, without={text for phrases in chia.values() for text in phrases})
    phrases = chia[Split.TRAINING] | chia[Split.VALIDATION]  # its settings are chosen, so only the test is held out
    described = f"{len(phrases)} phrases of Chia (Kury et al. 2020) and {len(names)} of the vocabulary"
    train_classifier(phrases, names, encoder, classifier.SHIPPED, data=described, seed=seed)
    return described


def rebuild_reader(data: PublicData, settings: ModelSettings, folder: Path, *, seed: int, on_step: OnStep) -> str:
    """Gives what it was trained on, in words."""
    base, lessons = find_encoder(MINILM, settings.folder), lessons_for(Split.TRAINING, data, load_vocabulary())
    network = train_reader(lessons, base, Schedule(seed=seed), device=training_device(settings), on_step=on_step)
    described = f"{len(lessons)} model-labelled names in MTSamples, ACI-Bench, C-CDA samples and model-written passages"
    write_reader(network, folder, data=described)
    return described


def rebuild_adapter(data: PublicData, settings: ModelSettings, *, seed: int, on_step: OnStep) -> str:
    """For the shipped reader. Gives what it was trained on, in words."""
    lessons, base = LabelledCriteria(data, load_vocabulary()).lessons(seed), EncoderFiles("reader", reader.SHIPPED)
    schedule = Schedule(epochs=2, rate=1e-3, word_dropout=0, seed=seed)
    network = train_adapter(lessons, base, schedule, device=training_device(settings), on_step=on_step)
    write_adapter(network, reader.ADAPTER)
    return f"{len(lessons)} model-labelled pairs of a real criterion and a passage"


def rebuild_calibrator(data: PublicData, settings: ModelSettings) -> str:
    """For the shipped models, on the notes that the reader did not learn from."""
    screener = load_screener(replace(settings, checkpoint=None))
    labelled = LabelledCriteria(data, screener.vocabulary)
    labels = [*labelled.labels(Split.VALIDATION), *labelled.labels(Split.TEST)]
    examples = [(each.features, label.verdict) for label, (_, each) in open_labels(labels, labelled.notes, screener)]
    fit_calibrator(examples).write()
    return f"{len(examples)} model-labelled criteria that the rules leave open"


def rebuild_compose(data: PublicData, settings: ModelSettings, plan: Plan, *, on_step: OnStep) -> Checkpoint:
    encoder, vocabulary = Encoders(settings).named(MINILM), load_vocabulary()
    export_graphs(GRAPHS, encoder, vocabulary)
    course = prepare_course(Corpus(data, vocabulary), encoder, vocabulary, steps=plan.steps)
    associations = train_associations(course.lessons, course.names, encoder, steps=2 * plan.steps, seed=plan.seed)
    network = train(
        course.examples,
        encoder,
        plan,
        device=training_device(settings),
        associations=associations,
        state=cache_folder(settings.folder) / "unfinished.pt",
        on_step=on_step,
    )
    return write_checkpoint(SHIPPED, network, plan, encoder, data=course.described, tables=vocabulary.version)
