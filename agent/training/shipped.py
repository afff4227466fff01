"""Rebuilds the weights that come with Trialsieve."""

from pathlib import Path

from agent.training.corpus import Corpus
from agent.training.mentions import lessons_for
from agent.training.public import PublicData
from model.learned.compose.checkpoint import SHIPPED, Checkpoint
from model.learned.encoder.cache import Encoders
from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import cache_folder, find_encoder
from model.learned.phrase_ranker import classifier
from model.learned.profiles import MINILM, ModelSettings
from model.learned.training.classifier import split_entities, train_classifier, vocabulary_phrases
from model.learned.training.devices import training_device
from model.learned.training.examples import Examples
from model.learned.training.pairing import pair_up
from model.learned.training.second_reader import Schedule, train_reader, write_reader
from model.learned.training.splits import Split
from model.learned.training.trainer import OnStep, Plan, train, write_checkpoint
from model.terminology.vocabulary import Vocabulary, load_vocabulary

# For each step of training, so that a short run also prepares little.
PEOPLE_A_STEP = 1.25
REAL_A_STEP = 4
GENERATED_A_STEP = 9


def rebuild_classifier(
    data: PublicData, encoder: Encoder, vocabulary: Vocabulary, path: Path, *, seed: int = 0
) -> None:
    chia = split_entities(data.chia_entities())
    names = vocabulary_phrases(vocabulary, without={text for phrases in chia.values() for text in phrases})
    phrases = chia[Split.TRAINING] | chia[Split.VALIDATION]  # its settings are chosen, so only the test is held out
    described = f"{len(phrases)} phrases of Chia (Kury et al. 2020) and {len(names)} of the vocabulary"
    train_classifier(phrases, names, encoder, path, data=described, seed=seed)


def rebuild_reader(data: PublicData, settings: ModelSettings, folder: Path, *, seed: int, on_step: OnStep) -> str:
    """Gives what it was trained on, in words."""
    base, lessons = find_encoder(MINILM, settings.folder), lessons_for(Split.TRAINING, data, load_vocabulary())
    network = train_reader(lessons, base, Schedule(seed=seed), device=training_device(settings), on_step=on_step)
    described = f"{len(lessons)} model-labelled names in MTSamples, ACI-Bench, C-CDA samples and model-written passages"
    write_reader(network, base, folder, data=described)
    return described


def rebuild_shipped(data: PublicData, settings: ModelSettings, plan: Plan, *, on_step: OnStep) -> Checkpoint:
    encoder, vocabulary = Encoders(settings).named(MINILM), load_vocabulary()
    rebuild_classifier(data, encoder, vocabulary, classifier.SHIPPED, seed=plan.seed)
    examples, described = training_examples(Corpus(data, vocabulary), encoder, vocabulary, steps=plan.steps)
    state = cache_folder(settings.folder) / "unfinished.pt"
    network = train(examples, encoder, plan, device=training_device(settings), state=state, on_step=on_step)
    return write_checkpoint(SHIPPED, network, plan, encoder, data=described, tables=vocabulary.version)


def training_examples(corpus: Corpus, encoder: Encoder, vocabulary: Vocabulary, *, steps: int) -> tuple[Examples, str]:
    """With what they are, in words."""
    invented = round(PEOPLE_A_STEP * steps)
    people = corpus.people(Split.TRAINING, generated=invented)
    real = corpus.real(Split.TRAINING, REAL_A_STEP * steps)
    generated = corpus.generated(Split.TRAINING, GENERATED_A_STEP * steps)
    described = (
        f"{len(people) - invented} Synthea charts and {invented} generated ones; {len(real)} criteria from "
        f"ClinicalTrials.gov and Chia (Kury et al. 2020) and {len(generated)} generated ones; rule-made labels"
    )
    return pair_up(real + generated, people, encoder, vocabulary), described
