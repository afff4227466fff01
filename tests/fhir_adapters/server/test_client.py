import pytest
from hypothesis import given
from hypothesis import strategies as st

from fhir_adapters.server.addresses import base_url, origin, path_of
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import AccessRefused, UntrustedLink
from fhir_adapters.settings import EhrSettings
from model.errors import InputError, TrialsieveError
from tests.fhir_adapters.server.answers import at, first
from tests.fhir_adapters.server.invented import patient
from tests.mock_ehr import Response


def tokens(ehr):
    return [request.headers["Authorization"] for request in ehr.requests]


@pytest.mark.parametrize("link", ["http://{other}/x", "//{other}/x", "http://{own}@{other}/x", "https://{own}/x"])
def test_a_link_to_another_origin_is_not_followed(start, client_of, link):
    ehr, other = start(), start()
    hosts = {"own": ehr.origin.removeprefix("http://"), "other": other.origin.removeprefix("http://")}
    with pytest.raises(UntrustedLink):
        client_of(ehr, token="t").get(link.format(**hosts))
    assert not other.requests + ehr.requests


def test_a_trusted_host_gets_the_token(start, client_of):
    ehr, other = start(), start()
    client_of(ehr, token="t", trusted_hosts=[other.origin]).get(f"{other.url}/Binary/b")
    assert tokens(other) == ["Bearer t"]


def test_a_read_redirected_elsewhere_goes_without_the_token(start, client_of):
    ehr, other = start(), start([patient("p1")])
    ehr.intercept = first(Response(302, headers={"Location": f"{other.url}/Patient/p1"}))
    assert client_of(ehr, token="t").get("Patient/p1").ok
    assert tokens(other) == [None]


def test_a_redirect_on_the_same_server_keeps_the_token(start, client_of):
    ehr = start([patient("p2")])
    ehr.intercept = first(Response(301, headers={"Location": "p2"}))
    assert client_of(ehr, token="t").get("Patient/p1").resource["id"] == "p2"
    assert tokens(ehr) == ["Bearer t"] * 2


def test_a_write_is_not_redirected_elsewhere(start, client_of):
    ehr, other = start(), start()
    ehr.intercept = first(Response(307, headers={"Location": f"{other.url}/List"}))
    with pytest.raises(UntrustedLink):
        client_of(ehr).post("List", {"resourceType": "List"})
    assert not other.requests


@pytest.mark.parametrize("location", ["p1", "http://[", "mailto:x"])
def test_an_endless_or_broken_redirect_is_one_message(start, client_of, location):
    ehr = start()
    ehr.intercept = at("Patient/p1", Response(302, headers={"Location": location}))
    with pytest.raises(TrialsieveError, match=r"keeps redirecting|no web address"):
        client_of(ehr).get("Patient/p1")


def test_credentials_do_not_go_to_another_server(start):
    ehr, other = start(), start(mode="oracle")
    with pytest.raises(AccessRefused, match=f"credentials in the settings are for {ehr.url}"):
        FhirClient(other.url, ehr.settings(token="t")).get("Patient/p1")
    assert tokens(other) == [None]


@pytest.mark.parametrize(
    ("configured", "kept"),
    [
        ("", True),
        ("HTTPS://EHR.example:443/r4/one/", True),
        ("https://ehr.example/r4/two", False),
        ("http://ehr.example/r4/one", False),
        ("https://ehr.example:8443/r4/one", False),
    ],
)
def test_credentials_belong_to_one_base_url(configured, kept):
    assert EhrSettings(url=configured, token="t").for_server("https://ehr.example/r4/one").has_credentials is kept


def test_a_netrc_entry_does_not_replace_the_token(start, client_of, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    ehr = start()
    client_of(ehr, token="t").get("Patient/p1")
    assert tokens(ehr) == ["Bearer t"]


@pytest.mark.parametrize(
    "url", ["http://", "ehr.example", "https://me:secret@ehr.example", "https://ehr.example/?secret"]
)
def test_an_unusable_address_is_refused_and_not_repeated(url):
    with pytest.raises(InputError) as raised:
        base_url(url)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("id", ["a/b?c=d#e", "x" * 100, "..", "."])
def test_an_id_stays_an_id(start, client_of, id):
    ehr = start()
    assert client_of(ehr).get(path_of("Patient", id)).status == 404
    assert ehr.requests[0].path.startswith("Patient/") and not ehr.requests[0].query


@given(st.text(st.sampled_from("ab:/@\\[]?#%. 1")))
def test_an_origin_is_its_own_origin(rest):
    assert origin(found := origin(f"http://{rest}")) == found
