import json
import tomllib

import pytest
from typer.testing import CliRunner

from agent.cli.app import app
from fhir_adapters.server.client import FhirClient
from tests.mock_ehr import MockEhr
from tests.mock_ehr.sign_in import CLIENT_ID


@pytest.mark.parametrize("algorithm", ["RS384", "es384"])
def test_the_printed_settings_sign_in_once_the_jwks_is_registered(home, algorithm):
    printed = CliRunner().invoke(app, ["keys", "--algorithm", algorithm]).output
    key = tomllib.loads(printed[printed.index("[ehr]") :])["ehr"]["private_key"]
    (public,) = json.loads((home / "keys/jwks.json").read_text())["keys"]
    assert public["alg"] == algorithm.upper() and "d" not in public
    with MockEhr(mode="epic") as ehr:
        ehr.sign_in.keys = [public]
        with FhirClient(ehr.url, ehr.settings(client_id=CLIENT_ID, private_key=key), reads=["Patient"]) as client:
            assert client.sign_in.token() in ehr.sign_in.issued


def test_the_key_is_private_and_never_overwritten(tmp_path):
    command, key = ["keys", "--algorithm", "ES384", "--folder", str(tmp_path)], tmp_path / "private.pem"
    CliRunner().invoke(app, command)
    before = key.read_bytes()
    assert "Kept" in CliRunner().invoke(app, command).output
    assert (key.read_bytes(), key.stat().st_mode & 0o777) == (before, 0o600)
