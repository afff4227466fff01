"""Charts, studies, and the rules and models that screen one against the other. Private: see `trialsieve`."""

import os

# Every entry point imports this package first. Each library reads its switch once, as it loads.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
