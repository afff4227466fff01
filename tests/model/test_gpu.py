"""On seeded random weights, so that they run on a bare GPU machine with no network."""

import numpy as np
import pytest
import torch

from model.learned.compose.matcher import Matcher
from model.learned.compose.records import chart_records
from model.learned.encoder.cache import Encoders
from model.learned.profiles import ModelSettings
from model.learned.training.trainer import Plan, train, write_checkpoint
from tests.model.learned.compose.charts import reading
from tests.model.learned.compose.networks import shaken
from tests.model.learned.encoder.seeded import TEXTS, write_bert
from tests.model.learned.training.lessons import lessons

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")]


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    bert = str(write_bert(folder / "bert", width=384, layers=6))
    return [Encoders(ModelSettings(folder=folder, device=device)).named(bert) for device in ("cpu", "cuda")]


def test_vectors_agree_with_the_cpu(encoders):
    cpu, gpu = encoders
    assert (cpu.sentences(TEXTS) * gpu.sentences(TEXTS)).sum(axis=1).min() > 0.99
    assert gpu.device.startswith("cuda")
    assert cpu.version != gpu.version


def test_a_vector_is_the_same_bits_alone_and_in_company(encoders):
    gpu = encoders[1]
    gpu.forget()
    together = gpu.pooled(TEXTS)
    gpu.forget()
    assert np.array_equal(together, np.concatenate([gpu.pooled([text]) for text in TEXTS]))


def test_a_model_trained_on_the_gpu_gives_the_same_signals_on_both(encoders, vocabulary, tmp_path):
    plan, gpu = Plan(steps=60), encoders[1]
    network = train(lessons(gpu, vocabulary), gpu, plan, device=torch.device("cuda"))
    checkpoint = write_checkpoint(tmp_path / "trained", network, plan, gpu, data="", tables="")
    records = chart_records(reading(vocabulary, ["asthma"]), vocabulary)
    met = []
    for matcher in (Matcher(checkpoint, encoder, vocabulary) for encoder in encoders):
        criteria = matcher.encode_criteria(["history of asthma", "history of gout"])
        met.append([signal.met for signal in matcher.signals(criteria, matcher.encode_chart(records))])
    assert met[0] == pytest.approx(met[1], abs=0.05)
    assert met[1][0] > 0.5 > met[1][1]


def test_compose_runs_on_the_gpu_and_gives_the_same_bits_each_time(encoders, vocabulary, tmp_path):
    gpu = encoders[1]
    checkpoint = write_checkpoint(tmp_path / "shaken", shaken("ours", gpu), Plan(0), gpu, data="", tables="")
    matcher, devices = Matcher(checkpoint, gpu, vocabulary), set()
    for layer in (matcher.stages.network.criterion, matcher.stages.network.patient, matcher.stages.network.verdict):
        layer.register_forward_hook(lambda layer, _, output: devices.add((type(layer), output.device.type)))

    def signals(*visits):
        chart = matcher.encode_chart(chart_records(reading(vocabulary, *visits), vocabulary))
        return matcher.signals(matcher.encode_criteria(["history of asthma", "no gout"]), chart)

    first = signals(["asthma"], ["stroke"])
    assert signals(["gout"]) != first == signals(["asthma"], ["stroke"])
    assert [device for _, device in devices] == ["cuda"] * 3


def test_running_out_of_memory_halves_the_batch_and_loses_nothing(encoders):
    gpu = encoders[1]
    expected = gpu.sentences(TEXTS)
    gpu.forget()
    gpu.runtime.batch_tokens = too_many = 2**20
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**28) / torch.cuda.mem_get_info()[1])
    try:
        assert np.allclose(gpu.sentences(TEXTS), expected, atol=0.01)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert gpu.runtime.batch_tokens < too_many
