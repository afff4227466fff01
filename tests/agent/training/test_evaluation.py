import json
import re

import pytest
from typer.testing import CliRunner

from agent.cli.app import app
from agent.training.evaluation import Share
from model.errors import InputError

RESULTS = [("a", "candidate", 0.9), ("b", "excluded", 0.2), ("c", "eligible_later", 0.5), ("d", "not_relevant", 0.1)]
LABELS = "patient,study,label\na,s,eligible\nb,s,eligible\nc,s,ineligible\nd,s,not_relevant\n"


@pytest.fixture
def evaluate(tmp_path):
    def run(labels):
        lines = (
            json.dumps({"patient": p, "study": "s", "outcome": outcome, "score": score})
            for p, outcome, score in RESULTS
        )
        (tmp_path / "results.jsonl").write_text("\n".join(lines))
        (tmp_path / "labels.csv").write_text(labels)
        files = [str(tmp_path / name) for name in ("results.jsonl", "labels.csv")]
        return CliRunner().invoke(app, ["evaluate", *files], catch_exceptions=False).output

    return run


@pytest.mark.parametrize(
    "line",
    ["Eligible patients listed +0.500 +1 of 2", "Eligible patients ruled out +0.500", "AUROC within a study +0.750"],
)
def test_the_figures(evaluate, line):
    assert re.search(line, evaluate(LABELS))


def test_an_eligible_patient_whom_the_results_lack_counts_as_missed(evaluate):
    output = evaluate(LABELS + "e,s,eligible\n")
    assert re.search("Eligible patients listed +0.333", output)
    assert "lack 1 of 5" in output


def test_labels_as_a_spreadsheet_saves_them_give_the_same(evaluate):
    saved = "\ufeffOur audit\r\n\r\nPatient ID;Study;Eligible\r\nPatient/a;s;Yes\r\nb;s;YES\r\nc;s;No\r\nd;s;no\r\n"
    assert evaluate(saved) == evaluate(LABELS)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (LABELS + "e,s,maybe\n", "line 6 .* not understood"),
        (LABELS + "a,s,ineligible\n", "Line 6 .* contradicts"),
        ("patient,study,label\nz,s,eligible\n", "No labelled pair"),
    ],
)
def test_labels_that_cannot_be_used_say_why(evaluate, labels, message):
    with pytest.raises(InputError, match=message):
        evaluate(labels)


@pytest.mark.parametrize(("share", "interval"), [(Share(8, 10), (0.490, 0.943)), (Share(0, 0), (0, 1))])
def test_wilsons_interval(share, interval):
    assert share.interval == pytest.approx(interval, abs=0.001)
