"""How to reach a FHIR server, and how to read an EHR."""

import os
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from fhir_adapters.resources.types import PARTS
from fhir_adapters.server.addresses import base_url
from fhir_adapters.server.vendors import VENDORS

_CREDENTIALS = (
    "token",
    "client_id",
    "client_secret",
    "private_key",
    "key_id",
    "token_url",
    "client_certificate",
    "client_key",
    "trusted_hosts",
)


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


class ServerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    url: str = ""
    token: SecretStr | None = None
    client_id: str = ""
    client_secret: SecretStr | None = None
    private_key: Path | None = None
    key_id: str = ""  # by default the key's thumbprint, as `trialsieve keys` registers it
    token_url: str = ""  # by default discovered
    scopes: str = ""  # by default one for each resource type that is needed
    ca_bundle: Path | None = None
    client_certificate: Path | None = None
    client_key: Path | None = None
    trusted_hosts: tuple[str, ...] = ()  # other origins that may be sent the token, such as a document server
    allow_http: bool = False  # whether a server on another machine may be reached without TLS
    timeout_seconds: float = Field(default=60, gt=0)
    attempts: int = Field(default=6, ge=1, le=20)
    backoff_seconds: float = Field(default=0.25, ge=0)
    requests_per_second: float = Field(default=0, ge=0)  # 0: no limit
    page_size: int = Field(default=200, ge=1)
    page_limit: int = Field(default=2000, ge=1)

    @field_validator("private_key", "ca_bundle", "client_certificate", "client_key", mode="before")
    @classmethod
    def _as_typed(cls, path: object) -> object:
        """An empty variable means no file, and `~` the home folder."""
        return (os.path.expanduser(path.strip()) or None) if isinstance(path, str) else path

    @model_validator(mode="after")
    def _one_way_to_sign_in(self) -> Self:
        if sum(bool(way) for way in (self.token, self.client_secret, self.private_key)) > 1:
            raise ValueError("set only one of token, client_secret and private_key")
        if bool(self.client_id) != bool(self.client_secret or self.private_key):
            raise ValueError("client_id goes together with private_key or client_secret")
        if self.client_key and not self.client_certificate:
            raise ValueError("client_key needs client_certificate")
        return self

    @property
    def has_credentials(self) -> bool:
        return bool(self.token or self.client_id or self.client_certificate)

    def for_server(self, url: str) -> Self:
        """These settings for `url`, without the credentials if they were configured for another server."""
        update: dict[str, object] = {"url": base_url(url)}
        if self.url and base_url(self.url) != update["url"]:
            update |= {name: type(self).model_fields[name].default for name in _CREDENTIALS}
        return self.model_copy(update=update)


class EhrSettings(ServerSettings):
    vendor: str = "generic"
    concurrency: int = Field(default=8, ge=1, le=64)
    export: bool = False  # read by Bulk Data export, not by search
    group: str = ""  # the Group that stands for "everyone", on a server that cannot list its patients
    mrn_system: str = ""
    skip_types: tuple[str, ...] = ()  # resource types that the site does not let us read
    accept_withheld: tuple[str, ...] = ()  # kinds of record that no study needs, such as "Condition - Dental Finding"

    @field_validator("skip_types")
    @classmethod
    def _types_that_are_read(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        allowed = [kind for kind in PARTS if kind not in ("Patient", "Consent")]
        if not set(kinds) <= set(allowed):
            raise ValueError(f"choose among {', '.join(allowed)}")
        return kinds

    @field_validator("vendor")
    @classmethod
    def _known_vendor(cls, vendor: str) -> str:
        if vendor.lower() not in VENDORS:
            raise ValueError(f"choose one of {', '.join(VENDORS)}")
        return vendor.lower()
