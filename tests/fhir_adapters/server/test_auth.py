from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from fhir_adapters.server.errors import AccessRefused
from fhir_adapters.server.keys import Algorithm, generate_key, read_key, write_new_key
from fhir_adapters.server.scopes import scopes_for
from model.errors import InputError
from tests.fhir_adapters.server.answers import asked, at, first
from tests.fhir_adapters.server.invented import patient
from tests.mock_ehr import Response
from tests.mock_ehr.sign_in import CLIENT_ID

DISCOVERY = ".well-known/smart-configuration"


@pytest.fixture
def ehr(start):
    return start([patient("p1")], mode="oracle")


@pytest.mark.parametrize(("mode", "scope"), [("epic", "system/Patient.read"), ("oracle", "system/Patient.rs")])
def test_each_algorithm_and_scope_version_signs_in(start, client_of, mode, scope):
    client = client_of(start([patient("p1")], mode=mode))
    assert client.get("Patient/p1").ok
    assert scope in client.sign_in.granted


@pytest.mark.parametrize(
    ("v2", "scopes"),
    [(False, "system/List.read system/Patient.read system/List.write"), (True, "system/List.cruds system/Patient.rs")],
)
def test_scopes_name_each_type(v2, scopes):
    assert scopes_for(["Patient"], ["List"], v2=v2) == scopes.split()


def test_another_key_under_the_registered_id_is_refused(ehr, client_of, tmp_path):
    ehr.settings()
    (tmp_path / "other.pem").write_bytes(generate_key(Algorithm.ES384).as_pem(private=True))
    client = client_of(ehr, private_key=tmp_path / "other.pem", key_id=ehr.sign_in.keys[0]["kid"])
    with pytest.raises(AccessRefused, match=r"invalid_client.*Check client_id"):
        client.get("Patient/p1")


def test_a_relative_token_endpoint_is_read_against_the_base(ehr, client_of):
    smart = requests.get(f"{ehr.url}/{DISCOVERY}", timeout=60).json()
    ehr.intercept = at(DISCOVERY, Response(200, smart | {"token_endpoint": urlsplit(smart["token_endpoint"]).path}))
    assert client_of(ehr).get("Patient/p1").ok


def test_refused_scopes_are_listed(ehr, client_of):
    with pytest.raises(AccessRefused, match=r"allow these scopes.*system/\*.read"):
        client_of(ehr, scopes="system/*.read").get("Patient/p1")


def test_a_token_that_dies_early_is_replaced(ehr, client_of):
    ehr.sign_in.token_uses = 2
    client = client_of(ehr)
    assert [client.get("Patient/p1").status for _ in range(5)] == [200] * 5
    assert len(ehr.sign_in.issued) == 3


@pytest.mark.parametrize("expires_in", [0, "0"])
def test_a_token_is_renewed_before_it_is_refused(ehr, client_of, expires_in):
    ehr.sign_in.expires_in = expires_in
    client = client_of(ehr)
    client.get("Patient/p1"), client.get("Patient/p1")
    assert (len(ehr.sign_in.issued), len(asked(ehr, "Patient/p1"))) == (2, 2)


def test_threads_share_one_token(ehr, client_of):
    ehr.latency, client = 0.02, client_of(ehr)
    with ThreadPoolExecutor(8) as pool:
        assert all(reply.ok for reply in pool.map(client.get, ["Patient/p1"] * 8))
    assert len(ehr.sign_in.issued) == 1


@pytest.mark.parametrize("status", [400, 429, 503])
def test_a_passing_failure_to_sign_in_is_retried_with_a_new_assertion(ehr, client_of, status):
    ehr.intercept = first(Response(status), path="token")
    assert client_of(ehr).get("Patient/p1").ok
    assert len({request.body for request in asked(ehr, "token")}) == 2


def test_the_token_url_is_found_in_an_older_capability_statement(start, client_of):
    ehr = start([patient("p1")], mode="epic")
    uris = {"extension": [{"url": "authorize", "valueUri": "x"}, {"url": "token", "valueUri": ehr.sign_in.token_url}]}
    older = {DISCOVERY: Response(404), "metadata": Response(200, {"rest": [{"security": {"extension": [uris]}}]})}
    ehr.intercept = lambda request: older.get(request.path)
    assert client_of(ehr).get("Patient/p1").ok


def test_a_server_that_names_no_token_url_asks_for_the_setting(ehr, client_of):
    ehr.intercept = at(DISCOVERY, Response(404))
    with pytest.raises(AccessRefused, match="set token_url"):
        client_of(ehr).get("Patient/p1")


def test_a_client_secret_signs_in(ehr, client_of):
    ehr.sign_in.secret = "s3:cr+et/é"
    assert client_of(ehr, client_id=CLIENT_ID, client_secret="s3:cr+et/é").get("Patient/p1").ok


def test_a_secret_goes_in_the_form_where_the_server_wants_that(start, client_of):
    ehr = start()
    smart = ehr.sign_in.configuration() | {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    ehr.intercept = first(Response(200, smart), Response(200, {"access_token": "t"}))
    client_of(ehr, client_id="me", client_secret="s").get("Patient/p1")
    assert parse_qs(asked(ehr, "token")[0].body)[b"client_secret"] == [b"s"]


def test_a_refusal_names_the_one_algorithm_that_the_server_takes(ehr, client_of, tmp_path):
    write_new_key(tmp_path / "key.pem", Algorithm.ES384)
    smart = ehr.sign_in.configuration() | {"token_endpoint_auth_signing_alg_values_supported": ["RS256", "RS384"]}
    ehr.intercept = first(Response(200, smart), *[Response(400, {"error": "invalid_client"})] * 3)
    with pytest.raises(AccessRefused, match="--algorithm RS384"):
        client_of(ehr, private_key=tmp_path / "key.pem").get("Patient/p1")


def test_a_redirect_does_not_carry_the_secret_away(ehr, start, client_of):
    other = start()
    ehr.intercept = at("token", Response(307, headers={"Location": f"{other.origin}/token"}))
    with pytest.raises(AccessRefused):
        client_of(ehr, client_id=CLIENT_ID, client_secret="s").get("Patient/p1")
    assert not other.requests


@pytest.mark.parametrize("token", ["abc", "Bearer abc", " abc\r\n"])
def test_a_static_token_is_sent_however_it_was_pasted(start, client_of, token):
    ehr = start()
    client_of(ehr, token=token).get("Patient/p1")
    assert ehr.requests[0].headers["Authorization"] == "Bearer abc"


def test_a_refused_static_token_is_not_tried_again(ehr, client_of):
    with pytest.raises(AccessRefused, match="refused the token"):
        client_of(ehr, client_id="", token="stale").get("Patient/p1")
    assert len(ehr.requests) == 1


def test_a_key_as_windows_saves_it_is_the_same_key(tmp_path):
    key = generate_key(Algorithm.ES384)
    (tmp_path / "key.pem").write_bytes(b"\xef\xbb\xbf" + key.as_pem(private=True).replace(b"\n", b"\r\n"))
    assert read_key(tmp_path / "key.pem").thumbprint() == key.thumbprint()


@pytest.mark.parametrize("options", [{"private": False}, {"private": True, "password": "x"}])
def test_a_public_or_locked_key_is_refused(tmp_path, options):
    (tmp_path / "key.pem").write_bytes(generate_key(Algorithm.ES384).as_pem(**options))
    with pytest.raises(InputError, match="no usable private key"):
        read_key(tmp_path / "key.pem")
