import shutil

import huggingface_hub
import pytest

from model.encoder.encoder import Encoder
from model.encoder.files import find_encoder
from model.errors import InputError, TrialsieveError
from model.profiles import MINILM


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
