"""Where results are written, and how much of them."""

from pydantic import Field

from fhir_adapters.settings import ServerSettings


class WriteSettings(ServerSettings):
    quotes: bool = False  # whether notes' own words may be written
    site: str = Field("", pattern=r"^[\w.-]{0,40}$")  # this site's name on the server; by default a random one
