"""A study's wording as a form brings it: by its NCT id, in a file, or pasted."""

from typing import Literal

from fastapi import UploadFile
from pydantic import BaseModel

from agent.studies.read import read_study_file
from agent.studies.registry import NCT_ID, fetch_study
from agent.studies.text import read_text
from model.errors import InputError
from model.study import Study

_PASTED = "pasted"


class Source(BaseModel):
    source: Literal["registry", "file", "text"] = "registry"
    nct_id: str = ""
    file: UploadFile | None = None
    text: str = ""

    @property
    def file_name(self) -> str:
        """Pasted text counts as a text file."""
        return {"text": f"{_PASTED}.txt", "file": (self.file and self.file.filename) or ""}.get(self.source, "")

    def read(self, registry_url: str, *, title: str = "") -> Study:
        if self.source == "text":
            return read_text(self.text, id=_PASTED, title=title)
        if self.source == "registry":
            if not (found := NCT_ID.search(self.nct_id)):  # people paste the record's whole address
                raise InputError("That is not an NCT id. Give NCT and eight digits, such as NCT01234567.")
            return fetch_study(found[0], registry_url=registry_url)
        if not (self.file and self.file.filename):
            raise InputError("No file came with the form. Choose one.")
        study, *others = read_study_file(self.file.filename, self.file.file.read())
        if others:
            raise InputError(
                "The file holds several studies. Give one, or have them added with `trialsieve study add`."
            )
        return study


def typed_conditions(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(";"))))
