"""The rule language: every rule prints as plain words that read back as the same rule. See docs/plans.md."""
