"""The history of each of a patient's tumours: what it is, how far it has spread, its markers and its treatment."""
