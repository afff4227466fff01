"""A small store as each release made it, of invented patients. Once its release is out, a file here never changes."""
