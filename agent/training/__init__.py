"""Training on a site's own data, keeping track of which model is in use, and scoring results against labels."""
