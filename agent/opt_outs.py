"""The site's research opt-out list, read afresh for each run."""

from datetime import date

from agent.opt_out_list import read_opt_out_list
from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings
from model.errors import InputError


def load_privacy(settings: PrivacySettings, as_of: date | None = None) -> PrivacySettings:
    """The settings to open a source with. Raises OptOutsUnreadable, after which nothing new may be published."""
    path = settings.opt_out_list
    if path is None:
        return settings.for_run(as_of=as_of)
    try:
        listed = [each for entry in read_opt_out_list(path) for each in entry.identifiers]
    except InputError as error:
        raise OptOutsUnreadable(f"The opt-out list cannot be read, so nobody was screened. {error}") from None
    return settings.for_run(listed=listed, as_of=as_of)
