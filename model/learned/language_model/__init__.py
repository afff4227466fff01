"""What a hospital's own language model is asked, and what is made of its replies. See docs/language-model.md."""
