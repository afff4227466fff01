"""The manual's examples, run as they are written. Those that never return, or need a container engine, are not."""

import json
import shutil
from contextlib import nullcontext

import pytest

from tests.agent.hospital import WARD, trialsieve
from tests.agent.manual.pages import ROOT, block_with, blocks, commands, run
from tests.services import postgres_database

STUDY = "id: BP\ntitle: Hypertension\ninclusion: [Hypertension]\nexclusion: [History of stroke]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Holds the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.yaml").write_text(STUDY)
    (tmp_path / "charts").mkdir()
    (tmp_path / "charts" / "ward.ndjson").write_text("\n".join(map(json.dumps, WARD)))
    return tmp_path


@pytest.fixture
def models(screener, monkeypatch):
    monkeypatch.setattr("model.screener.load_screener", lambda *_: screener)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_path_from_an_empty_store_leads_to_a_list(database, models, monkeypatch, folder):
    page = "docs/first-list.md"
    (folder / "study.yaml").write_text(blocks(page, "yaml")[0])
    lines = [words for block in blocks(page, "sh") for words in commands(block) if words[0] == "trialsieve"]
    lines = [words for words in lines if words[1] not in ("demo", "serve", "scheduler")]
    with postgres_database() if database == "postgresql" else nullcontext() as url:
        if url:
            monkeypatch.setenv("TRIALSIEVE_STORE__URL", url)
        listing = run(lines)[lines.index(["trialsieve", "candidates"])]
    assert {line.split()[1] for line in listing.splitlines()[1:]} == {"ann", "bea"}


def test_the_python_example_prints_the_candidates(models, capsys):
    exec(blocks("docs/interfaces.md", "python")[0], {})
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[::3]] == ["ann", "bea"]
    assert lines[1:3] == ["  met: Hypertension", "  not_met: History of stroke"]


def test_the_example_study_is_understood(folder):
    (folder / "gout.yaml").write_text(blocks("docs/studies.md", "yaml")[0])
    assert "4 understood in full" in trialsieve("study", "show", "gout.yaml")


def test_a_demo_study_is_shown(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert "population:" in run(block_with("docs/studies.md", "study show"))[0]


def test_the_example_code_map_is_imported(folder):
    (folder / "map.csv").write_text(blocks("docs/terminology.md", "csv")[0])
    assert "Imported 2 codes" in trialsieve("vocabulary", "import", "--map", "map.csv")


def test_labelled_pairs_are_screened_and_evaluated(models, folder):
    (folder / "studies").mkdir()
    shutil.copy("study.yaml", "studies")
    (folder / "labels.csv").write_text("patient,study,label\nann,BP,eligible\ncal,BP,ineligible\n")
    assert "AUROC" in run(block_with("docs/training.md", "--pairs"))[-1]
