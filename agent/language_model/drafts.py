"""Has the site's language model draft a study's plan."""

from contextlib import closing

from agent.language_model.approval import approved
from agent.runs.site import Site
from model.language_model.drafting import Draft, drafted
from model.language_model.task import Use
from model.study import Study


def draft_plan(site: Site, study: Study) -> Draft:
    """Nothing is stored."""
    with closing(approved(site.store, site.settings.language_model, Use.DRAFTING).connect()) as server:
        return drafted(study, server, site.vocabulary())
