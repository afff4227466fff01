"""How large a study may be. Each limit is several times the largest that the registry holds."""

from dataclasses import replace

from model.errors import InputError
from model.policy import Policy
from model.study import Study

MAX_FILE_BYTES = 200_000_000  # unpacked; whole registry records are about 20 kB each
MAX_FILE_LINES = 10_000_000
MAX_YAML_BYTES = 2_000_000
MAX_YAML_VALUES = 50_000
MAX_XML_TAGS = 1_000_000
MAX_WORD_BYTES = 100_000_000  # unpacked, with its pictures
MAX_WORD_TEXT_BYTES = 20_000_000  # its XML
MAX_PDF_PAGES = 500
MAX_PDF_DRAWING_BYTES = 20_000_000
MAX_DOCUMENT_LINES = 50_000
MAX_TEXT_LINES = 20_000
MAX_TEXT_CHARACTERS = 200_000
MAX_CRITERIA = 1_000


def refuse_long_text(text: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS or text.count("\n") > MAX_TEXT_LINES:
        raise InputError(
            f"The criteria are longer than {MAX_TEXT_CHARACTERS:,} characters or {MAX_TEXT_LINES:,} lines. "
            "Give only the eligibility section."
        )


def checked(study: Study) -> Study:
    if len(study.criteria) > MAX_CRITERIA:
        raise InputError(
            f"Study {study.id} has more than {MAX_CRITERIA:,} criteria. Give only the eligibility section."
        )
    refuse_long_text("".join(criterion.text for criterion in study.criteria))
    Policy().changed(study.policy)
    return replace(
        study,
        id=_storable(study.id),
        title=_storable(study.title),
        conditions=tuple(filter(None, map(_storable, study.conditions))),
        criteria=tuple(replace(each, text=each.text.replace("\0", "")) for each in study.criteria),
    )


def _storable(name: str) -> str:
    """Fixed-width exports pad with NULs, which PostgreSQL refuses."""
    return " ".join(name.replace("\0", "").split())
