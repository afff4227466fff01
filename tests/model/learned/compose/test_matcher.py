import subprocess
import sys

import numpy as np
import pytest
import torch

from model.chart import Kind
from model.learned.compose.batches import batch_charts, batch_criteria
from model.learned.compose.design import DESIGNS, SCREENING_DESIGNS
from model.learned.compose.matcher import Matcher
from model.learned.compose.network import Compose, load_network
from model.learned.compose.records import chart_records
from model.learned.compose.wording import read_wordings
from model.learned.training.trainer import Plan, write_checkpoint
from tests.model.learned.compose.charts import fact, reading

CRITERIA = ["gout", "no history of stroke, or asthma; takes warfarin", "severe pain", "the patient", ""]


@pytest.mark.parametrize("texts", [CRITERIA, ["the patient"]])
@pytest.mark.parametrize("design", SCREENING_DESIGNS)
@torch.no_grad()
def test_screening_gives_what_the_trained_network_gives(design, texts, encoder, vocabulary, tmp_path):
    torch.manual_seed(0)
    network = Compose(DESIGNS[design], encoder.width)
    for parameter in network.parameters():  # some layers start at zero, and would hide a fault
        parameter += 0.02 * torch.randn_like(parameter)
    checkpoint = write_checkpoint(tmp_path / "trained", network, Plan(0, design), encoder, data="", tables="")
    visits = [[], [["gout"]], [["asthma", "stroke"], [fact("warfarin", Kind.DRUG)], ["gout"]]]
    charts = [chart_records(reading(vocabulary, *each), vocabulary) for each in visits]
    match = load_network(checkpoint, encoder.width)(
        batch_criteria(read_wordings(texts, encoder, vocabulary), encoder), batch_charts(charts, encoder)
    )
    matcher = Matcher(checkpoint, encoder, vocabulary)
    for column, chart in enumerate(charts):
        signals = matcher.signals(matcher.encode_criteria(texts), matcher.encode_chart(chart))
        verdicts = np.log([(signal.met, signal.not_met, signal.unknown) for signal in signals])
        assert np.allclose(verdicts, match.logits[:, column].log_softmax(dim=-1), atol=2e-3)
        assert np.allclose([signal.slots for signal in signals], match.slot_attention[:, column], atol=1e-4)


def test_comparing_a_pair_does_not_import_torch(models):
    script = (
        "import sys; from model.learned.models import *; from model.terminology.vocabulary import load_vocabulary;"
        "from tests.model.learned.compose.charts import reading;"
        "models = load_models(ModelSettings(device='cpu'), load_vocabulary());"
        "chart = models.encode_chart(reading(models.vocabulary, ['Gout']));"
        "print(len(models.compare(chart, models.encode_criteria(['Gout']))), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1", "False"]
