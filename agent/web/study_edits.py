"""What every form that changes a study shares: it is refused if stale, and is either previewed or saved."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Request, Response
from pydantic import BaseModel

from agent.runs.study_changes import save_version
from agent.store.studies import study_version
from agent.store.tables.studies import StudyRow
from agent.studies.limits import checked, refuse_long_text
from agent.web.access import Manager, OwnStudy, Staff, site_of
from agent.web.paths import study_path
from agent.web.preview import Effect, try_change
from agent.web.rendering import page, redirect
from model.errors import InputError
from model.plan.amendment import Change, changes
from model.plan.compile import compile_plan
from model.plan.editing import checked_plan
from model.plan.language.cursor import RuleError
from model.plan.plan import Plan
from model.study import Study
from model.terminology.vocabulary import Vocabulary


class Edit(BaseModel):
    version: int  # that the page showed
    then: Literal["preview", "save"] = "preview"


@dataclass(frozen=True, slots=True)
class Preview:
    plan: Plan
    changes: list[Change]
    effect: Effect | None


@dataclass(frozen=True, slots=True)
class StudyEditor:
    request: Request
    staff: Staff
    row: StudyRow
    study: Study
    vocabulary: Vocabulary

    @property
    def plan(self) -> Plan:
        return compile_plan(self.study, self.vocabulary)

    @property
    def name(self) -> str:
        return self.staff.account.name

    def page(self, template: str, *, error: InputError | None = None, **values: object) -> Response:
        fault = error if isinstance(error, RuleError) else None
        shown = {"study": self.row, "plan": self.plan, "preview": None, "error": str(error or ""), "fault": fault}
        return page(self.request, template, status=400 if error else 200, **shown | values)

    def preview(self, changed: Study, *, index: int | None = None) -> Preview:
        plan = compile_plan(changed, self.vocabulary)
        effect = try_change(site_of(self.request), self.row, self.study, changed, index=index)
        return Preview(plan, changes(self.plan, plan), effect)

    def check_version(self, version: int) -> None:
        if version != self.row.version:
            raise InputError("Someone has just changed this study. Check what this page now shows, then send it again.")

    def answer(
        self,
        typed: Edit,
        change: Callable[[], Study],
        show: Callable[..., Response],
        *,
        note: str,
        to: str = "criteria",
        index: int | None = None,
    ) -> Response:
        """`show` gives the form again, with its `error` or its `preview`. `to` is the study's page to go on to."""
        try:
            self.check_version(typed.version)
            changed = change()
            checked(changed)
            if not self.plan.problems:  # otherwise each must be mended by itself
                checked_plan(changed, self.vocabulary)
            if typed.then == "preview":
                return show(preview=self.preview(changed, index=index))
            with site_of(self.request).store.writing() as session:
                save_version(session, self.staff.actor, changed, note, after=typed.version)
        except InputError as error:
            return show(error=error)
        return self.go_on(to)

    def go_on(self, to: str) -> Response:
        self.request.app.state.background.wake()
        return redirect(study_path(self.row.id, to))


def typed_lines(text: str) -> str:
    """A browser sends its line ends as two characters, and counts them as one."""
    refuse_long_text(text)
    return "\n".join(line.rstrip() for line in text.replace("\0", "").strip().splitlines())


def _editor(request: Request, staff: Manager, row: OwnStudy) -> StudyEditor:
    site = site_of(request)
    with site.store.reading() as session:
        study = study_version(session, row.id, row.version).study
    return StudyEditor(request, staff, row, study, site.vocabulary())


Editing = Annotated[StudyEditor, Depends(_editor)]
