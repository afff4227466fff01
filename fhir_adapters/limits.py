"""Limits on what is read, each set well above what hospitals bring."""

MB = 1024 * 1024

FILE_BYTES = 200 * 1024 * MB  # packed or unpacked
PACKING_RATIO = 400  # FHIR shrinks 10 to 30 times under gzip
RESOURCE_BYTES = 64 * MB  # an NDJSON line, or an entry of a Bundle
NESTING = 1000
INGREDIENTS = 200  # of one Medication
ATTACHMENT_BYTES = 40 * MB
MARKUP_BYTES = 8 * MB  # of HTML, RTF or a PDF's drawing commands, without their pictures
XML_TAGS = 1_000_000  # of a C-CDA
PDF_PAGES = 1000
NOTE_CHARACTERS = 2_000_000
