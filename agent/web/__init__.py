"""The pages and the JSON API that `trialsieve serve` starts."""
