"""Has the site's language model draft what the grammar could not read in a study."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from agent.language_model.drafts import draft_plan, save_draft
from agent.web.access import ThisSite
from agent.web.study_edits import Edit, Editing
from model.errors import InputError
from model.learned.language_model.task import ModelUnavailable

router = APIRouter(prefix="/studies/{study_id}")


@router.post("/draft")
def draft(site: ThisSite, editor: Editing, typed: Annotated[Edit, Form()]) -> Response:
    try:
        editor.check_version(typed.version)
        drafted = draft_plan(site, editor.study)
        save_draft(site, editor.staff.actor, drafted, after=typed.version)
    except (InputError, ModelUnavailable) as error:
        return editor.page("drafted.html", error=InputError(str(error)), draft=None)
    editor.request.app.state.background.wake()
    return editor.page("drafted.html", draft=drafted)
