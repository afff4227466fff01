"""Has the site's language model draft a study's plan."""

from contextlib import closing

from agent.language_model.approval import approved
from agent.runs.site import Site
from agent.runs.study_changes import save_version
from agent.store.audit import Actor
from model.drafters.language_model import Draft, drafted
from model.learned.language_model.task import Use
from model.study import Study


def draft_plan(site: Site, study: Study) -> Draft:
    """Nothing is stored."""
    with closing(approved(site.store, site.settings.language_model, Use.DRAFTING).connect()) as server:
        return drafted(study, server, site.vocabulary())


def save_draft(site: Site, actor: Actor, draft: Draft, *, after: int) -> int:
    """As the version that follows `after`. Returns the study's version."""
    note = f"drafted by the language model {site.settings.language_model.name}"
    with site.store.writing() as session:
        return save_version(session, actor, draft.study, note, after=after).version
