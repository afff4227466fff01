"""Charts from Bundles, single resources and NDJSON, plain or gzipped."""

from fhir_adapters.files.source import Contents, FileSource

__all__ = ["Contents", "FileSource"]
