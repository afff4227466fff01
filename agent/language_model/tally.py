"""How a run's questions to the language model have gone so far. It holds no patient data."""

from dataclasses import dataclass

_MOST_SILENCES = 3  # in a row, before the server is left alone
_MOST_UNUSABLE = 20


@dataclass(slots=True)
class Tally:
    asked: int = 0
    failed: int = 0
    silences: int = 0  # since the last reply
    unusable: int = 0  # since the last usable reply
    problem: str = ""  # the latest

    @property
    def has_given_up(self) -> bool:
        return self.silences >= _MOST_SILENCES or self.unusable >= _MOST_UNUSABLE

    def may_go_on(self, budget: int) -> bool:
        return self.asked < budget and not self.has_given_up

    def warnings(self, *, unread: int) -> list[str]:
        why = "It was asked no more" if self.has_given_up else "The budget for the language model ran out"
        lines = [
            self.failed and f"The language model failed on {self.failed:,} of {self.asked:,} questions. {self.problem}",
            unread and f"{why}, so it has not read all of {unread:,} results. They stand as they were screened.",
        ]
        return [line for line in lines if isinstance(line, str)]
