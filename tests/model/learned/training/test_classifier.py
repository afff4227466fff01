from itertools import count

from model.chart import Kind
from model.learned.encoder.cache import Encoders
from model.learned.phrase_ranker.classifier import CLASSES, PhraseClassifier
from model.learned.training.classifier import Entity, split_entities, train_classifier, vocabulary_phrases
from model.learned.training.splits import Split


def trial_in(split):
    return next(trial for trial in map("NCT{}".format, count()) if Split.of(trial) == split)


def test_a_phrase_of_a_training_trial_is_never_tested():
    said = [(Split.TRAINING, "Heart  failure"), (Split.TEST, "heart failure"), (Split.TEST, "Gout")]
    phrases = split_entities(Entity(trial_in(split), text, Kind.DIAGNOSIS) for split, text in said)
    assert (list(phrases[Split.TRAINING]), list(phrases[Split.TEST])) == (["heart failure"], ["gout"])


def test_the_vocabulary_lends_no_test_phrase(vocabulary):
    assert vocabulary_phrases(vocabulary, without=()).keys() - vocabulary_phrases(vocabulary, without={"gout"}) == {
        "gout"
    }


def test_a_saved_classifier_gives_back_what_it_was_taught(encoder, on_cpu, tmp_path):
    phrases = dict(zip(("stroke", "takes warfarin", "since surgery", "fever or cough"), CLASSES, strict=True))
    train_classifier(phrases, {}, encoder, tmp_path / "classifier", data="", seed=0)
    assert PhraseClassifier(Encoders(on_cpu), tmp_path / "classifier").classify(list(phrases)).tolist() == [0, 1, 2, 3]
