import pytest
import torch

from model.chart import Kind, Status
from model.learned.compose.batches import batch_charts, batch_criteria
from model.learned.compose.design import DESIGNS, SLOT_SIZE
from model.learned.compose.memory import Memory
from model.learned.compose.network import as_tensors
from model.learned.compose.records import REMEMBERED_VISITS, chart_records
from model.learned.compose.wording import read_wordings
from tests.model.learned.compose.charts import fact, reading
from tests.model.learned.compose.networks import shaken


@pytest.fixture
def records(vocabulary):
    return lambda *visits, **more: chart_records(reading(vocabulary, *visits, **more), vocabulary)


@torch.no_grad()
def test_the_memory_follows_the_papers_equations(records, encoder, vocabulary):
    """Eq. 5 to 7, one visit and one slot at a time."""
    visits = [[fact("asthma"), fact("gout"), fact("warfarin", Kind.DRUG)], [fact("stroke")]]
    memory, expected = Memory(encoder.width), torch.zeros(3, 4, SLOT_SIZE)
    for visit in visits:
        for row, kind in enumerate((Kind.DIAGNOSIS, Kind.DRUG)):
            paths = [vocabulary.resolve(each).path for each in visit if each.kind == kind]
            for level, names in enumerate(zip(*paths, strict=True)):
                erase, add = memory.gates(torch.tensor(encoder.pooled(names)[:, 1]).amax(dim=0)).chunk(2)
                expected[row, level] = expected[row, level] * (1 - erase.sigmoid()) + add.tanh()
    batch = as_tensors(batch_charts([records(*visits)], encoder))
    slots = memory(batch["updates"], batch["owners"], batch["last_updates"])
    assert torch.allclose(slots[0], expected.flatten(0, 1), atol=1e-5)


@pytest.mark.parametrize("design", DESIGNS)
@torch.no_grad()
def test_a_pair_in_a_training_block_gives_what_it_gives_alone(records, encoder, vocabulary, design):
    network = shaken(design, encoder)
    wordings = read_wordings(["gout", "no history of stroke or asthma", "severe pain"], encoder, vocabulary)
    charts = [records(["gout"]), records(), records(["asthma", "stroke"], [fact("aspirin", Kind.DRUG)], ["gout"])]

    def logits(some_wordings, some_charts):
        return network(as_tensors(batch_criteria(some_wordings, encoder) | batch_charts(some_charts, encoder)))[
            "logits"
        ]

    block, alone = logits(wordings, charts), [logits([w], [c]) for w in wordings for c in charts]
    assert torch.allclose(block.flatten(), torch.cat(alone).flatten(), atol=1e-3)


def test_a_long_chart_holds_each_name_once_and_keeps_its_oldest(records):
    long = records(["gout"], *[["asthma"]] * 20)
    assert sorted(long.names) == sorted(records(["gout", "asthma"]).names)
    assert len(long.visits) == REMEMBERED_VISITS


@pytest.mark.parametrize("status", [Status.REFUTED, Status.DOUBTED, Status.PLANNED])
def test_a_record_that_affirms_nothing_is_not_shown(records, status):
    assert records([fact("gout", status=status)]).names == ()


def test_a_note_gives_only_what_it_affirms(records):
    names = records(note="She has asthma. Denies stroke. Her mother had gout.").names
    assert [name for name in ("asthma", "stroke", "gout") if name in names] == ["asthma"]
