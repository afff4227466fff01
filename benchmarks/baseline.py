"""The script that Trialsieve's speed is measured against: what one would write in an afternoon.

    python -m benchmarks.baseline --source FOLDER --study STUDIES.jsonl --output RESULTS.jsonl

It ranks patients by the phrase ranker's published matching score, and does nothing else. Every phrase of every chart is
encoded by sentence-transformers in fp32, with no cache. It evaluates no rule. It imports nothing of Trialsieve, so
that no change to the product can move it.
"""

import argparse
import base64
import gzip
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_CODED = {"Condition": "code", "Procedure": "code", "MedicationRequest": "medicationCodeableConcept"}
_PHRASE_END = re.compile(r"\n|(?<=[,;.])\s+")
_ITEM_START = re.compile(r"\n\s*\n|\n\s*(?:\d+\.|[•*-])\s+|~")
_INCLUSION, _EXCLUSION = (re.compile(rf"{word} criteria\s*:?", re.IGNORECASE) for word in ("inclusion", "exclusion"))

Encode = Callable[[list[str]], np.ndarray]  # texts to unit vectors


@dataclass(frozen=True, slots=True)
class Criteria:
    inclusion: Sequence[str]
    exclusion: Sequence[str]


def read_phrases(folder: Path) -> dict[str, list[str]]:
    """By patient, from a folder of NDJSON: the notes, and the names of diagnoses, procedures and drugs."""
    patients: list[str] = []
    phrases: dict[str, list[str]] = {}
    for path in sorted(folder.glob("*.ndjson*")):
        for resource in _json_lines(path):
            if resource["resourceType"] == "Patient":
                patients.append(resource["id"])
            elif text := _text_of(resource):
                own = phrases.setdefault(resource["subject"]["reference"].rpartition("/")[2], [])
                own += (phrase for phrase in map(str.strip, _PHRASE_END.split(text)) if len(phrase) > 3)
    return {patient: phrases.get(patient) or [""] for patient in patients}


def read_criteria(path: Path) -> dict[str, Criteria]:
    """By study, from the registry's records or from records with the lists `inclusion` and `exclusion`."""
    studies = {}
    for record in _json_lines(path):
        if protocol := record.get("protocolSection"):
            text = protocol.get("eligibilityModule", {}).get("eligibilityCriteria", "")
            before, after = (*_EXCLUSION.split(text, maxsplit=1), "")[:2]
            criteria = Criteria(_items(_INCLUSION.sub("", before)), _items(after))
            studies[protocol["identificationModule"]["nctId"]] = criteria
        else:
            studies[record["id"]] = Criteria(record["inclusion"], record["exclusion"])
    return studies


def matching_scores(phrases: Mapping[str, list[str]], studies: Mapping[str, Criteria], encode: Encode) -> np.ndarray:
    """[patients, studies]. A criterion scores its nearest phrase, scaled from 0 to 1 over the cohort."""
    texts = sorted({text for study in studies.values() for text in (*study.inclusion, *study.exclusion)})
    row_of, vectors = {text: row for row, text in enumerate(texts)}, encode(texts)  # [criteria, width]
    signs = np.zeros((len(texts), len(studies)))  # [criteria, studies]
    for column, study in enumerate(studies.values()):
        for sign, section in ((1, study.inclusion), (-1, study.exclusion)):
            for text in section:
                signs[row_of[text], column] += sign
    nearest = np.array([(encode(own) @ vectors.T).max(axis=0) for own in phrases.values()])  # [patients, criteria]
    nearest -= nearest.min(axis=0)
    return len(phrases) * (nearest / nearest.max(axis=0).clip(min=1e-9)) @ signs


def _json_lines(path: Path) -> Iterator[Any]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        yield from (json.loads(line) for line in lines)


def _text_of(resource: dict[str, Any]) -> str:
    if resource["resourceType"] == "DocumentReference":
        return base64.b64decode(resource["content"][0]["attachment"]["data"]).decode()
    concept = resource.get(_CODED.get(resource["resourceType"], ""), {})
    return concept.get("text") or concept.get("coding", [{}])[0].get("display", "")


def _items(section: str) -> list[str]:
    """At blank lines and bullets, or at every line if the section has few of those."""
    if len(pieces := _ITEM_START.split(section)) < 3:
        pieces = section.split("\n")
    return [" ".join(piece.split()).lstrip("*- ") for piece in pieces if len(piece.strip()) > 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--source", type=Path, required=True, help="a folder of NDJSON")
    parser.add_argument("--study", type=Path, required=True, help="JSON Lines, a study to a line")
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    phrases, studies = read_phrases(options.source), read_criteria(options.study)
    if not phrases:
        parser.error(f"{options.source} holds no NDJSON file with a Patient")

    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(ENCODER)
    scores = matching_scores(phrases, studies, lambda texts: model.encode(texts, normalize_embeddings=True))
    with options.output.open("w", encoding="utf-8") as output:
        for patient, row in zip(phrases, scores.tolist(), strict=True):
            for study, score in zip(studies, row, strict=True):
                output.write(json.dumps({"patient": patient, "study": study, "score": score}) + "\n")


if __name__ == "__main__":
    main()
