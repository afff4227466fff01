"""The reading of a chart: what its codes mean, what its notes say, and the history of each tumour."""
