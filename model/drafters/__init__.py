"""The drafters of a plan: the grammar, and a hospital's own language model. Staff check what they write."""
