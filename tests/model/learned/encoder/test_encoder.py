import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from model.errors import InputError, TrialsieveError
from model.learned.encoder import encoder as encoding
from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import find_encoder
from model.learned.encoder.transformer import TransformerRuntime
from tests.model.learned.encoder.seeded import TEXTS


def in_full_precision(files, settings):
    encoder = Encoder(files, settings)
    encoder.runtime = TransformerRuntime(files, gpu=False)
    return encoder


@pytest.fixture
def fresh(encoder, on_cpu):
    return Encoder(encoder.files, on_cpu)


@pytest.fixture
def unconverted(encoder, on_cpu):
    return in_full_precision(encoder.files, on_cpu)


def test_eight_bits_agree_with_transformers(encoder, unconverted):
    for ours, theirs in zip(encoder.tokens(TEXTS), unconverted.tokens(TEXTS), strict=True):
        assert torch.cosine_similarity(torch.tensor(ours), torch.tensor(theirs)).min() > 0.99


def test_the_default_encoder_in_eight_bits_agrees_with_full_precision(models, on_cpu):
    cosines = (
        models.ranker.encoder.sentences(TEXTS) * in_full_precision(models.ranker.encoder.files, on_cpu).sentences(TEXTS)
    ).sum(axis=1)
    assert cosines.mean() >= 0.99


@pytest.mark.parametrize("runtime", ["fresh", "unconverted"])
def test_a_vector_is_the_same_bits_alone_and_in_company(runtime, request):
    encoder = request.getfixturevalue(runtime)
    together = encoder.pooled(TEXTS)
    encoder.forget()
    assert np.array_equal(together, np.concatenate([encoder.pooled([text]) for text in TEXTS]))


def test_a_vector_is_the_same_bits_on_more_threads(models):
    default = models.ranker.encoder
    one, two = (Encoder(default.files, replace(models.settings, threads=threads)).pooled(TEXTS) for threads in (1, 2))
    assert np.array_equal(one, two)


def test_each_distinct_text_is_encoded_once_until_forgotten(fresh, monkeypatch):
    counts, pooled = [], fresh.runtime.pooled
    monkeypatch.setattr(fresh.runtime, "pooled", lambda texts: counts.append(len(texts)) or pooled(texts))
    fresh.sentences(["gout", "asthma", "gout"])
    fresh.sentences(["asthma", "stroke"])
    fresh.forget()
    fresh.sentences(["asthma"])
    assert counts == [2, 1, 1]


def test_more_texts_than_the_cache_holds_are_all_encoded(encoder, on_cpu, monkeypatch):
    monkeypatch.setattr(encoding, "CACHE_BYTES", 2 * 4 * encoder.width * 3)
    small = Encoder(encoder.files, on_cpu)
    assert np.array_equal(small.sentences(TEXTS), encoder.sentences(TEXTS))
    assert len(small._cache) == 3


@given(st.text(st.characters()) | st.just("\ud800 gout") | st.just("gout " * 5000))
def test_any_text_gives_a_unit_vector(encoder, text):
    assert np.linalg.norm(encoder.sentences([text])) == pytest.approx(1)


def test_weights_in_a_pickle_give_the_same_vectors(bert, encoder, unconverted, on_cpu, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "pickled", ignore=shutil.ignore_patterns("*.safetensors"))
    weights = {f"bert.{name}": tensor for name, tensor in unconverted.runtime.transformer.state_dict().items()}
    torch.save(weights, folder / "pytorch_model.bin")
    assert np.array_equal(Encoder(find_encoder(str(folder)), on_cpu).sentences(TEXTS), encoder.sentences(TEXTS))


def test_what_cannot_be_converted_runs_in_full_precision_and_its_version_says_so(bert, encoder, on_cpu, tmp_path):
    config = shutil.copytree(bert, tmp_path / "other") / "config.json"
    config.write_text(config.read_text().replace('"gelu"', '"relu"'))
    other = Encoder(find_encoder(str(config.parent)), on_cpu)
    assert other.sentences(TEXTS[:2]).shape == (2, encoder.width)
    assert other.version == encoder.version.replace(encoder.precision, "fp32") != encoder.version


def run_out_of_memory(encoder, *, above_rows):
    def refuse(_, arguments):
        if len(arguments[0]) > above_rows:
            raise torch.OutOfMemoryError

    encoder.runtime.batch_tokens = 256
    encoder.runtime.transformer.register_forward_pre_hook(refuse)


def test_the_batch_is_halved_until_it_fits(unconverted):
    expected = unconverted.pooled(TEXTS)
    unconverted.forget()
    run_out_of_memory(unconverted, above_rows=5)
    assert np.allclose(unconverted.pooled(TEXTS), expected, atol=1e-4)
    assert unconverted.runtime.batch_tokens == 32


def test_no_room_for_one_phrase_is_one_clear_error(unconverted):
    run_out_of_memory(unconverted, above_rows=0)
    with pytest.raises(TrialsieveError, match="too little free memory"):
        unconverted.pooled(TEXTS)


def test_a_gpu_that_is_asked_for_is_not_silently_replaced(encoder, on_cpu, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="finds no GPU"):
        Encoder(encoder.files, replace(on_cpu, device="cuda"))
