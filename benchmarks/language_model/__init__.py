"""What a large language model adds, by replay, and how well passages are picked. See docs/language-model.md."""
