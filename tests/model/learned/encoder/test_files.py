import shutil

import huggingface_hub
import pytest

from model.errors import InputError, TrialsieveError
from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import find_encoder
from model.learned.profiles import MINILM, PROFILES, REVISIONS


@pytest.fixture
def no_hub(monkeypatch):
    def refuse(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "snapshot_download", refuse)


def test_a_model_that_cannot_be_downloaded_names_the_way_out(no_hub):
    with pytest.raises(TrialsieveError, match=r"nobody/nothing .* cannot be downloaded.*models fetch"):
        find_encoder("nobody/nothing")


def test_a_cached_model_needs_no_hub(models, no_hub):
    assert find_encoder(MINILM).fingerprint == models.ranker.encoder.files.fingerprint


def test_a_folder_of_fetched_models_is_the_only_place_looked_in(models, tmp_path):
    with pytest.raises(InputError, match="holds no encoder"):
        find_encoder(MINILM, tmp_path)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "vocab.txt"])
def test_a_folder_that_lacks_a_file_is_refused(bert, tmp_path, name):
    with pytest.raises(InputError, match="holds no encoder"):
        find_encoder(str(shutil.copytree(bert, tmp_path / "copy", ignore=shutil.ignore_patterns(name))))


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_a_copy_that_was_cut_short_is_one_clear_error(bert, on_cpu, tmp_path, name):
    folder = shutil.copytree(bert, tmp_path / "copy")
    (folder / name).write_bytes((bert / name).read_bytes()[:200])
    with pytest.raises(TrialsieveError, match="damaged"):
        Encoder(find_encoder(str(folder)), on_cpu).sentences(["gout"])


def test_a_cased_vocabulary_is_not_lowercased(bert):
    assert find_encoder(str(bert)).tokenizer.encode("The the").tokens[1:3] == ["The", "the"]


@pytest.mark.parametrize(
    ("name", "revision"),
    [(MINILM, REVISIONS[MINILM]), (f"{MINILM}@{'a' * 40}", "a" * 40), ("site/own", None)],
)
def test_a_model_is_fetched_at_its_pinned_commit_or_the_commit_is_told(bert, monkeypatch, caplog, name, revision):
    asked = []

    def download(repository, *, revision, **_):
        asked.append((repository, revision))
        return str(bert)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert "@" not in find_encoder(name).label
    assert asked == [(name.partition("@")[0], revision)]
    assert (f"site/own@{bert.name}" in caplog.text) is (revision is None)


def test_every_model_of_a_profile_is_pinned():
    assert {name for each in PROFILES.values() for name in (each.encoder, each.training_encoder)} <= set(REVISIONS)
