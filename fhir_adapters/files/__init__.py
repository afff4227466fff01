"""Charts from Bundles, single resources and NDJSON, plain or gzipped."""

from fhir_adapters.files.source import FileSource

__all__ = ["FileSource"]
