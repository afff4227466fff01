"""The `trialsieve` command, one file a command."""
