import torch

from agent.training.mentions import lessons_for, read_labels, written_lessons
from agent.training.public import PublicData
from model.learned.encoder.files import find_encoder
from model.learned.second_reader.reader import SHIPPED, SecondReader
from model.learned.training.second_reader import Lesson, Schedule, train_reader, write_reader
from model.learned.training.splits import Split
from model.screening import Says


def test_each_mark_of_a_written_passage_is_a_lesson_about_its_concept(tmp_path, vocabulary):
    (tmp_path / "a.txt").write_text("Has [[n:CHF]].\\nMother: [[o:gout]]\n")
    assert list(written_lessons(vocabulary, tmp_path)) == [
        Lesson("heart failure [SEP] Has « CHF » . ¶ Mother: gout", frozenset({Says.NOW})),
        Lesson("gout [SEP] Has CHF. ¶ Mother: « gout »", frozenset({Says.OTHER})),
    ]


def test_every_label_finds_its_words_and_no_test_passage_is_trained_on(shared, vocabulary):
    data = PublicData(shared / "data")
    training, test = (lessons_for(split, data, vocabulary) for split in (Split.TRAINING, Split.TEST))
    assert len(training) >= 15_000
    assert test
    assert not {each.question for each in training} & {each.question for each in test}
    assert len({(label.note, label.start) for label in read_labels()}) == len(read_labels())


def test_a_trained_reader_is_written_so_that_the_cpu_runtime_gives_its_answers(bert, on_cpu, tmp_path):
    answers = {"has": Says.NOW, "no": Says.ABSENT, "history of": Says.PAST}
    lessons = [
        Lesson(f"{lead} {name}", frozenset({says})) for lead, says in answers.items() for name in ("gout", "asthma")
    ]
    base, schedule = find_encoder(str(bert)), Schedule(epochs=40, rate=3e-3)
    network = train_reader(lessons, base, schedule, device=torch.device("cpu"), on_step=lambda *_: None)
    write_reader(network, tmp_path, data="six lessons")
    reader = SecondReader(on_cpu, tmp_path)
    for lesson in lessons:
        [right] = lesson.answers
        assert reader.ask(lesson.question)[right] > 0.6


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in SHIPPED.parent.rglob("*.safetensors")) < 50_000_000
