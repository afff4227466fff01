"""Charts, studies, and the rules and models that screen one against the other. Private: see `trialsieve`."""
