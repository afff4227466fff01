"""Which language model to ask, and how much."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator, model_validator

from fhir_adapters.server.addresses import base_url, is_in_the_clear
from model.errors import InputError


class LanguageModelSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    url: str = ""  # no language model is used if there is none
    name: str = ""
    api_key: SecretStr | None = None
    ca_bundle: Path | None = None
    allow_http: bool = False  # whether a server on another machine may be reached without TLS
    reads_charts: bool = False
    requests_per_run: int = Field(1000, ge=1)
    minutes_per_run: float = Field(60, gt=0)
    timeout_seconds: float = Field(120, gt=0, le=600)  # a worker's job must end within its time limit
    max_tokens: int = Field(4096, ge=1)  # of a reply, with any reasoning before it

    @field_validator("url")
    @classmethod
    def _as_base(cls, url: str) -> str:
        try:
            return url and base_url(url).removesuffix("/chat/completions").removesuffix("/v1") + "/v1"
        except InputError:
            raise ValueError("it must look like https://llm.example.org/v1, with no password or query") from None

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("it holds a character that no key has")
        return SecretStr(text) if text else None

    @field_validator("ca_bundle", mode="before")
    @classmethod
    def _as_typed(cls, path: object) -> object:
        return (Path(path.strip()).expanduser() if path.strip() else None) if isinstance(path, str) else path

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.url and not self.name:
            raise ValueError("url needs name, which is what the server calls the model")
        if self.reads_charts and not self.url:
            raise ValueError("reads_charts needs url")
        if is_in_the_clear(self.url) and not self.allow_http:
            raise ValueError("url has no TLS. Use https, or set allow_http if the network between is private")
        return self
