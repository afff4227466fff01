"""Study import: registry records, protocol text and our own YAML form, each into a `Study`."""
