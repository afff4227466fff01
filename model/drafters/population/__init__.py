"""Who a study is for: the things that all its patients have, and that a chart would record."""
