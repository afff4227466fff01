"""How to reach a FHIR server."""

from pydantic import BaseModel, ConfigDict, SecretStr


class ServerSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    url: str = ""
    token: SecretStr | None = None
