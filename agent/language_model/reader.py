"""Asks about pairs' open criteria within a budget, and counts what went wrong. It knows nothing of the store."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

from agent.language_model.approval import Approved
from agent.language_model.tally import Tally
from model.chart import Chart
from model.judges.language_model import Question, ask, is_open, questions, with_answers
from model.learned.language_model.answer import Answer
from model.learned.language_model.task import ModelUnavailable, UnusableReply
from model.learned.retrieval import ChartIndex
from model.plan.compile import compile_plan
from model.reading.chart import read_chart
from model.screener import Screener
from model.screening import Screening
from model.study import Study

Answers = dict[str, Answer]  # by the model and the prompt


@dataclass(slots=True)
class Read:
    screening: Screening
    answers: Answers = field(default_factory=dict)  # only those that it rests on
    is_cut_short: bool = False  # some questions were not asked
    has_failures: bool = False


class Reader:
    def __init__(self, model: Approved, screener: Screener, tally: Tally, *, has_time: Callable[[], bool]) -> None:
        self._model, self._screener, self._tally, self._has_time = model, screener, tally, has_time
        self._server = model.connect()

    def close(self) -> None:
        self._server.close()

    @property
    def may_ask(self) -> bool:
        return self._tally.may_go_on(self._model.settings.requests_per_run) and self._has_time()

    def read(self, screening: Screening, study: Study, chart: Chart, kept: Answers, *, today: date) -> Read:
        """An answer that was kept costs nothing."""
        vocabulary, read, given = self._screener.vocabulary, Read(screening), {}
        if chart.withheld or not any(map(is_open, screening.criteria)):
            return read
        index = ChartIndex(read_chart(chart, vocabulary, today), self._screener.models)
        for number, question in questions(screening, compile_plan(study, vocabulary), index).items():
            key = f"{self._model.identity} {question.prompt.digest}"
            if key not in kept and not self.may_ask:
                read.is_cut_short = True
            elif answer := kept.get(key) or self._ask(question):
                read.answers[key], given[number] = answer, (question, answer)
            else:
                read.has_failures = True
        read.screening = with_answers(screening, given, by=self._model.settings.name)
        return read

    def _ask(self, question: Question) -> Answer | None:
        tally = self._tally
        tally.asked += 1
        try:
            answer = ask(self._server, question)
        except ModelUnavailable as error:
            tally.silences, tally.problem = tally.silences + 1, str(error)
        except UnusableReply as error:
            tally.silences, tally.unusable, tally.problem = 0, tally.unusable + 1, f"In the last of them, {error}."
        else:
            tally.silences = tally.unusable = 0
            return answer
        tally.failed += 1
        return None
