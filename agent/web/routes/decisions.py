"""The forms on a patient's page. One that is refused comes back with what was typed, so nobody's words are lost."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from agent.store.decisions import EditConflictError
from agent.store.tables.results import DecisionRow
from agent.store.views import Key, find_line
from agent.web.access import Coordinator, OwnPatient, ThisSite, Typed
from agent.web.actions import Editor, editing
from agent.web.decision_form import DecisionForm
from agent.web.paths import query, study_path
from agent.web.rendering import redirect
from agent.web.routes.patient import patient_page
from agent.web.routes.worklist import Chosen
from agent.web.typed import typed_day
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

    def save(self, version: int, edit: Callable[[Editor], None], *, onward: str = "", **typed: object) -> Response:
        study_id, key = self.worklist.study_id, self.line.patient.key
        try:
            with editing(self.site, self.staff.actor, self.line.result, version) as editor:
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

    def following(self, **more: object) -> str:
        with self.site.store.reading() as session:
            return self.path(self.worklist.place_of(session, self.line.patient.key).next, ahead=0, **more)

    def refuse_unseen_flag(self, editor: Editor, seen: str) -> None:
        """A run raises a flag without moving the version on, and both a status and a dismissal would clear it."""
        decision = editor.session.get(DecisionRow, (self.worklist.study_id, self.line.patient.key))
        if decision and decision.flag and decision.flag.split() != seen.split():
            raise EditConflictError("New evidence has just come in. Look at the flag, then repeat your change.")


Submission = Annotated[_Submission, Depends()]
Version = Annotated[Key, Form()]


@router.post("/status")
def decide(form: Submission, typed: Annotated[DecisionForm, Form()]) -> Response:
    """The status, the assignee and a comment are one form, so whichever button is pressed saves them all."""
    choice, assignee = typed.new_choice(), typed.new_assignee()

    def edit(editor: Editor) -> None:
        if choice:
            form.refuse_unseen_flag(editor, typed.flag)
            editor.set_status(
                choice.stage,
                reason=choice.reason,
                code=choice.code,
                criterion=choice.criterion,
                until=typed_day(choice.until),
                on=typed_day(choice.on),
                today=form.site.today(),
            )
        if assignee is not None:
            editor.assign(assignee)
        if typed.comment.strip():
            editor.comment(typed.comment)

    key = form.line.patient.key
    saved = {"saved": key} if choice else {}
    onward = form.following(**saved) if typed.then == "next" else form.path(key, **saved)
    return form.save(typed.version, edit, onward=onward, choice=choice, assignee=assignee, comment=typed.comment)


@router.post("/correction")
def correct(
    form: Submission,
    version: Version,
    criterion: Typed,
    verdict: Annotated[Verdict | Literal["none"], Form()],
    reason: Typed = "",
) -> Response:
    def edit(editor: Editor) -> None:
        editor.correct(criterion, None if verdict == "none" else verdict, reason=reason)

    return form.save(version, edit, criterion=criterion, verdict=verdict, grounds=reason)


@router.post("/flag")
def dismiss_flag(form: Submission, version: Version, flag: Typed = "") -> Response:
    def edit(editor: Editor) -> None:
        form.refuse_unseen_flag(editor, flag)
        editor.dismiss_flag(flag)

    return form.save(version, edit)
