"""The decision form. It carries what it first showed, so that only what its sender changed is saved."""

from typing import Literal, Self

from pydantic import BaseModel, Json

from agent.store.tables.results import DecisionRow, ReasonCode, Stage
from agent.store.views import Key


class Choice(BaseModel):
    """A status or a step, with all that goes with it."""

    stage: Stage | None = None
    code: ReasonCode | None = None
    criterion: str = ""
    reason: str = ""
    until: str = ""
    on: str = ""

    @classmethod
    def of(cls, decision: DecisionRow | None) -> Self:
        if decision is None:
            return cls()
        why = {"code": decision.reason_code, "criterion": _one_line(decision.reason_criterion)}
        reason, until = _one_line(decision.reason), str(decision.snoozed_until or "")
        return cls.model_validate({"stage": decision.stage, "reason": reason, "until": until} | why)


class DecisionForm(BaseModel):
    version: Key
    flag: str = ""  # this and the next two are as the page showed them
    shown: Json[Choice] | None = None
    shown_assignee: str = ""
    status: Stage | Literal["none", ""] = ""
    listed: list[str] = []  # each status has its own list of reasons, whose values are "status code criterion"
    reason: str = ""
    until: str = ""
    on: str = ""
    assignee: str = ""
    comment: str = ""
    then: Literal["next", "stay"] = "stay"

    def new_choice(self) -> Choice | None:
        """None if it was left as it stood. Saving just the same status again does confirm it against a flag."""
        if not self.status:
            return None
        shown, stage = self.shown or Choice(), None if self.status == "none" else self.status
        picked = next((each for each in self.listed if each.startswith(f"{stage} ")), "")
        code, _, criterion = picked.partition(" ")[2].partition(" ")
        reason = _one_line(self.reason)
        choice = Choice(
            stage=stage,
            code=next((each for each in ReasonCode if each == code), None),
            criterion=criterion,
            reason="" if stage != shown.stage and reason == shown.reason else reason,  # it was the old status's
            until=self.until if stage == "snoozed" else "",
            on=self.on,
        )
        confirms = self.flag and not self.comment.strip() and self.new_assignee() is None
        return choice if choice != shown or confirms else None

    def new_assignee(self) -> str | None:
        return None if self.assignee == self.shown_assignee else self.assignee


def _one_line(text: str) -> str:
    return " ".join(text.split())
