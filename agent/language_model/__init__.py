"""A hospital's own language model: its server, its check, and putting it to work. See docs/language-model.md."""
