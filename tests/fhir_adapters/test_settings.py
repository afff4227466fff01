from pathlib import Path

import pytest
from pydantic import ValidationError

from fhir_adapters.settings import EhrSettings


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"vendor": "cerner"}, "choose one of generic, epic, oracle"),
        ({"skip_types": ["Consent"]}, "choose among"),
        ({"token": "t", "client_id": "me", "client_secret": "s"}, "only one"),
        ({"client_id": "me"}, "goes together"),
        ({"client_key": "key.pem"}, "needs client_certificate"),
    ],
)
def test_settings_that_cannot_work_say_why(fields, words):
    with pytest.raises(ValidationError, match=words):
        EhrSettings(**fields)


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("vendor", " Epic ", "epic"),
        ("group", 1234, "1234"),
        ("ca_bundle", "", None),
        ("ca_bundle", "~/ca.pem", Path.home() / "ca.pem"),
    ],
)
def test_a_setting_is_taken_as_people_type_it(name, typed, meant):
    assert getattr(EhrSettings(**{name: typed}), name) == meant
