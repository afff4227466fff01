"""The site's research opt-out list, read afresh for each run."""

from datetime import date

from agent.tables import ID_HEADERS, MRN_HEADERS, read_list
from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings
from model.errors import InputError


def load_privacy(settings: PrivacySettings, as_of: date | None = None) -> PrivacySettings:
    """The settings to open a source with. Raises OptOutsUnreadable, after which nothing new may be published."""
    path = settings.opt_out_list
    if path is None:
        return settings.for_run(as_of=as_of)
    try:  # a table may have a column of each, and either one identifies the patient
        listed = read_list(path, ID_HEADERS + MRN_HEADERS) + read_list(path, MRN_HEADERS + ID_HEADERS)
    except InputError as error:
        raise OptOutsUnreadable(f"The opt-out list cannot be read, so nobody was screened. {error}") from None
    return settings.for_run(listed=listed, as_of=as_of)
