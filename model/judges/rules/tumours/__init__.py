"""The judges of what a criterion asks of a tumour's history. Where the history is in doubt, the answer is unknown."""
