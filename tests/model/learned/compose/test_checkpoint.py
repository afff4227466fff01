from dataclasses import replace

import pytest

from model.errors import InputError
from model.learned.compose.checkpoint import SHIPPED, Checkpoint
from model.learned.compose.matcher import Matcher
from model.learned.compose.network import load_network
from model.learned.models import load_models


def altered(models, path, **changes):
    shipped = models.checkpoint
    Checkpoint.write(path, shipped.weights(), replace(shipped.provenance, **changes))
    return load_models(replace(models.settings, checkpoint=path), models.vocabulary)


def test_the_shipped_checkpoint_is_small_and_names_its_data():
    assert SHIPPED.stat().st_size < 20_000_000
    assert "Synthea" in Checkpoint.read(SHIPPED).provenance.data


@pytest.mark.parametrize(
    ("change", "message"),
    [({"vocabulary_version": "0"}, "vocabulary version 0"), ({"encoder_fingerprint": "0ther"}, "with weights 0ther")],
)
def test_a_mismatch_is_refused(models, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        altered(models, tmp_path / "altered", **change)


def test_weights_of_another_network_are_refused(models, tmp_path):
    weights = {name: array for name, array in models.checkpoint.weights().items() if "codes" not in name}
    other = Checkpoint.write(tmp_path / "other", weights, models.checkpoint.provenance)
    with pytest.raises(InputError, match="do not fit"):
        Matcher(other, models.compose_encoder, models.vocabulary).encode_criteria(["Gout"])
    with pytest.raises(InputError, match="do not fit"):
        load_network(other, models.compose_encoder.width)


def test_tables_that_have_grown_are_no_mismatch_but_the_version_differs(models, tmp_path):
    assert altered(models, tmp_path / "altered", tables="older").version != models.version


@pytest.mark.parametrize("content", [None, b"", b"not a checkpoint"])
def test_a_file_that_is_no_checkpoint_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match="no COMPOSE checkpoint"):
        Checkpoint.read(tmp_path / "file")
