"""The forms on a patient's page. One that is refused comes back with what was typed, so nobody's words are lost."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from agent.store.decisions import EditConflictError
from agent.store.tables.results import DecisionRow, StaffStatus
from agent.store.views import Key, find_line
from agent.web.access import Coordinator, OwnPatient, ThisSite, Typed
from agent.web.actions import Editor, editing
from agent.web.paths import query, study_path
from agent.web.rendering import redirect
from agent.web.routes.patient import patient_page
from agent.web.routes.worklist import Chosen
from model.errors import InputError
from model.screening import Verdict

router = APIRouter(prefix="/studies/{study_id}/patients/{key}")


@dataclass
class _Submission:
    request: Request
    site: ThisSite
    staff: Coordinator
    line: OwnPatient
    worklist: Chosen
    version: Annotated[Key, Form()]
    flag: Typed = ""  # as the page showed it

    def save(self, edit: Callable[[Editor], None], *, onward: str = "", **typed: object) -> Response:
        study_id, key = self.worklist.study_id, self.line.patient.key
        try:
            with editing(self.site, self.staff.actor, self.line.result, self.version) as editor:
                edit(editor)
        except InputError as error:
            with self.site.store.reading() as session:
                latest = find_line(session, study_id, key) or self.line
            status = 409 if isinstance(error, EditConflictError) else 400
            return patient_page(
                self.request, self.staff, latest, self.worklist, status=status, error=str(error), typed=typed
            )
        self.request.app.state.background.wake()
        return redirect(onward or self.path(key))

    def path(self, key: int | None, **more: object) -> str:
        """Of a patient, or else of the list."""
        rest = ("patients", key) if key else ()
        return study_path(self.worklist.study_id, *rest) + query(self.worklist.selection, **more)

    def following(self) -> int | None:
        """If a correction has taken the patient out of the view, its first."""
        with self.site.store.reading() as session:
            keys, key = self.worklist.keys(session), self.line.patient.key
        return next(iter(keys[keys.index(key) + 1 :] if key in keys else keys), None)

    def refuse_unseen_flag(self, editor: Editor) -> None:
        """A run raises a flag without moving the version on, and both a status and a dismissal would clear it."""
        decision = editor.session.get(DecisionRow, (self.worklist.study_id, self.line.patient.key))
        if decision and decision.flag and decision.flag.split() != self.flag.split():
            raise EditConflictError("New evidence has just come in. Look at the flag, then repeat your change.")


Submission = Annotated[_Submission, Depends()]


@router.post("/status")
def set_status(
    form: Submission,
    status: Annotated[StaffStatus | Literal["none"], Form()],
    reason: Typed = "",
    until: Annotated[date | None, Form()] = None,
    then: Annotated[Literal["next", "stay"], Form()] = "stay",
) -> Response:
    def edit(editor: Editor) -> None:
        form.refuse_unseen_flag(editor)
        editor.set_status(None if status == "none" else status, reason=reason, until=until, today=form.site.today())

    key = form.line.patient.key
    onward = form.path(form.following() if then == "next" else key, saved=key)
    return form.save(edit, onward=onward, status=status, reason=reason, until=until)


@router.post("/correction")
def correct(
    form: Submission,
    criterion: Typed,
    verdict: Annotated[Verdict | Literal["none"], Form()],
    reason: Typed = "",
) -> Response:
    def edit(editor: Editor) -> None:
        editor.correct(criterion, None if verdict == "none" else verdict, reason=reason)

    return form.save(edit, criterion=criterion, verdict=verdict, grounds=reason)


@router.post("/assignee")
def assign(form: Submission, assignee: Typed = "") -> Response:
    return form.save(lambda editor: editor.assign(assignee))


@router.post("/comment")
def comment(form: Submission, text: Typed = "") -> Response:
    return form.save(lambda editor: editor.comment(text), comment=text)


@router.post("/flag")
def dismiss_flag(form: Submission) -> Response:
    def edit(editor: Editor) -> None:
        form.refuse_unseen_flag(editor)
        editor.dismiss_flag(form.flag)

    return form.save(edit)
