"""How often a criterion's labelled evidence is among the first five passages, and what each signal adds to that."""

from collections import defaultdict
from pathlib import Path
from statistics import mean

from agent.runs.site import Site
from agent.studies.read import read_studies
from benchmarks.language_model.sets import AS_OF, PARTS, is_set_aside, read_lines, screened
from fhir_adapters.files import FileSource
from model.judges.language_model import is_open
from model.learned.retrieval import WEIGHTS, ChartIndex
from model.plan.compile import compile_plan
from model.reading.chart import read_chart

_FIRST = 5
_STOCK_SENTENCE = "The patient will provide informed consent"
_CHOICES = {
    "as shipped": WEIGHTS,
    **{f"without {left}": {name: w for name, w in WEIGHTS.items() if name != left} for left in WEIGHTS},
    "the latest five": {"rules": 0.0},
}


def report(site: Site, data: Path) -> None:
    screener = site.screener()
    for name, as_of in AS_OF.items():
        folder, labels = data / "judged" / name, defaultdict(list)
        studies = {study.id: study for study in read_studies(str(folder / "studies.jsonl.gz"))}
        for label in read_lines(folder / "labels.jsonl"):
            if evidence := [_plain(each) for each in label["evidence"] if not each.startswith(_STOCK_SENTENCE)]:
                labels[label["patient"]].append(label | {"evidence": evidence})
        rows, screenings = [], screened(site, folder)
        with FileSource(folder / "fhir") as source:
            for chart in source.charts(labels):
                index = ChartIndex(read_chart(chart, screener.vocabulary, as_of), screener.models)
                for label in labels[chart.patient.id]:
                    study = studies[label["study"]]
                    screening = screenings[chart.patient.id, study.id]
                    at = [(each.section, each.text) for each in study.criteria].index((label["section"], label["text"]))
                    planned, judgment = compile_plan(study, screener.vocabulary).rules[at], screening.criteria[at]
                    found = {
                        choice: _holds(index.bearing_on(planned, judgment, weights)[:_FIRST], label["evidence"])
                        for choice, weights in _CHOICES.items()
                    }
                    rows.append((is_set_aside(chart.patient.id), is_open(judgment), found))
        for part, sides in PARTS.items():
            own = [found for aside, is_asked, found in rows if is_asked and aside in sides]
            figures = ", ".join(f"{choice} {mean(each[choice] for each in own):.2f}" for choice in _CHOICES)
            print(f"{name}, {part}, {len(own)} open criteria: {figures}")
        print(f"{name}, all {len(rows)} criteria with evidence: {mean(found['as shipped'] for *_, found in rows):.2f}")


def _holds(items: list, evidence: list[str]) -> bool:
    """A label gives a fragment of a sentence, or a sentence that is here two. A passage of two words is no match."""
    texts = [_plain(item.text) for item in items]
    return any(each in text or (len(text) >= 12 and text in each) for text in texts for each in evidence)


def _plain(text: str) -> str:
    return " ".join(text.lower().split())
