"""Where results are written, and how much of them."""

from fhir_adapters.settings import ServerSettings


class WriteSettings(ServerSettings):
    quotes: bool = False  # whether notes' own words may be written
