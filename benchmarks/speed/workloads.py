"""The files that the benchmarks screen."""

import base64
import gzip
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from itertools import chain, cycle, islice
from pathlib import Path
from random import Random

import orjson

from agent.demo import SEED
from agent.demo.charts import generate_patient
from benchmarks.speed.bench import AS_OF
from fhir_adapters.resources.references import Json
from model.reading.notes.phrases import split_phrases

_SENTENCES_A_NOTE = 40
_NOTES_A_CHART = 5
_NEW_SENTENCES = 10


def write_studies(path: Path, registry: Path, which: slice) -> Path:
    with gzip.open(registry) as lines:
        path.write_bytes(b"".join(list(lines)[which]))
    return path


def write_charts(path: Path, count: int, *, notes: bool, length: int = 1, first: int = 0) -> Path:
    """Invented charts, no two alike. One of `length` 10 holds the records of ten patients."""
    charts = (_joined(range(n * length, (n + 1) * length), notes) for n in range(first, first + count))
    return _write(path, chain.from_iterable(charts))


def write_sample(folder: Path, source: Path, which: slice) -> Path:
    """Some of the patients of a bulk export, with the records that are about them."""
    folder.mkdir()
    with gzip.open(source / "Patient.ndjson.gz") as lines:
        chosen = {f"Patient/{orjson.loads(line)['id']}" for line in list(lines)[which]}
    for path in source.glob("*.ndjson.gz"):
        with gzip.open(path) as lines:
            resources = map(orjson.loads, lines)
            own = (r for r in resources if r.get("subject", {}).get("reference", f"Patient/{r['id']}") in chosen)
            _write(folder / path.stem, own)
    return folder


def write_long_chart(path: Path, reports: Path, *, notes: int, results: int) -> Path:
    """Ten years of one patient. Each note copies one of their three forward, and adds ten sentences that are new."""
    patient, *records = generate_patient(SEED, 1, AS_OF, notes=True)
    patient.pop("deceasedDateTime", None)
    documents = [each["content"][0]["attachment"]["data"] for each in records if "content" in each]
    labs = [each for each in records if "valueQuantity" in each]
    sentences, random = _fresh_sentences(reports), Random(0)

    def day() -> date:
        return AS_OF - timedelta(days=random.randrange(3650))

    def more() -> Iterator[Json]:
        for number, copied in zip(range(notes), cycle(documents)):
            text = "\n".join([base64.b64decode(copied).decode(), *islice(sentences, _NEW_SENTENCES)])
            yield _document(patient["id"], number, text, day())
        for number, lab in zip(range(results), cycle(labs)):
            amount = lab["valueQuantity"] | {"value": round(lab["valueQuantity"]["value"] * random.gauss(1, 0.05), 2)}
            new = {"id": f"result-{number}", "effectiveDateTime": f"{day()}T09:30:00Z", "valueQuantity": amount}
            yield {name: value for name, value in lab.items() if name != "encounter"} | new

    return _write(path, chain([patient], records, more()))


def write_fresh_notes(path: Path, reports: Path, count: int) -> tuple[Path, Path]:
    """Charts of notes alone in which no phrase comes twice, and a file of those phrases, one a line."""
    sentences, phrases, resources = _fresh_sentences(reports), [], []
    for number in range(count):
        resources.append(patient := generate_patient(SEED, number, AS_OF, notes=False)[0])
        patient.pop("deceasedDateTime", None)
        for note in range(_NOTES_A_CHART):
            text = "\n".join(islice(sentences, _SENTENCES_A_NOTE))
            phrases += (span.of(text) for span in split_phrases(text))
            resources.append(_document(patient["id"], note, text, date(2025, note + 1, 15)))
    listed = path.with_suffix(".txt")
    listed.write_text("\n".join(" ".join(phrase.split()) for phrase in phrases), encoding="utf-8")
    return _write(path, resources), listed


def _joined(numbers: range, notes: bool) -> Iterator[Json]:
    patient, *records = generate_patient(SEED, numbers[0], AS_OF, notes=notes)
    yield from (patient, *records)
    for number in numbers[1:]:
        for record in generate_patient(SEED, number, AS_OF, notes=notes)[1:]:
            if "subject" in record:
                yield record | {"subject": {"reference": f"Patient/{patient['id']}"}}


def _fresh_sentences(reports: Path) -> Iterator[str]:
    """Real reports are too few, so these are walks over their words: each word follows the last as it does there."""
    following: dict[str, list[str]] = defaultdict(list)
    for line in reports.read_bytes().splitlines():
        words = re.sub(r"\*\*\S+", "", orjson.loads(line)["sentence"].lower()).split()  # without the masked names
        for word, then in zip(["", *words], [*words, ""], strict=True):
            following[word].append(then)
    random, seen = Random(0), set[str]()
    while True:
        words = [""]
        while word := random.choice(following[words[-1]]):
            words.append(word)
        sentence = " ".join(words[1:]).capitalize().rstrip(".") + "."
        phrases = [span.of(sentence).lower() for span in split_phrases(sentence)]
        if phrases and seen.isdisjoint(phrases):
            seen.update(phrases)
            yield sentence


def _document(patient: str, number: int, text: str, day: date) -> Json:
    return {
        "resourceType": "DocumentReference",
        "id": f"{patient}-note-{number}",
        "status": "current",
        "subject": {"reference": f"Patient/{patient}"},
        "date": f"{day}T11:00:00Z",
        "content": [{"attachment": {"contentType": "text/plain", "data": base64.b64encode(text.encode()).decode()}}],
    }


def _write(path: Path, resources: Iterable[Json]) -> Path:
    with path.open("wb") as file:
        file.writelines(orjson.dumps(resource) + b"\n" for resource in resources)
    return path
