"""Files as people save and type them: tables, lists and code maps."""
