import pytest
import torch

from agent.training.public import PublicData
from agent.training.public_charts import chart_of
from agent.training.verdicts import LabelledCriteria
from model.learned.encoder.files import find_encoder
from model.learned.second_reader.reader import SecondReader
from model.learned.training.second_reader import Lesson, Network, Schedule, train_adapter, write_adapter, write_reader
from model.learned.training.splits import Split
from model.screening import Says, Verdict


def test_every_label_finds_its_criterion_and_its_sentences(shared, vocabulary):
    labelled = LabelledCriteria(PublicData(shared / "data"), vocabulary)
    labels = [label for split in Split for label in labelled.labels(split)]
    assert len(labels) > 20_000
    assert all(span.of(labelled.notes[label.note]).strip() for label in labels for span in label.evidence)


def test_a_note_gives_its_chart_an_age_and_a_sex():
    patient = chart_of("n", "A 61-year-old woman. She has gout, and her knee hurts.").patient
    assert (patient.born.earliest.year, patient.sex) == (1963, "female")


def test_a_trained_adapter_is_written_so_that_the_cpu_runtime_gives_its_answers(bert, on_cpu, tmp_path):
    answers = dict(zip(("has", "no", "history of"), Verdict, strict=True))
    lessons = [
        Lesson(f"{lead} {name}", frozenset({each})) for lead, each in answers.items() for name in ("gout", "asthma")
    ]
    write_reader(Network(find_encoder(str(bert)), Says), tmp_path, data="nothing")
    base, schedule = find_encoder(str(tmp_path)), Schedule(epochs=60, rate=3e-3, word_dropout=0)
    network = train_adapter(lessons, base, schedule, device=torch.device("cpu"), on_step=lambda *_: None)
    write_adapter(network, tmp_path / "adapter.safetensors")
    chances = SecondReader(on_cpu, base.folder, tmp_path / "adapter.safetensors").judge(
        [each.question for each in lessons]
    )
    ids = (torch.tensor([base.tokenizer.encode(each.question).ids]) for each in lessons)
    assert chances == pytest.approx(
        torch.cat([network(each) for each in ids]).softmax(dim=1).detach().numpy(), abs=0.05
    )
    assert [{list(Verdict)[column]} for column in chances.argmax(axis=1)] == [each.answers for each in lessons]
