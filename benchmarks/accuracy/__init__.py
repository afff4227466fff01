"""Agreement with physicians on the public judged sets, and the fitting of the ranking model's weights."""
