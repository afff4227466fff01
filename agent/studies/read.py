"""Studies from a file, a folder or an NCT id."""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson

from agent.files.text_files import decode_text
from agent.studies.limits import MAX_FILE_BYTES, MAX_FILE_LINES
from agent.studies.listed import from_listed, load_yaml
from agent.studies.pdf import pdf_text
from agent.studies.registry import NCT_ID, fetch_study, from_v2, from_xml
from agent.studies.text import read_document, read_text
from agent.studies.word import word_text
from model.errors import InputError
from model.study import Study

_DATA = (".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".xml")
_TEXT = (".txt", ".md")
_DOCUMENTS = (".docx", ".pdf")
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)  # left by copying from a page or a chat


def read_studies(*locations: str, registry_url: str = "") -> list[Study]:
    """Every study at these locations, in order. NCT ids need `registry_url`."""
    return distinct(study for location in locations for study in _at(location, registry_url))


def distinct(given: Iterable[Study]) -> list[Study]:
    """One that is given twice counts once."""
    studies = list(dict.fromkeys(given))
    if repeated := [name for name, count in Counter(study.id for study in studies).items() if count > 1]:
        raise InputError(f"Different studies have the same id: {', '.join(repeated[:5])}. Give each its own.")
    return studies


def read_study_file(name: str, content: bytes) -> list[Study]:
    """The studies in a file's content, such as an upload. The name gives the form, and plain text its id."""
    try:
        if studies := list(_parse(Path(name), content)):
            return studies
        raise InputError("It holds no study. Give a registry record, YAML or the text of the criteria.")
    except UnicodeError:
        problem = "It is not text. Save it as plain text."
    except RecursionError:
        problem = "It is nested too deeply to be a study. Check that it is the right file."
    except InputError as error:
        problem = str(error)
    raise InputError(f"{name}: {problem}")


def warnings_about(studies: Iterable[Study]) -> list[str]:
    warnings = []
    for study in studies:
        if all(criterion.is_limit for criterion in study.criteria):
            warnings.append(f"Study {study.id} has no criteria, so it is screened on its title and conditions.")
        if study.registry_status:
            warnings.append(
                f"The registry gives study {study.id} as {study.registry_status}, so it may take no patients. "
                "It is screened all the same, and published as closed to accrual."
            )
    return warnings


def as_amendment(study: Study, given: Study, *, name: str) -> Study:
    """`given` is from the file with this name. A protocol's text holds only criteria, so all else stays."""
    if _suffix(Path(name)) not in _TEXT + _DOCUMENTS or given.id != " ".join(_unzipped(Path(name)).stem.split()):
        return replace(given, id=study.id)
    nothing_written = Study(study.id, study.title or given.title, given.criteria, study.conditions)
    kept = ("summary", "phase", "healthy_volunteers", "policy", "registry_status")
    return replace(nothing_written, **{field: getattr(study, field) for field in kept})


def _at(location: str, registry_url: str) -> list[Study]:
    path = Path(location)
    is_page = "clinicaltrials.gov/" in location.lower()  # people paste the address of a study's page
    found = NCT_ID.search(location) if is_page else NCT_ID.fullmatch(location.strip())
    if registry_url and found and not path.exists():
        return [fetch_study(found[0], registry_url=registry_url)]
    if not path.is_dir():
        return _in_file(path)
    files = [file for file in sorted(path.iterdir()) if file.is_file() and not file.name.startswith((".", "~$"))]
    # Text beside structured studies is a read-me or a list of patients, not a protocol.
    chosen = [f for f in files if _suffix(f) in _DATA] or [f for f in files if _suffix(f) in _TEXT + _DOCUMENTS]
    if not chosen:
        raise InputError(f"The folder {path} holds no study. Put {', '.join(_DATA + _TEXT + _DOCUMENTS)} files in it.")
    return [study for file in chosen for study in _in_file(file)]


def _suffix(path: Path) -> str:
    return _unzipped(path).suffix.lower()


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _in_file(path: Path) -> list[Study]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise InputError(f"There is no study at {path}. Give a file, a folder or an id like NCT01234567.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}. Check the file.") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} holds more than {MAX_FILE_BYTES // 10**6} MB. Split it into smaller files.")
    return read_study_file(str(path), content)


def _parse(path: Path, content: bytes) -> Iterator[Study]:
    suffix = _suffix(path)
    if suffix in _DOCUMENTS:
        yield read_document((pdf_text if suffix == ".pdf" else word_text)(content), id=_unzipped(path).stem)
        return
    if suffix in (".doc", ".rtf", ".odt", ".pages"):
        raise InputError("This kind of document is not read. Save it as .docx or PDF.")
    if suffix in (".zip", ".csv", ".xlsx"):
        raise InputError("Archives and tables are not read. Give the registry's JSON, unzipped, or YAML or text.")
    if suffix == ".xml":
        yield from_xml(content)
        return
    text = decode_text(content).replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_FILE_LINES:
        raise InputError(f"It has more than {MAX_FILE_LINES:,} lines. Split it into smaller files.")
    text = _FENCE.sub("", text)
    if suffix in (".json", ".jsonl", ".ndjson") or (suffix not in _DATA and text.lstrip().startswith("{")):
        documents = _load_json(text)
    elif suffix in _DATA or re.match(r"(?s)(.*\n)?id: ", text[:500]):
        documents = load_yaml(text)
    else:
        yield read_text(text, id=_unzipped(path).stem)
        return
    for document in documents:
        yield from _in_document(document)


def _load_json(text: str) -> Iterator[Any]:
    try:
        yield orjson.loads(text)
    except orjson.JSONDecodeError as whole:
        for line in re.finditer(r"\S.*", text):
            try:
                yield orjson.loads(line[0])
            except orjson.JSONDecodeError as error:
                above = text[: line.start()]
                at, problem = (above.count("\n") + 1, error.msg) if above.strip() else (whole.lineno, whole.msg)
                raise InputError(f"The JSON cannot be read at line {at} ({problem}). Correct it.") from None


def _in_document(document: Any) -> Iterator[Study]:
    if isinstance(document, dict) and isinstance(document.get("studies"), list):  # a page of the registry's search
        document = document["studies"]
    for record in document if isinstance(document, list) else [document]:
        if not isinstance(record, dict) or "resourceType" in record:
            raise InputError(
                "It holds no study. Give a registry record, or the keys id, title, inclusion and exclusion."
            )
        yield from_v2(record) if "protocolSection" in record else from_listed(record)
